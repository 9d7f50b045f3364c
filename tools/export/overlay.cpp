#include "tools/export/overlay.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <ranges>

#include "protocol/types/quantity.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "tools/export/csv.h"
#include "tools/export/curve.h"
#include "tools/export/marks.h"
#include "tools/export/provenance.h"

namespace eit {
namespace {

/// One experiment's part in the overlay.
struct Line {
  std::string label;
  std::string region;
  double frequency_hz = 0;
  wire::Event mark;
  double level = 1;  ///< What its values are divided by.
  std::vector<wire::Event> events;
  ThinnedCurve curve;
  BaselineChanges baselines;
  Provenance provenance;
};

std::string entry(const std::vector<std::string>& list, std::size_t index) {
  return list.empty() ? "" : list[list.size() == 1 ? 0 : index];
}

template <class Texts>
std::string quoted_list(const Texts& texts) {
  return texts.empty() ? "none" : comma_list(texts, in_quotes);
}

/// Settles what the user has left open, from the trend that was the latest at the mark.
void choose_trend(Line& line, const wire::Trend& trend, const Excerpt& excerpt) {
  std::vector<std::string> names;
  names.reserve(trend.regions.size());
  for (const RegionTrend& region : trend.regions) names.push_back(region.name);
  if (line.region.empty()) line.region = names.size() == 1 ? names.front() : "well";
  if (line.frequency_hz == 0) line.frequency_hz = std::ranges::min(trend.frequencies_hz);
  if (!std::ranges::contains(names, line.region)) {
    throw InputError(std::format("at its mark, {} has the regions {}. Choose one with --region.",
                                 excerpt.input().string(), quoted_list(names)));
  }
  if (!std::ranges::contains(trend.frequencies_hz, line.frequency_hz)) {
    throw InputError(std::format("{} has images at {}, but not at {:.10g} Hz. Choose a --frequency that all have.",
                                 excerpt.input().string(), list_frequencies(trend.frequencies_hz), line.frequency_hz));
  }
}

std::optional<double> value_of(const wire::Trend& trend, const Line& line, const Quantity& quantity) {
  const auto region = std::ranges::find(trend.regions, line.region, &RegionTrend::name);
  const auto hz = std::ranges::find(trend.frequencies_hz, line.frequency_hz);
  if (region == trend.regions.end() || hz == trend.frequencies_hz.end()) return std::nullopt;
  return ((*region).*quantity.values)[hz - trend.frequencies_hz.begin()];
}

/// The mean over the window that ends with the last image set before the mark.
double level_at_mark(Excerpt& excerpt, const Line& line, const wire::Trend& last, const OverlayOptions& options) {
  // A short experiment would grow too much in ten minutes.
  const double window_s = options.window_s >= 0 ? options.window_s : std::min(600.0, last.elapsed_s / 50);
  double count = 0;
  double sum = 0;
  double squares = 0;
  excerpt.each_trend([&](const wire::Trend& trend) {
    if (trend.elapsed_s < last.elapsed_s - window_s || trend.elapsed_s > last.elapsed_s) return;
    const std::optional<double> value = value_of(trend, line, quantity_named(options.quantity));
    if (!value || std::isnan(*value) || trend.baseline != last.baseline) return;
    ++count;
    sum += *value;
    squares += *value * *value;
  });
  if (count == 0) {
    throw MissingResults(
        std::format("in {}, {} has no {} at the mark, since it is below the resolution. Give --absolute, or "
                    "another --quantity.",
                    excerpt.input().string(), line.region, options.quantity));
  }
  constexpr double kNothing = 1e-5;
  const double mean = sum / count;
  if (std::abs(mean) > kNothing + std::sqrt(std::max(squares / count - mean * mean, 0.0))) return mean;
  throw MissingResults(
      std::format("in {}, {} is about zero at the mark, so it cannot be normalised there. Give --absolute.",
                  excerpt.input().string(), line.region));
}

/// A line with its label and its mark, and no values yet.
struct LineSource {
  WellInput input;
  Line line;
};

/// Wells that are excluded are left out unless --well names them.
std::vector<LineSource> list_line_sources(const OverlayOptions& options, std::size_t input_index) {
  const std::filesystem::path& path = options.inputs[input_index];
  const bool is_plate = is_plate_directory(path);
  std::vector<WellInput> wells = list_wells(path, options.wells);
  std::erase_if(wells, [&](const WellInput& well) {
    if (!is_plate || !options.wells.empty() || well.treatment->exclude_reason.empty()) return false;
    std::println(std::cerr, "eitlab: well {} is excluded: {}", well.treatment->well, well.treatment->exclude_reason);
    return true;
  });
  if (wells.empty()) throw InputError(std::format("every well of {} is excluded. Give --well.", path.string()));

  std::vector<LineSource> sources;
  const auto marks = find_well_marks(wells, options.selection, entry(options.marks, input_index),
                                     "Give --mark once for each experiment if they differ.");
  for (const auto& [well, mark] : std::views::zip(wells, marks)) {
    if (mark) {
      sources.emplace_back(well, Line{.region = entry(options.regions, input_index), .mark = *mark});
    } else {
      std::println(std::cerr, "eitlab: well {} is left out: it has no recording, or no such mark.",
                   well.treatment->well);
    }
  }
  return sources;
}

std::string make_label(const Excerpt& excerpt, bool has_several_experiments) {
  if (excerpt.well().well.empty()) return excerpt.name();
  return (has_several_experiments ? excerpt.name() + ": " : "") + format_well_label(excerpt.well());
}

Line trace(const OverlayOptions& options, const LineSource& source, double frequency_hz, CsvFile* csv,
           bool has_well_columns) {
  Excerpt excerpt(source.input, options.selection);
  Line line = source.line;
  if (line.label.empty()) line.label = make_label(excerpt, options.inputs.size() > 1);
  line.frequency_hz = frequency_hz;
  line.provenance = read_provenance(excerpt);
  std::optional<wire::Trend> last;
  excerpt.each_trend([&](const wire::Trend& trend) {
    if (!last || trend.elapsed_s <= line.mark.elapsed_s) last = trend;
  });
  choose_trend(line, *last, excerpt);
  if (!options.absolute) line.level = level_at_mark(excerpt, line, *last, options);

  const std::string names = csv_text(line.label) + ',' + csv_text(line.region);
  const std::string last_cells =
      (has_well_columns ? format_well_cells(excerpt.well()) + ',' : "") + format_provenance_cells(line.provenance);
  excerpt.each_trend([&](const wire::Trend& trend) {
    const std::optional<double> value = value_of(trend, line, quantity_named(options.quantity));
    if (!value) return;
    line.baselines.add(trend.elapsed_s, trend.baseline);
    line.curve.add(trend.elapsed_s, *value / line.level);
    if (csv == nullptr) return;
    csv->add("{},{:.10g},{:.3f},{},{},{},{}", names, line.frequency_hz, trend.elapsed_s - line.mark.elapsed_s,
             format_csv_number(*value, 7), options.absolute ? "" : format_csv_number(*value / line.level, 7),
             csv_text(trend.baseline), last_cells);
  });
  line.events = line.baselines.merge_events(excerpt.events());
  line.provenance.baseline = line.baselines.description();
  return line;
}

LinePlot plot_of(const std::vector<Line>& lines, const OverlayOptions& options) {
  double span_s = 0;
  for (const Line& line : lines) span_s = std::max(span_s, line.events.back().elapsed_s);
  const TimeUnit unit = time_unit(span_s);
  const Quantity& quantity = quantity_named(options.quantity);
  LinePlot plot{.title = std::format("{} at {:g} kHz", lines.front().region, lines.front().frequency_hz / 1000),
                .x_label = std::format("{} since the mark", unit.name),
                .y_label = std::format("{}{}", quantity.label, options.absolute ? "" : ", relative to the mark"),
                .marks = {{0, lines.front().mark.text}}};
  for (const Line& line : lines) {
    plot.series.push_back(line.curve.series(line.label, line.events, line.mark.elapsed_s, unit.seconds));
    for (const wire::Event& change : line.baselines.changes()) {
      plot.marks.emplace_back((change.elapsed_s - line.mark.elapsed_s) / unit.seconds, "new baseline: " + line.label);
    }
    plot.description += std::format("{}. {}\n", line.label, line.provenance.format_text());
  }
  return plot;
}

}  // namespace

void overlay(const OverlayOptions& options) {
  const std::size_t count = options.inputs.size();
  for (const std::vector<std::string>* list : {&options.marks, &options.regions}) {
    if (list->size() > 1 && list->size() != count)
      throw InputError("give --mark and --region once, or once for each experiment.");
  }
  std::vector<LineSource> sources;
  for (std::size_t index = 0; index < count; ++index) sources.append_range(list_line_sources(options, index));
  if (!options.labels.empty() && options.labels.size() != sources.size()) {
    throw InputError(std::format("give --label once for each experiment or well: {} times.", sources.size()));
  }
  for (auto&& [source, label] : std::views::zip(sources, options.labels)) source.line.label = label;
  const bool has_well_columns =
      std::ranges::any_of(sources, [](const LineSource& source) { return source.input.treatment.has_value(); });
  std::optional<StagedFile> svg;
  if (options.svg) svg.emplace(*options.svg, options.inputs);
  std::optional<CsvFile> csv;
  if (options.csv)
    csv.emplace(
        *options.csv,
        std::format("experiment,region,frequency_hz,since_mark_s,{},normalised,baseline,{}software,method,sensor",
                    options.quantity, has_well_columns ? "well,treatment,dose," : ""));

  std::vector<Line> lines;
  for (const LineSource& source : sources) {
    const double frequency_hz = lines.empty() ? options.frequency_hz.value_or(0) : lines.front().frequency_hz;
    try {
      lines.push_back(trace(options, source, frequency_hz, csv ? &*csv : nullptr, has_well_columns));
    } catch (const MissingResults& error) {
      const bool was_named = std::ranges::contains(options.inputs, source.input.path);
      if (was_named || (lines.empty() && &source == &sources.back())) throw;
      std::println(std::cerr, "eitlab: a well is left out. {}", error.what());
      continue;
    }
    const Line& line = lines.back();
    std::println(std::cout, "{}: {} at {:.10g} Hz, aligned at {}{}.", line.label, line.region, line.frequency_hz,
                 duration_text(line.mark.elapsed_s),
                 options.absolute ? "" : std::format(" and divided by {:.4g}", line.level));
    for (const wire::Event& change : line.baselines.changes()) {
      std::println(std::cout, "{}: a new baseline at {}. Values before and after it are not comparable.", line.label,
                   duration_text(change.elapsed_s));
    }
  }
  if (svg) {
    svg->write(to_svg(plot_of(lines, options)));
    svg->commit();
  }
  if (csv) csv->commit();
}

}  // namespace eit
