#include "recon/analysis/verdict.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <random>
#include <span>

namespace eit::test {
namespace {

constexpr double kHourS = 3600;
constexpr double kDayS = 24 * kHourS;

class SampledSignal {
 public:
  /// The noise is a share of the value, plus `noise_floor`.
  SampledSignal(const std::function<double(double)>& compute_value, double duration_s, double interval_s,
                double relative_noise, unsigned seed, double noise_floor = 0) {
    std::mt19937 generator(seed);
    std::normal_distribution<double> normal;
    for (int index = 0; index * interval_s <= duration_s; ++index) {
      const double value = compute_value(index * interval_s);
      samples.push_back({index * interval_s, value + (relative_noise * value + noise_floor) * normal(generator)});
    }
  }

  [[nodiscard]] std::string_view judge_at(double to_s) const {
    return name_of(judge_signal(std::bind_front(&SampledSignal::read_groups, this), 0, to_s).kind);
  }

  std::vector<SignalSample> samples;

 private:
  [[nodiscard]] std::vector<SignalSample> read_groups(double from_s, double to_s, std::size_t max_count) const {
    const std::span span(std::ranges::lower_bound(samples, from_s, {}, &SignalSample::elapsed_s),
                         std::ranges::upper_bound(samples, to_s, {}, &SignalSample::elapsed_s));
    const std::size_t count = std::min(max_count, span.size());
    std::vector<SignalSample> groups(count);
    for (std::size_t group = 0; group < count; ++group) {
      const std::size_t begin = group * span.size() / count, end = (group + 1) * span.size() / count;
      for (const SignalSample& sample : span.subspan(begin, end - begin)) {
        groups[group].elapsed_s += sample.elapsed_s / static_cast<double>(end - begin);
        groups[group].value += sample.value / static_cast<double>(end - begin);
      }
    }
    return groups;
  }
};

TEST_CASE("a kill in the last hour of five days of growth is a decline") {
  constexpr double kDoseS = 5 * kDayS - kHourS;
  const double decay_s = GENERATE(1, 4, 8) * kHourS;
  const auto compute_volume = [&](double elapsed_s) {
    return std::exp2(std::min(elapsed_s, kDoseS) / kDayS) * std::exp(-std::max(elapsed_s - kDoseS, 0.0) / decay_s);
  };
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(decay_s, seed);
    const SampledSignal signal(compute_volume, 5 * kDayS, 60, seed % 2 == 0 ? 0.002 : 0.01, seed);
    CHECK(signal.judge_at(kDoseS) == "growing");
    CHECK(signal.judge_at(kDoseS + kHourS / 2) != "growing");
    CHECK(signal.judge_at(5 * kDayS) == "declining");
  }
}

TEST_CASE("each of seven cycles of growth and death is judged by its own slope") {
  const auto compute_volume = [](double elapsed_s) {
    const double phase_s = std::fmod(elapsed_s, 60);
    return phase_s < 30 ? std::exp2(phase_s / 10) : 8 * std::exp((30 - phase_s) / 6.7);
  };
  const SampledSignal signal(compute_volume, 420, 0.05, 0.01, 1, 0.01);
  for (int cycle = 0; cycle < 7; ++cycle) {
    CAPTURE(cycle);
    for (int second = 6; second < 30; ++second) CHECK(signal.judge_at(60 * cycle + second) == "growing");
    for (int second = 31; second < 42; ++second) CHECK(signal.judge_at(60 * cycle + second) == "declining");
    for (int second = 44; second < 60; ++second) CHECK(signal.judge_at(60 * cycle + second) == "gone");
  }
}

TEST_CASE("noise, an earlier rise, a step and an outlier are no trend") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const double step_s = kDayS * (0.1 + 0.02 * seed);
    const auto judge = [&](const std::function<double(double)>& compute_value, double noise) {
      return SampledSignal(compute_value, kDayS, 60, 0, seed, noise).judge_at(kDayS);
    };
    CHECK(judge([](double) { return 0; }, 0.05) == "no-cells");
    CHECK(judge([](double) { return 1; }, 0.05) == "steady");
    CHECK(judge([&](double elapsed_s) { return std::min(elapsed_s / step_s, 1.0); }, 0.005) == "steady");
    CHECK(judge([&](double elapsed_s) { return elapsed_s < step_s ? 1 : 0.9; }, 0.005) == "steady");
    CHECK(judge([](double elapsed_s) { return elapsed_s == kDayS - 120 ? 30 : 1; }, 0.005) == "steady");
  }
}

TEST_CASE("fewer than eight samples are not judged") {
  const SampledSignal signal([](double elapsed_s) { return 1 + elapsed_s; }, 10, 1, 0, 1);
  CHECK(signal.judge_at(-1) == "undecided");
  CHECK(signal.judge_at(6) == "undecided");
  CHECK(signal.judge_at(7) == "growing");
}

}  // namespace
}  // namespace eit::test
