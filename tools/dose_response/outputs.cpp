#include "tools/dose_response/outputs.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "protocol/util/duration_text.h"
#include "protocol/util/text.h"
#include "tools/dose_response/figure.h"
#include "tools/dose_response/timeline.h"
#include "tools/eitlab/count_text.h"
#include "tools/export/csv.h"
#include "tools/export/html.h"
#include "tools/export/provenance.h"

namespace eit {
namespace {

using Json = nlohmann::ordered_json;
using TextRows = std::vector<std::pair<std::string, std::string>>;

/// Null if there is no value.
template <class Optional, class Projection = std::identity>
Json to_nullable(const Optional& value, Projection project = {}) {
  return value ? Json(std::invoke(project, *value)) : Json();
}

/// Null if there is a value.
template <class Value>
Json get_statement(const Estimate<Value>& estimate) {
  return estimate ? Json() : Json(estimate.error());
}

std::size_t sum_counts(const PlateReport& report, std::size_t WellSource::* count) {
  std::size_t sum = 0;
  for (const WellSource& source : report.sources) sum += source.*count;
  return sum;
}

std::size_t count_excluded_wells(const PlateResponse& plate) {
  return std::ranges::count_if(plate.wells, [](const WellResponse& well) { return !well.growth; });
}

std::string describe_omissions(const PlateReport& report) {
  return std::format("Left out: {} of {}, {} as unreliable, and {} measured against another baseline.",
                     count_excluded_wells(report.plate), format_count(report.plate.wells.size(), "well"),
                     format_count(sum_counts(report, &WellSource::unreliable_count), "frame set"),
                     sum_counts(report, &WellSource::other_baseline_count));
}

std::string format_methods(const PlateReport& report) {
  const Provenance provenance = merge_provenance(report.sources);
  const std::string measurement =
      provenance.sensor.empty()
          ? ""
          : std::format(
                "Living spheroid volumes were estimated by time-difference electrical impedance tomography ({}). ",
                provenance.sensor);
  return std::format(
      "{}{} Each well's response was its last living volume over its volume at dosing, divided by the mean of that "
      "ratio "
      "in the vehicle controls. A logistic curve with its top fixed at 1 and a non-negative bottom was fitted to the "
      "responses by least squares; IC50 is its midpoint. The 95% confidence interval is a profile-likelihood interval "
      "with wells as replicates (n = {} in all), and includes the error of the control mean. Doubling times are from "
      "linear regression of log volume on time. GR50 was computed as by Hafner et al. (Nat Methods 13:521, 2016), and "
      "Z′ as by Zhang et al. (J Biomol Screen 4:67, 1999), with the highest dose as the positive control. The time to "
      "half effect is when the mean response at the highest dose first reached half of its final change. {} The "
      "analysis used {}.",
      measurement, describe_dosing(report), report.plate.wells.size() - count_excluded_wells(report.plate),
      describe_omissions(report), provenance.software);
}

std::string format_z_prime(const Estimate<double>& z_prime) {
  return z_prime ? std::format("{:.2f}", *z_prime) : "not determined. " + z_prime.error();
}

TextRows list_results(const TreatmentResponse& result) {
  TextRows rows;
  const std::string& unit = result.dose_unit;
  if (result.ic50) {
    const auto& [curve, low, high] = *result.ic50;
    rows.emplace_back("IC50", std::format("{} (95% CI {} to {})", format_dose(curve.midpoint, unit),
                                          format_dose(low, ""), format_dose(high, "")));
    rows.emplace_back("Hill slope", curve.hill > 0.99 * kMaxHillSlope ? "Too steep for the spacing of these doses."
                                                                      : std::format("{:.2f}", curve.hill));
    rows.emplace_back("Bottom", std::format("{:.2f}", curve.bottom));
  } else {
    rows.emplace_back("IC50", result.ic50.error());
  }
  rows.emplace_back("GR50", result.gr50 ? format_dose(*result.gr50, unit) : result.gr50.error());
  rows.emplace_back("Time to half effect", result.half_effect_time_s ? duration_text(*result.half_effect_time_s)
                                                                     : result.half_effect_time_s.error());
  rows.emplace_back("Z′", format_z_prime(result.z_prime));
  return rows;
}

std::string describe_well(const WellResponse& well) {
  if (std::isnan(well.treatment.dose)) return "excluded. " + well.treatment.exclude_reason;
  const std::string dosing =
      std::format("{} {}", well.treatment.treatment, format_dose(well.treatment.dose, well.treatment.dose_unit));
  if (!well.growth) return std::format("{}: excluded. {}", dosing, well.treatment.exclude_reason);
  const auto format_time = [](const std::optional<double>& seconds) {
    return seconds ? duration_text(std::min(*seconds, 1e9)) : "none";
  };
  return std::format("{}: response {}; doubling time {} before dosing, {} after", dosing,
                     well.response ? std::format("{:.3f}", *well.response) : "none", format_time(well.doubling_time_s),
                     format_time(well.dosed_doubling_time_s));
}

/// The keys are also the columns of the CSV.
Json make_well_json(const WellResponse& well, const WellSource& source) {
  return {{"well", well.treatment.well},
          {"treatment", well.treatment.treatment},
          {"dose", well.treatment.dose},
          {"dose_unit", well.treatment.dose_unit},
          {"response", to_nullable(well.response)},
          {"gr", to_nullable(well.gr)},
          {"dosing_volume_mm3", to_nullable(well.growth, &GrowthCurve::dosing_volume_mm3)},
          {"volume_ratio", to_nullable(well.growth, &GrowthCurve::final_ratio)},
          {"exposure_s", to_nullable(well.growth, &GrowthCurve::exposure_s)},
          {"doubling_time_s", to_nullable(well.doubling_time_s)},
          {"dosed_doubling_time_s", to_nullable(well.dosed_doubling_time_s)},
          {"used_frame_sets", source.used_count},
          {"unreliable_frame_sets", source.unreliable_count},
          {"other_baseline_frame_sets", source.other_baseline_count},
          {"exclude_reason", well.treatment.exclude_reason},
          {"software", source.provenance.software},
          {"method", source.provenance.method},
          {"sensor", source.provenance.sensor},
          {"baseline", source.provenance.baseline},
          {"mark", source.mark},
          {"dosed_at_s", to_nullable(source.dosed_at_s)},
          {"outage_count", source.outages.size()}};
}

Json make_treatment_json(const TreatmentResponse& result) {
  Json doses = Json::array();
  for (const DoseGroup& group : result.groups) {
    doses.push_back({{"dose", group.dose},
                     {"well_count", group.well_indices.size()},
                     {"response", to_nullable(group.response, &SampleStatistics::mean)},
                     {"response_sd", to_nullable(group.response, &SampleStatistics::sd)}});
  }
  const auto curve = result.ic50.transform([](const Ic50Fit& fit) { return fit.curve; });
  return {{"treatment", result.treatment},
          {"dose_unit", result.dose_unit},
          {"ic50", to_nullable(curve, &LogisticCurve::midpoint)},
          {"ic50_low", to_nullable(result.ic50, &Ic50Fit::low)},
          {"ic50_high", to_nullable(result.ic50, &Ic50Fit::high)},
          {"hill", to_nullable(curve, &LogisticCurve::hill)},
          {"bottom", to_nullable(curve, &LogisticCurve::bottom)},
          {"ic50_statement", get_statement(result.ic50)},
          {"gr50", to_nullable(result.gr50)},
          {"gr50_statement", get_statement(result.gr50)},
          {"half_effect_time_s", to_nullable(result.half_effect_time_s)},
          {"half_effect_time_statement", get_statement(result.half_effect_time_s)},
          {"z_prime", to_nullable(result.z_prime)},
          {"z_prime_statement", get_statement(result.z_prime)},
          {"doses", doses}};
}

}  // namespace

PlateReport analyze_plate(const PlateSources& sources) {
  PlateInput input = read_plate_input(sources);
  return {analyze_dose_response(std::move(input.series)), std::move(input.sources)};
}

Provenance merge_provenance(const std::vector<WellSource>& sources) {
  Provenance merged;
  for (const WellSource& source : sources) {
    for (const auto field : {&Provenance::software, &Provenance::method, &Provenance::sensor, &Provenance::baseline}) {
      append_distinct(merged.*field, source.provenance.*field);
    }
  }
  return merged;
}

std::string format_plate_text(const PlateReport& report) {
  std::string text;
  for (const TreatmentResponse& result : report.plate.treatments) {
    text += result.treatment + "\n";
    for (const auto& [name, value] : list_results(result)) text += std::format("  {}: {}\n", name, value);
  }
  text += "Wells\n";
  for (const WellResponse& well : report.plate.wells) {
    text += std::format("  {}, {}\n", well.treatment.well, describe_well(well));
  }
  const std::vector<std::string> outages = list_outages(report);
  if (!outages.empty()) text += "Outages\n";
  for (const std::string& line : outages) text += std::format("  {}\n", line);
  return std::format("{}Z′ of the plate: {}\n{}\n{}\n{}\n", text, format_z_prime(report.plate.z_prime),
                     describe_dosing(report), describe_omissions(report),
                     merge_provenance(report.sources).format_text());
}

std::string format_plate_json(const PlateReport& report) {
  Json treatments = Json::array();
  for (const TreatmentResponse& result : report.plate.treatments) treatments.push_back(make_treatment_json(result));
  Json wells = Json::array();
  for (const auto& [well, source] : std::views::zip(report.plate.wells, report.sources)) {
    wells.push_back(make_well_json(well, source));
  }
  const Json document{{"treatments", treatments},
                      {"z_prime", to_nullable(report.plate.z_prime)},
                      {"z_prime_statement", get_statement(report.plate.z_prime)},
                      {"unreliable_frame_sets", sum_counts(report, &WellSource::unreliable_count)},
                      {"wells", wells},
                      {"outages", list_outages(report)},
                      {"methods", format_methods(report)},
                      {"software", merge_provenance(report.sources).software}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string draw_plate_figure(const PlateReport& report) {
  return draw_dose_response_figure(report.plate, merge_provenance(report.sources).format_text());
}

std::string format_plate_sections(const PlateReport& report, const std::string& figure_svg) {
  std::string html;
  for (const TreatmentResponse& result : report.plate.treatments) {
    html += std::format("<h2>{}</h2>\n<table>\n", escape_markup(result.treatment));
    for (const auto& [name, value] : list_results(result)) html += format_table_row(name, value);
    html += "</table>\n";
  }
  html += figure_svg + "<h2>Wells</h2>\n<table>\n" +
          format_table_row("Z′ of the plate", format_z_prime(report.plate.z_prime));
  for (const WellResponse& well : report.plate.wells) {
    html += format_table_row(escape_markup(well.treatment.well), describe_well(well));
  }
  html += "</table>\n";
  const std::vector<std::string> outages = list_outages(report);
  if (!outages.empty()) html += "<h2>Outages</h2>\n";
  for (const std::string& line : outages) html += std::format("<p>{}</p>\n", escape_markup(line));
  return std::format("{}<h2>Methods</h2>\n<p>{}</p>\n<h2>Provenance</h2>\n<p>{}</p>\n", html,
                     escape_markup(format_methods(report)),
                     escape_markup(merge_provenance(report.sources).format_text()));
}

std::string format_plate_html(const PlateReport& report, const std::string& figure_svg) {
  return format_html_head("Dose response") + format_plate_sections(report, figure_svg) + "</html>\n";
}

std::string format_well_csv(const PlateReport& report) {
  std::string header;
  std::string rows;
  for (const auto& [well, source] : std::views::zip(report.plate.wells, report.sources)) {
    const Json cells = make_well_json(well, source);
    header.clear();
    for (const auto& [key, value] : cells.items()) {
      header += key + ',';
      if (value.is_string()) rows += csv_text(value.get<std::string>());
      if (value.is_number()) rows += format_csv_number(value.get<double>(), 10);
      rows += ',';
    }
    header.back() = rows.back() = '\n';
  }
  return header + rows;
}

}  // namespace eit
