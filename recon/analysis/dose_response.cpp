#include "recon/analysis/dose_response.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <utility>

#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

using WellIndices = std::vector<std::size_t>;

/// The curve has three parameters, and one more dose tests its shape.
constexpr std::size_t kMinDoseCount = 4;
/// GR divides by the logarithm of the controls' growth, which must be well above its noise.
constexpr double kMinControlRatio = 1.2;
/// A well that ends before this fraction of the controls' median exposure is not comparable with them,
constexpr double kMinExposureFraction = 0.75;
/// unless its volume ratio had fallen below this: a spheroid that dies is no longer detected.
constexpr double kKilledRatio = 0.5;
/// IC50 and the time to half effect need a response below this at the highest dose; noise alone can give less effect.
constexpr double kMaxAffectedResponse = 0.8;
constexpr int kTimeStepCount = 200;

class PlateAnalysis {
 public:
  explicit PlateAnalysis(std::vector<WellSeries> series) {
    for (WellSeries& each : series) {
      WellResponse& well = wells_.emplace_back(std::move(each.treatment));
      if (!well.treatment.exclude_reason.empty()) continue;
      if (std::isnan(well.treatment.dose)) {
        well.treatment.exclude_reason = "The plate map gives it no dose.";
        continue;
      }
      if (auto growth = GrowthCurve::create(std::move(each.samples))) {
        well.growth = std::move(*growth);
      } else {
        well.treatment.exclude_reason = growth.error();
      }
    }
    exclude_truncated_wells();
    for (WellResponse& well : wells_) {
      if (!well.growth) continue;
      well.doubling_time_s = well.growth->fit_doubling_time_s(std::numeric_limits<double>::lowest(), 0);
      well.dosed_doubling_time_s = well.growth->fit_doubling_time_s(0, well.growth->exposure_s());
    }
  }

  PlateResponse analyze() && {
    PlateResponse plate{.z_prime = std::unexpected("Z′ needs two or more wells at dose 0 and at a highest dose.")};
    const WellIndices all_controls = select_controls(nullptr);
    normalize_wells(all_controls, all_controls);
    double lowest_response = std::numeric_limits<double>::infinity();
    for (const std::string& name : list_treatments()) {
      const TreatmentResponse& result = plate.treatments.emplace_back(analyze_treatment(name));
      if (result.z_prime && result.groups.back().response->mean < lowest_response) {
        lowest_response = result.groups.back().response->mean;
        plate.z_prime = result.z_prime;
      }
    }
    plate.wells = std::move(wells_);
    return plate;
  }

 private:
  [[nodiscard]] bool has_treatment(std::size_t index, const std::string& name) const {
    return lower_case(wells_[index].treatment.treatment) == lower_case(name);
  }

  /// The usable wells of dose 0 of one treatment, or with null those of the plate.
  [[nodiscard]] WellIndices select_controls(const std::string* name) const {
    WellIndices controls;
    for (std::size_t index = 0; index < wells_.size(); ++index) {
      if (!wells_[index].growth || wells_[index].treatment.dose > 0) continue;
      if (name == nullptr || has_treatment(index, *name)) controls.push_back(index);
    }
    return controls;
  }

  /// The treatment's own, or else the plate's.
  [[nodiscard]] WellIndices select_controls_for(const std::string& name) const {
    const WellIndices own = select_controls(&name);
    return own.empty() ? select_controls(nullptr) : own;
  }

  void exclude_truncated_wells() {
    std::vector<std::pair<WellResponse*, double>> truncated;
    for (WellResponse& well : wells_) {
      if (!well.growth || well.growth->final_ratio() < kKilledRatio) continue;
      std::vector<double> exposures_s;
      for (const std::size_t index : select_controls_for(well.treatment.treatment)) {
        exposures_s.push_back(wells_[index].growth->exposure_s());
      }
      if (exposures_s.empty()) continue;
      std::ranges::sort(exposures_s);
      const double fraction = well.growth->exposure_s() / exposures_s[exposures_s.size() / 2];
      if (fraction < kMinExposureFraction) truncated.emplace_back(&well, fraction);
    }
    for (const auto& [well, fraction] : truncated) {
      well->growth.reset();
      well->treatment.exclude_reason =
          std::format("Its reliable volumes end at {:.0f}% of the controls' time since dosing.", 100 * fraction);
    }
  }

  /// Those with a dose above 0, or all if there is none.
  [[nodiscard]] std::vector<std::string> list_treatments() const {
    const bool any_dosed = std::ranges::any_of(wells_, [](const auto& well) { return well.treatment.dose > 0; });
    std::vector<std::string> names;
    for (std::size_t index = 0; index < wells_.size(); ++index) {
      if (any_dosed && !(wells_[index].treatment.dose > 0)) continue;
      if (std::ranges::none_of(names, [&](const std::string& name) { return has_treatment(index, name); })) {
        names.push_back(wells_[index].treatment.treatment);
      }
    }
    return names;
  }

  /// Of the volume ratio at `time_s`, divided by `divisor`. By default of the final ratio.
  [[nodiscard]] SampleStatistics summarize_ratios(const WellIndices& indices, double divisor = 1,
                                                  double time_s = std::numeric_limits<double>::infinity()) const {
    std::vector<double> ratios;
    ratios.reserve(indices.size());
    for (const std::size_t index : indices) ratios.push_back(wells_[index].growth->interpolate_ratio(time_s) / divisor);
    return compute_statistics(ratios);
  }

  /// Returns false, and changes nothing, if `controls` have no living volume.
  bool normalize_wells(const WellIndices& indices, const WellIndices& controls) {
    const double control_ratio = controls.empty() ? 0 : summarize_ratios(controls).mean;
    if (control_ratio <= 0) return false;
    for (const std::size_t index : indices) {
      WellResponse& well = wells_[index];
      const double ratio = well.growth->final_ratio();
      well.response = ratio / control_ratio;
      well.gr = std::nullopt;
      if (control_ratio >= kMinControlRatio) well.gr = std::pow(std::max(ratio, 0.0), 1 / std::log2(control_ratio)) - 1;
    }
    return true;
  }

  [[nodiscard]] DoseGroup make_group(double dose, WellIndices indices) const {
    DoseGroup group{.dose = dose, .well_indices = std::move(indices)};
    double first_s = std::numeric_limits<double>::lowest();
    double last_s = 0;
    for (const std::size_t index : group.well_indices) {
      first_s = std::max(first_s, wells_[index].growth->samples().front().time_s);
      last_s = std::max(last_s, wells_[index].growth->exposure_s());
    }
    for (int step = 0; step <= kTimeStepCount; ++step) {
      group.times_s.push_back(std::lerp(first_s, last_s, 1.0 * step / kTimeStepCount));
      group.ratios.push_back(summarize_ratios(group.well_indices, 1, group.times_s.back()));
    }
    return group;
  }

  TreatmentResponse analyze_treatment(const std::string& name) {
    TreatmentResponse result{.treatment = name};
    const WellIndices controls = select_controls_for(name);
    std::map<double, WellIndices> wells_by_dose;
    if (!controls.empty()) wells_by_dose[0] = controls;
    WellIndices own_wells;
    for (std::size_t index = 0; index < wells_.size(); ++index) {
      const WellTreatment& well = wells_[index].treatment;
      if (!wells_[index].growth || !has_treatment(index, name)) continue;
      own_wells.push_back(index);
      if (well.dose == 0) continue;
      wells_by_dose[well.dose].push_back(index);
      if (result.dose_unit.empty()) result.dose_unit = well.dose_unit;
      if (!well.dose_unit.empty() && well.dose_unit != result.dose_unit) {
        throw InputError(std::format("\"{}\" has doses in {} and, in well {}, in {}. Give them all in one unit.", name,
                                     result.dose_unit, well.well, well.dose_unit));
      }
    }
    for (const auto& [dose, indices] : wells_by_dose) result.groups.push_back(make_group(dose, indices));

    const bool has_controls = normalize_wells(own_wells, controls);
    if (!has_controls || result.groups.size() < 2) {
      const std::unexpected<std::string> statement(
          has_controls ? "There are too few doses: no usable well has a dose above 0."
                       : "There is no control: no usable well of dose 0 has a living volume.");
      result.ic50 = statement;
      result.gr50 = result.half_effect_time_s = result.z_prime = statement;
      return result;
    }
    const double control_ratio = summarize_ratios(controls).mean;
    std::vector<double> control_responses;
    std::vector<DosePoint> gr_points;
    for (DoseGroup& group : result.groups) {
      group.response = summarize_ratios(group.well_indices, control_ratio);
      for (const std::size_t index : group.well_indices) {
        const WellResponse& well = wells_[index];
        if (group.dose == 0) {
          control_responses.push_back(well.growth->final_ratio() / control_ratio);
          continue;
        }
        result.points.emplace_back(group.dose, *well.response);
        if (well.gr) gr_points.emplace_back(group.dose, *well.gr);
      }
    }
    result.half_effect_time_s = estimate_half_effect_time(result.groups.front(), result.groups.back());
    result.z_prime = estimate_z_prime(*result.groups.front().response, *result.groups.back().response);
    if (const std::size_t dose_count = result.groups.size() - 1; dose_count < kMinDoseCount) {
      const std::unexpected statement(
          std::format("There are too few doses: {} above 0, and a curve needs {}.", dose_count, kMinDoseCount));
      result.ic50 = statement;
      result.gr50 = statement;
    } else {
      result.ic50 = estimate_ic50(result.points, control_responses, result.dose_unit);
      result.gr50 = estimate_gr50(gr_points);
    }
    return result;
  }

  /// `points` are by ascending dose.
  static Estimate<Ic50Fit> estimate_ic50(const std::vector<DosePoint>& points,
                                         const std::vector<double>& control_responses, const std::string& unit) {
    const LogisticCurve curve = fit_logistic(points, 0);
    if (curve.evaluate(points.back().dose) > kMaxAffectedResponse) {
      return std::unexpected(
          std::format("The highest dose lowers the response by less than {:.0f}%, so the curve has no clear midpoint.",
                      100 * (1 - kMaxAffectedResponse)));
    }
    const auto [low, high] = compute_midpoint_interval(curve, points, control_responses);
    if (high > points.back().dose) {
      return std::unexpected(
          std::format("The data do not show that the curve reaches its midpoint by the highest dose, {}.",
                      format_dose(points.back().dose, unit)));
    }
    if (curve.midpoint < points.front().dose || low == 0) {
      return std::unexpected(std::format("The curve may be past its midpoint at the lowest dose, {}.",
                                         format_dose(points.front().dose, unit)));
    }
    return Ic50Fit{curve, low, high};
  }

  /// Hafner et al., Nature Methods 13, 521 (2016). `points` are by ascending dose.
  static Estimate<double> estimate_gr50(const std::vector<DosePoint>& points) {
    if (points.empty()) {
      return std::unexpected(
          std::format("The controls grew by less than {:.0f}%, so GR is undefined.", 100 * (kMinControlRatio - 1)));
    }
    const LogisticCurve curve = fit_logistic(points, -1);
    if (curve.evaluate(points.back().dose) >= 0.5) return std::unexpected("GR is above 0.5 at the highest dose.");
    if (curve.evaluate(points.front().dose) <= 0.5) return std::unexpected("GR is below 0.5 at the lowest dose.");
    return curve.midpoint * std::pow(0.5 / (0.5 - curve.bottom), 1 / curve.hill);
  }

  [[nodiscard]] Estimate<double> estimate_half_effect_time(const DoseGroup& controls, const DoseGroup& dosed) const {
    const SampleStatistics& final_response = *dosed.response;
    if (final_response.mean > kMaxAffectedResponse || final_response.mean + final_response.margin >= 1) {
      return std::unexpected("The highest dose has no clear effect.");
    }
    const auto has_time_course = [&](std::size_t index) {
      const std::vector<VolumeSample>& samples = wells_[index].growth->samples();
      return samples.size() > 2 && samples[samples.size() - 2].time_s > 0;
    };
    if (std::ranges::none_of(dosed.well_indices, has_time_course)) {
      return std::unexpected("There is only one volume after dosing.");
    }
    const auto is_before_half_effect = [&](double time_s) {
      const double control_ratio = summarize_ratios(controls.well_indices, 1, time_s).mean;
      return summarize_ratios(dosed.well_indices, control_ratio, time_s).mean > (1 + final_response.mean) / 2;
    };
    const double step_s = std::max(dosed.times_s.back(), controls.times_s.back()) / kTimeStepCount;
    int step = 1;
    while (step < kTimeStepCount && is_before_half_effect(step * step_s)) ++step;
    return bisect((step - 1) * step_s, step * step_s, is_before_half_effect);
  }

  /// Zhang et al., Journal of Biomolecular Screening 4, 67 (1999).
  static Estimate<double> estimate_z_prime(const SampleStatistics& controls, const SampleStatistics& dosed) {
    if (controls.count < 2 || dosed.count < 2) {
      return std::unexpected("Z′ needs two or more wells at dose 0 and at the highest dose.");
    }
    const double separation = std::abs(controls.mean - dosed.mean);
    if (separation < 1e-9) return std::unexpected("The highest dose does not differ from the controls.");
    return 1 - 3 * (controls.sd + dosed.sd) / separation;
  }

  std::vector<WellResponse> wells_;
};

}  // namespace

std::string format_dose(double dose, const std::string& unit) {
  const std::string number = dose < 999.5 ? std::format("{:.3g}", dose) : std::format("{:.0f}", dose);
  return unit.empty() ? number : number + " " + unit;
}

PlateResponse analyze_dose_response(std::vector<WellSeries> wells) { return PlateAnalysis(std::move(wells)).analyze(); }

}  // namespace eit
