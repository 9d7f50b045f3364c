#include "tools/export/report.h"

#include <openssl/evp.h>

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "config/secrets.h"
#include "protocol/types/quantity.h"
#include "protocol/util/duration_text.h"
#include "tools/eitlab/count_text.h"
#include "tools/eitlab/fit_summary.h"
#include "tools/export/curve.h"
#include "tools/export/html.h"
#include "tools/export/images.h"
#include "tools/export/provenance.h"
#include "tools/export/spheroid_history.h"
#include "tools/plot/markup.h"

namespace eit {
namespace {

constexpr std::size_t kPictures = 8;
constexpr std::size_t kPicturesPerPlateWell = 3;
constexpr std::size_t kMostOtherEvents = 500;
constexpr std::size_t kMaxReportedObjects = 2 * kMaxSpheroids;
/// Every plot repeats its marks, so their number and length are bounded there. The table of events has them in full.
constexpr std::size_t kMaxMarksPerPlot = 20;
constexpr std::size_t kMaxPlottedMarkBytes = 60;
constexpr std::array<std::string_view, 3> kPlotted{"value", "sum_mm2", "area_mm2"};

using CurvesByFrequency = std::map<double, ThinnedCurve>;
using NamedCurves = std::vector<std::pair<std::string, const ThinnedCurve*>>;

/// All the trends of an excerpt, thinned.
struct Curves {
  std::vector<std::string> names;  ///< In order of appearance.
  std::map<std::string, std::array<CurvesByFrequency, kPlotted.size()>> regions;
  ThinnedCurve medium;
  CurvesByFrequency uniform_level;
  ThinnedCurve misfit;
  FlaggedIntervals unreliable;
  BaselineChanges baselines;
  std::size_t unassessed_count = 0;  ///< Of image sets that were recorded without fit quality.
  std::size_t count = 0;
  double first_s = 0;
  double last_s = 0;

  void add(const wire::Trend& trend) {
    if (count++ == 0) first_s = trend.elapsed_s;
    last_s = trend.elapsed_s;
    baselines.add(trend.elapsed_s, trend.baseline);
    medium.add(trend.elapsed_s, trend.medium);
    for (std::size_t f = 0; f < trend.uniform_level.size(); ++f) {
      uniform_level[trend.frequencies_hz[f]].add(trend.elapsed_s, trend.uniform_level[f]);
    }
    misfit.add(trend.elapsed_s, trend.misfit);
    unreliable.add(trend.elapsed_s, !trend.reliable);
    if (!has_fit_quality(trend)) ++unassessed_count;
    for (const RegionTrend& region : trend.regions) {
      const auto [entry, fresh] = regions.try_emplace(region.name);
      if (fresh) names.push_back(region.name);
      for (std::size_t f = 0; f < trend.frequencies_hz.size(); ++f) {
        for (std::size_t q = 0; q < kPlotted.size(); ++q) {
          entry->second[q][trend.frequencies_hz[f]].add(trend.elapsed_s,
                                                        (region.*quantity_named(kPlotted[q]).values)[f]);
        }
      }
    }
  }
};

std::string describe_fit_quality(const Curves& curves) {
  if (curves.unassessed_count == curves.count) return "Not recorded.";
  std::string text = "No image set is flagged as unreliable.";
  if (const std::size_t count = curves.unreliable.flagged_count(); count > 0) {
    text =
        std::format("Unreliable in {}, where the model does not explain the voltages. The plots are shaded red there.",
                    format_count(count, "image set"));
  }
  if (curves.unassessed_count == 0) return text;
  return std::format("{} Not recorded for {}.", text, format_count(curves.unassessed_count, "image set"));
}

std::string summary(const Excerpt& excerpt, const Curves& curves) {
  const Description& about = excerpt.description();
  const Provenance provenance = read_provenance(excerpt);
  return "<table>\n" + format_table_row("Well", format_well_label(excerpt.well())) +
         format_table_row("Excluded", excerpt.well().exclude_reason) +
         format_table_row("Started", time_text(about.experiment.started_ns)) +
         format_table_row("Covers", std::format("{} image sets, from {} to {}", curves.count,
                                                duration_text(curves.first_s), duration_text(curves.last_s))) +
         format_table_row("Fit quality", describe_fit_quality(curves)) +
         format_table_row("Software", provenance.software) + format_table_row("Method", provenance.method) +
         format_table_row("Sensor", provenance.sensor) + format_table_row("Baseline", curves.baselines.description()) +
         format_table_row("Instrument", about.instrument) +
         format_table_row("Frequencies", list_frequencies(about.layout.frequencies_hz)) +
         format_table_row("Current", about.current_a > 0 ? std::format("{:g} µA", 1e6 * about.current_a) : "") +
         format_table_row("Notes", about.experiment.notes) + "</table>\n";
}

std::string shorten_mark_text(const std::string& text) {
  if (text.size() <= kMaxPlottedMarkBytes) return text;
  std::size_t length = kMaxPlottedMarkBytes;
  // Not within a UTF-8 sequence.
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0) == 0x80) --length;
  return text.substr(0, length) + "…";
}

/// `marks` are in order of time. If there are too many, the first in each equal interval stands for the others.
std::vector<LinePlot::Mark> thin_marks(const std::vector<LinePlot::Mark>& marks) {
  const double interval =
      marks.size() > kMaxMarksPerPlot ? (marks.back().x - marks.front().x) / (kMaxMarksPerPlot - 1) : -1;
  std::vector<LinePlot::Mark> thinned;
  for (auto first = marks.begin(); first != marks.end();) {
    const auto end =
        std::find_if(first + 1, marks.end(), [&](const auto& mark) { return mark.x - first->x > interval; });
    const std::string prefix = end - first > 1 ? std::format("({} marks) ", end - first) : "";
    thinned.emplace_back(first->x, prefix + shorten_mark_text(first->text));
    first = end;
  }
  return thinned;
}

/// Draws curves against elapsed time, with the marks and the unreliable intervals.
class TimePlotter {
 public:
  TimePlotter(const Excerpt& excerpt, TimeUnit unit, const FlaggedIntervals& unreliable,
              const BaselineChanges& baselines)
      : events_(baselines.merge_events(excerpt.events())),
        unit_(unit),
        blank_{.x_label = std::format("{} since the start", unit.name),
               .shaded = unreliable.get_intervals(unit.seconds),
               .shaded_label = "unreliable"} {
    for (const wire::Event& event : events_) {
      if (event.kind == "mark" || event.kind == "settings") {
        blank_.marks.push_back({event.elapsed_s / unit.seconds, event.kind == "mark" ? event.text : event.kind});
      }
    }
    blank_.marks = thin_marks(blank_.marks);
    // Thinned separately, so that no mark hides a change of baseline.
    std::vector<LinePlot::Mark> changes;
    changes.reserve(baselines.changes().size());
    for (const wire::Event& change : baselines.changes())
      changes.emplace_back(change.elapsed_s / unit.seconds, "new baseline");
    blank_.marks.append_range(thin_marks(changes));
  }

  /// SVG. Curves with no value are left out; the result is empty if all are.
  [[nodiscard]] std::string draw_plot(std::string_view y_label, const NamedCurves& curves) const {
    LinePlot plot = blank_;
    plot.y_label = y_label;
    for (const auto& [name, curve] : curves) {
      if (curve->has_values()) plot.series.push_back(curve->series(name, events_, 0, unit_.seconds));
    }
    return plot.series.empty() ? "" : to_svg(plot);
  }

 private:
  std::vector<wire::Event> events_;
  TimeUnit unit_;
  LinePlot blank_;
};

NamedCurves name_by_frequency(const CurvesByFrequency& curves) {
  NamedCurves named;
  for (const auto& [hz, curve] : curves) named.emplace_back(std::format("{:g} kHz", hz / 1000), &curve);
  return named;
}

std::string format_spheroid_section(Excerpt& excerpt, TimeUnit unit, const BaselineChanges& baselines) {
  SpheroidHistory history;
  excerpt.for_each_spheroid_fit([&](const wire::Spheroids& fit) { history.add(fit); });
  if (history.fit_count() == 0) return "";
  std::string html = "<h2>Spheroids</h2>\n";
  if (history.track_count() == 0) return html + "<p>No spheroid was found.</p>\n";

  NamedCurves diameters;
  std::string rows;
  for (const SpheroidHistory::Track* track : history.get_longest_tracks(kMaxReportedObjects)) {
    diameters.emplace_back(std::format("Spheroid {}", track->latest.id), &track->diameter_mm);
    rows +=
        format_table_row(std::format("{} to {}", duration_text(track->first_s), duration_text(track->last_s)),
                         describe_object(track->latest) + (track->latest_reliable ? "" : " That fit is unreliable."));
  }
  html +=
      TimePlotter(excerpt, unit, history.unreliable(), baselines).draw_plot("Living diameter (mm), ± 2 SD", diameters);
  html +=
      "<p>Diameter and volume are those of living tissue, so they fall as cells die. Each object is listed with when "
      "it "
      "was found, and with its last values ± one standard deviation (SD).</p>\n<table>\n" +
      rows + "</table>\n";
  if (history.track_count() <= kMaxReportedObjects) return html;
  return html +
         std::format("<p>{} objects that were found less often are left out; <code>--spheroids</code> lists all.</p>\n",
                     history.track_count() - kMaxReportedObjects);
}

std::string format_trend_sections(const TimePlotter& plotter, const Curves& curves) {
  std::string html =
      "<h2>Regions</h2>\n<p>Living cells show as a negative change against a baseline, and as a positive one in "
      "frequency difference. It grows with the culture, and returns towards zero as that dies. An area has gaps where "
      "the object is below the resolution.</p>\n";
  for (const std::string& name : curves.names) {
    html += std::format("<h3>{}</h3>\n", escape_markup(name));
    for (std::size_t q = 0; q < kPlotted.size(); ++q) {
      html += plotter.draw_plot(quantity_named(kPlotted[q]).label, name_by_frequency(curves.regions.at(name)[q]));
    }
  }
  html += "<h2>The medium</h2>\n" +
          plotter.draw_plot("Conductivity, relative to the baseline", {{"medium", &curves.medium}});
  if (!curves.uniform_level.empty()) {
    html +=
        "<h2>The uniform level</h2>\n<p>A change of the whole sensor at one frequency, beyond that of the medium. A "
        "layer "
        "of cells causes one, and so does a drift of that frequency's gain; they cannot be told apart.</p>\n" +
        plotter.draw_plot("Uniform relative change", name_by_frequency(curves.uniform_level));
  }
  if (curves.misfit.has_values()) {
    html += "<h2>Fit quality</h2>\n<p>The misfit is about 1 or less where the model explains the voltages.</p>\n" +
            plotter.draw_plot("Misfit (reduced chi-square)", {{"misfit", &curves.misfit}});
  }
  return html;
}

std::string base64(const std::string& bytes) {
  std::vector<unsigned char> text((bytes.size() + 2) / 3 * 4 + 1);
  EVP_EncodeBlock(text.data(), reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return {text.begin(), text.end() - 1};
}

std::string pictures(Excerpt& excerpt, std::optional<float> scale, std::size_t max_count) {
  if (!excerpt.has_images()) return "";
  if (!scale) scale = excerpt.scale();
  const Provenance provenance = read_provenance(excerpt);
  std::string html = "<h2>Images</h2>\n<p>The relative change in conductivity, seen from above, on one scale.</p>\n";
  for (const std::size_t index : spread(excerpt.image_indices(), max_count)) {
    const StoredImage image = excerpt.image(index);
    html += std::format("<img alt=\"The images after {}\" src=\"data:image/png;base64,{}\">\n",
                        duration_text(image.header.elapsed_s), base64(draw_stored_image(image, *scale, provenance)));
  }
  return html;
}

std::string events(const Excerpt& excerpt) {
  std::string html = "<h2>Marks and events</h2>\n<table>\n";
  std::size_t others = 0;
  for (const wire::Event& event : excerpt.events()) {
    const bool mark = event.kind == "mark";
    if (!mark && ++others > kMostOtherEvents) continue;
    html += format_table_row(std::format("{} ({})", time_text(event.time_ns), duration_text(event.elapsed_s)),
                             (mark ? "Mark: " : "") + event.text);
  }
  html += "</table>\n";
  if (others <= kMostOtherEvents) return html;
  return html + std::format("<p>{} more events are left out; <code>--events</code> lists all.</p>\n",
                            others - kMostOtherEvents);
}

}  // namespace

std::string write_report(Excerpt& excerpt, const std::filesystem::path& file, std::optional<float> scale) {
  StagedFile staged(file, {});
  Curves curves;
  excerpt.each_trend([&](const wire::Trend& trend) { curves.add(trend); });
  staged.write(format_html_head(excerpt.name()));
  const TimeUnit unit = time_unit(curves.last_s);
  staged.write(summary(excerpt, curves) + format_spheroid_section(excerpt, unit, curves.baselines));
  staged.write(format_trend_sections(TimePlotter(excerpt, unit, curves.unreliable, curves.baselines), curves) +
               pictures(excerpt, scale, kPictures) + events(excerpt));
  // Recordings of release 0.2.0 hold their settings unredacted.
  staged.write(std::format("<h2>Settings</h2>\n<pre>{}</pre>\n</html>\n",
                           escape_markup(redact_secrets(excerpt.description().settings))));
  staged.commit();
  return std::format("a report on {} image sets", curves.count);
}

std::string write_plate_report(WellExcerpts& excerpts, const std::filesystem::path& file, std::optional<float> scale,
                               const std::string& dose_response) {
  StagedFile staged(file, {});
  std::string name;
  std::string sections;
  std::set<std::string> reported_wells;
  excerpts.for_each([&](Excerpt& excerpt) {
    Curves curves;
    excerpt.each_trend([&](const wire::Trend& trend) { curves.add(trend); });
    name = excerpt.name();
    reported_wells.insert(excerpt.well().well);
    const TimeUnit unit = time_unit(curves.last_s);
    std::string plots = format_spheroid_section(excerpt, unit, curves.baselines);
    if (plots.empty()) {
      plots = format_trend_sections(TimePlotter(excerpt, unit, curves.unreliable, curves.baselines), curves);
    }
    sections += std::format("<h1>Well {}</h1>\n{}{}{}{}", escape_markup(excerpt.well().well), summary(excerpt, curves),
                            plots, pictures(excerpt, scale, kPicturesPerPlateWell), events(excerpt));
  });
  std::string plate_map;
  for (const WellInput& input : excerpts.wells()) {
    const WellTreatment& well = input.treatment.value();
    const std::string exclusion = well.exclude_reason.empty() ? "" : " Excluded: " + well.exclude_reason;
    plate_map += std::format("<li>{}.{}{}</li>\n", escape_markup(format_well_label(well)),
                             reported_wells.contains(well.well) ? "" : " It has no results.", escape_markup(exclusion));
  }
  staged.write(std::format("{}<ul>\n{}</ul>\n{}", format_html_head(name), plate_map, dose_response));
  staged.write(sections + "</html>\n");
  staged.commit();
  return "a report on " + format_count(reported_wells.size(), "well");
}

}  // namespace eit
