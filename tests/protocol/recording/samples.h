#pragma once

// Contents that follow from a frame number, so that whatever is read back can be checked.

#include <cmath>
#include <format>

#include "protocol/recording/contents.h"

namespace eit::test {

inline const std::vector<double> kHz{1e4, 5e4};
inline constexpr int kElectrodes = 8;

/// What the frozen files hold: version-1.h5 has neither fit quality nor spheroids, and version-1-spheroids.h5 has both.
enum class SampleFormat { kOriginal, kWithSpheroids };

template <typename Header>
void set_sample_fit_quality(Header& header, SampleFormat format) {
  header.misfit = format == SampleFormat::kOriginal ? NAN : 1 + 0.5 * header.frame;
  header.reliable = format == SampleFormat::kOriginal || header.frame % 3 != 2;
}

inline Description sample_description(const std::string& name = "dose 10 µM") {
  return {.experiment = {.name = name, .notes = "two\nlines", .started_ns = 1'000'000'000},
          .instrument = "01-0019",
          .settings = R"({"sensor": {}})",
          .sensor = {.diameter_mm = 10, .electrodes = kElectrodes, .channel_map = {1, 0, 2, 3, 4, 5, 6, 7}},
          .layout = {single_ended_table(kElectrodes, 0), kHz},
          .current_a = 1e-4,
          .frame_rate = 4};
}

inline Moment sample_moment(std::uint64_t frame) {
  return {frame, static_cast<std::int64_t>(1'000'000'000 + frame * 250'000'000), 0.25 * frame};
}

inline StoredFrame sample_frame(std::uint64_t frame) {
  StoredFrame stored{sample_moment(frame)};
  for (int k = 0; k < 2 * kElectrodes * kElectrodes; ++k) stored.volts.emplace_back(frame % 1000, k);
  return stored;
}

/// None to three regions, which come and go.
inline wire::Trend sample_trend(std::uint64_t frame, SampleFormat format = SampleFormat::kWithSpheroids) {
  const auto [number, time_ns, elapsed_s] = sample_moment(frame);
  wire::Trend trend{number, time_ns, elapsed_s, kHz, frame < 5 ? "first" : "second", 1 + elapsed_s};
  for (std::uint64_t k = 0; k < frame % 4; ++k) {
    const auto list = [&](double tag) { return std::vector{tag + k, elapsed_s}; };
    trend.regions.push_back(
        {std::format("object {}", (frame + k) % 5), list(10), list(20), list(30), list(40), list(50)});
  }
  set_sample_fit_quality(trend, format);
  if (format == SampleFormat::kOriginal) return trend;
  if (frame % 5 != 0) trend.uniform_level = {-0.01 * elapsed_s, 0.002};
  if (trend.regions.size() > 1) trend.regions[1].area_mm2[0] = NAN;
  return trend;
}

/// None to three objects, one of each kind.
inline wire::Spheroids sample_spheroid_fit(std::uint64_t frame) {
  const auto [number, time_ns, elapsed_s] = sample_moment(frame);
  wire::Spheroids fit{.frame = number,
                      .acquired_ns = time_ns,
                      .elapsed_s = elapsed_s,
                      .frequencies_hz = kHz,
                      .baseline = frame < 5 ? "first" : "second"};
  set_sample_fit_quality(fit, SampleFormat::kWithSpheroids);
  for (int k = 0; k < static_cast<int>(frame % 4); ++k) {
    const double size = k == 0 ? 1 + elapsed_s : NAN;
    fit.spheroids.push_back({.id = k + 1,
                             .kind = static_cast<ObjectKind>(k),
                             .x_mm = 1.5 * k,
                             .y_mm = -elapsed_s,
                             .diameter_mm = size,
                             .diameter_sd_mm = size / 10,
                             .volume_mm3 = size * 2,
                             .volume_sd_mm3 = size / 5,
                             .moment_mm3 = {{-elapsed_s, 0.25}, {-0.5, 1.0 * k}}});
  }
  return fit;
}

inline StoredImage sample_image(std::uint64_t frame, SampleFormat format = SampleFormat::kWithSpheroids) {
  const auto [number, time_ns, elapsed_s] = sample_moment(frame);
  StoredImage image{{.frame = number,
                     .acquired_ns = time_ns,
                     .elapsed_s = elapsed_s,
                     .shape = {2, 32, 32},
                     .frequencies_hz = kHz,
                     .method = "live",
                     .iterations = 4,
                     .residual = 0.125,
                     .baseline = "first",
                     .medium = 1.5,
                     .diameter_mm = 10,
                     .bad_electrodes = {3},
                     .electrode_faults = {"noisy"},
                     .untrusted_frequencies_hz = {5e4}}};
  for (int k = 0; k < 2 * 32 * 32; ++k) image.pixels.push_back(frame + k / 4096.0F);
  set_sample_fit_quality(image.header, format);
  return image;
}

inline StoredBaseline sample_baseline(const std::string& id, std::uint64_t first_frame) {
  Faults faults(kElectrodes);
  faults[1] = Fault::kLifted;
  return {id, first_frame, {{.volts = sample_frame(first_frame).volts}, faults, 20}};
}

/// A frame set, a trend and a spheroid fit for each number, and the image of the first.
inline Batch sample_batch(std::uint64_t begin, std::uint64_t end) {
  Batch batch{.images = {sample_image(begin)}};
  for (std::uint64_t frame = begin; frame < end; ++frame) {
    batch.frames.push_back(sample_frame(frame));
    batch.trends.push_back(sample_trend(frame));
    batch.spheroids.push_back(sample_spheroid_fit(frame));
  }
  return batch;
}

}  // namespace eit::test
