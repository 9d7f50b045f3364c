#include "tools/export/excerpt.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>
#include <utility>

#include "config/regions_section.h"
#include "protocol/recording/missing_files.h"
#include "protocol/recording/recording_file.h"
#include "protocol/util/error.h"
#include "protocol/wire/trend_of.h"
#include "recon/analysis/dose_response.h"
#include "recon/analysis/tracker.h"
#include "tools/eitlab/picture.h"
#include "tools/export/recorded_settings.h"

namespace eit {
namespace {

/// Says, of rising times, which ones a selection takes.
class Sieve {
 public:
  explicit Sieve(const Selection& selection) : selection_(selection) {}

  bool passes(double elapsed_s) {
    if (elapsed_s < selection_.from_s || elapsed_s > selection_.to_s) return false;
    if (selection_.every_s == 0) return true;
    const double span = std::floor(elapsed_s / selection_.every_s);
    return std::exchange(span_, span) != span;
  }

 private:
  const Selection& selection_;
  double span_ = -1;
};

/// Walks a recording's trends or spheroid fits alongside its image sets.
template <class Header>
class HeaderCursor {
 public:
  using ReadBlock = std::function<std::vector<Header>(std::size_t first)>;

  explicit HeaderCursor(ReadBlock read_block) : read_block_(std::move(read_block)) {}

  /// The last header at or before `elapsed_s`, which must not decrease between calls.
  const std::optional<Header>& advance_to(double elapsed_s) {
    for (;; ++block_index_) {
      if (block_index_ == block_.size()) {
        block_ = read_block_(read_count_);
        read_count_ += block_.size();
        block_index_ = 0;
      }
      if (block_.empty() || block_[block_index_].elapsed_s > elapsed_s) return latest_;
      latest_ = std::move(block_[block_index_]);
    }
  }

 private:
  ReadBlock read_block_;
  std::vector<Header> block_;
  std::size_t block_index_ = 0;
  std::size_t read_count_ = 0;
  std::optional<Header> latest_;
};

const std::filesystem::path& require_recording(const WellInput& input) {
  if (!input.treatment || looks_like_recording(input.path)) return input.path;
  throw MissingResults(std::format("{} holds no recording.", input.path.string()));
}

}  // namespace

Excerpt::Excerpt(const WellInput& input, Selection selection)
    : input_(require_recording(input)),
      selection_(std::move(selection)),
      reader_(input_),
      events_(reader_.events()),
      well_(input.treatment.value_or(WellTreatment{.well = description().well, .dose = NAN})) {
  if (selection_.from_s > selection_.to_s) throw InputError("--from is later than --to.");
  std::erase_if(events_, [&](const wire::Event& event) { return !selection_.contains_event(event.elapsed_s); });
  // A gap that begins before the selection may reach into it.
  for (wire::Event& event : find_missing_files(input_, reader_)) {
    if (event.elapsed_s > selection_.to_s) continue;
    std::println(std::cerr, "eitlab: {}: {}", input_.string(), event.text);
    const auto position = std::ranges::upper_bound(events_, event.elapsed_s, {}, &wire::Event::elapsed_s);
    events_.insert(position, std::move(event));
  }
  if (selection_.regions == "latest") {
    const std::vector<StoredRegions> all = reader_.regions();
    regions_ = all.empty() ? std::vector<Region>() : all.back().regions;
  } else if (!selection_.regions.empty()) {
    if (selection_.is_config) require_recorded_settings(selection_.regions, description());
    regions_ = read_regions(Section::load(selection_.regions), description().sensor);
  }
}

std::string Excerpt::name() const {
  const wire::Experiment& experiment = description().experiment;
  return experiment.name.empty() ? "Unnamed, " + time_text(experiment.started_ns) : experiment.name;
}

void Excerpt::each_trend(const std::function<void(const wire::Trend&)>& take) {
  if (regions_) return measure_images(take);
  Sieve sieve(selection_);
  bool any = false;
  for (std::size_t first = 0; first < reader_.trend_count();) {
    for (const wire::Trend& trend : reader_.trends(first)) {
      ++first;
      if (!sieve.passes(trend.elapsed_s)) continue;
      any = true;
      take(trend);
    }
  }
  if (any) return;
  throw MissingResults(std::format("{} holds no trends{}. Its raw frame sets can be imaged with `eitlab reconstruct`.",
                                   input_.string(), reader_.trend_count() > 0 ? " between --from and --to" : ""));
}

void Excerpt::for_each_spheroid_fit(const std::function<void(const wire::Spheroids&)>& callback) {
  Sieve sieve(selection_);
  for (std::size_t first = 0; first < reader_.spheroid_fit_count();) {
    for (const wire::Spheroids& fit : reader_.read_spheroid_fits(first)) {
      ++first;
      if (sieve.passes(fit.elapsed_s)) callback(fit);
    }
  }
}

void Excerpt::measure_images(const std::function<void(const wire::Trend&)>& take) {
  std::optional<TrendTracker> tracker;
  wire::Image tracked;
  // The images hold neither the spheroids, which the tracker follows, nor the uniform level.
  HeaderCursor<wire::Spheroids> fits([&](std::size_t first) { return reader_.read_spheroid_fits(first); });
  HeaderCursor<wire::Trend> trends([&](std::size_t first) { return reader_.trends(first); });
  for (const std::size_t index : image_indices()) {
    const auto [header, pixels] = image(index);
    if (header.shape != tracked.shape || header.diameter_mm != tracked.diameter_mm) {
      tracked = header;
      tracker.emplace(header.diameter_mm, Grid{static_cast<int>(header.shape.back())}, *regions_);
    }
    std::span<const Spheroid> spheroids;
    const auto& fit = fits.advance_to(header.elapsed_s);
    if (fit && fit->baseline == header.baseline) spheroids = fit->spheroids;
    wire::Trend trend = wire::trend_of(header, tracker->measure(pixels, spheroids));
    const auto& recorded = trends.advance_to(header.elapsed_s);
    if (recorded && recorded->frame == header.frame && recorded->frequencies_hz == header.frequencies_hz) {
      trend.uniform_level = recorded->uniform_level;
    }
    take(trend);
  }
}

const std::vector<std::size_t>& Excerpt::select_images() {
  if (image_indices_) return *image_indices_;
  Sieve sieve(selection_);
  std::vector<std::size_t> indices;
  std::size_t index = 0;
  for (std::size_t part = 0; part < parts().size(); ++part) {
    for (const auto& [file, first_row, row_count] : reader_.locate_images(part)) {
      for (const Moment& moment :
           RecordingFile(file).read_moment_range(RecordingFile::Rows::kImages, first_row, row_count)) {
        if (sieve.passes(moment.elapsed_s)) indices.push_back(index);
        ++index;
      }
    }
  }
  return image_indices_.emplace(std::move(indices));
}

std::vector<std::size_t> Excerpt::image_indices() {
  std::vector<std::size_t> indices = select_images();
  if (!indices.empty()) return indices;
  throw MissingResults(std::format("{} holds no images{}. Its raw frame sets can be imaged with `eitlab reconstruct`.",
                                   input_.string(), reader_.image_count() > 0 ? " between --from and --to" : ""));
}

float Excerpt::scale() {
  constexpr std::size_t kSamples = 200;
  std::vector<float> peaks;
  for (const std::size_t index : spread(image_indices(), kSamples)) peaks.push_back(peak(image(index).pixels));
  std::ranges::sort(peaks);
  // Not the very largest, which may be a pipette in the well.
  return colour_scale(peaks[peaks.size() * 98 / 100]);
}

std::string format_well_label(const WellTreatment& well) {
  std::string dosing = well.treatment;
  if (!std::isnan(well.dose)) dosing += (dosing.empty() ? "" : " ") + format_dose(well.dose, well.dose_unit);
  return dosing.empty() ? well.well : std::format("{}, {}", well.well, dosing);
}

std::vector<std::size_t> spread(const std::vector<std::size_t>& items, std::size_t most) {
  if (items.size() <= most) return items;
  std::vector<std::size_t> chosen(most);
  for (std::size_t i = 0; i < most; ++i) chosen[i] = items[i * (items.size() - 1) / (most - 1)];
  return chosen;
}

std::string time_text(std::int64_t unix_ns) {
  using std::chrono::milliseconds;
  return std::format("{:%FT%TZ}", std::chrono::sys_time<milliseconds>(milliseconds(unix_ns / 1'000'000)));
}

}  // namespace eit
