#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <random>

#include "daemon/burst/average.h"
#include "recon/preprocess/health/inspector.h"
#include "tools/emulator/defects/injection.h"

namespace {

using Volts = std::vector<std::complex<float>>;

/// Bursts of an empty disc, with Gaussian noise of a known variance.
struct BurstFixture {
  static constexpr float kNoiseSd = 1e-5F;
  static constexpr int kFrameCount = 20;

  eit::Layout layout{eit::single_ended_table(16, 0), {10'000}};
  eit::Inspector inspector{{.diameter_mm = 15, .electrodes = 16, .electrode_width_mm = 1.5}, layout};
  std::mt19937 random{1};

  [[nodiscard]] Volts compute_exact_volts() const {
    const Eigen::MatrixXd& impedance = inspector.impedance();
    const double scale = 0.1 / impedance.cwiseAbs().maxCoeff();
    Volts volts;
    for (const eit::Measurement& row : layout.table) {
      const auto get_potential = [&](int at) { return impedance(at, row.source) - impedance(at, row.sink); };
      volts.emplace_back(scale * (get_potential(row.plus) - get_potential(row.sink)));
    }
    return volts;
  }

  std::vector<Volts> make_frames() {
    std::normal_distribution<float> noise(0, kNoiseSd);
    std::vector frames(kFrameCount, compute_exact_volts());
    for (Volts& volts : frames) {
      for (std::complex<float>& value : volts) value += noise(random);
    }
    return frames;
  }
};

}  // namespace

TEST_CASE_METHOD(BurstFixture, "A defect in any one frame of a burst leaves no trace in its mean") {
  using enum eit::Defect;
  const eit::Defect defect = GENERATE(kLifted, kFloating, kShorted, kGrounded, kNoisy);
  const int faulty_index = GENERATE(0, 1, 9, kFrameCount - 1);
  CAPTURE(defect, faulty_index);
  std::vector<Volts> frames = make_frames();
  eit::FrameSet faulty{.volts = frames[faulty_index]};
  eit::inject(defect, 2, layout.table, faulty, random);
  frames[faulty_index] = faulty.volts;
  frames[5].clear();

  const eit::BurstAverage average = eit::average_burst(inspector, 1, frames);
  CHECK(average.statistics.frame_count == kFrameCount);
  CHECK(average.statistics.sound_frame_count <= kFrameCount - 2);
  CHECK(average.statistics.sound_frame_count >= kFrameCount - 4);
  CHECK(average.statistics.variance.at(0) == Catch::Approx(kNoiseSd * kNoiseSd).epsilon(0.1));
  CHECK(average.rejection_reason.contains("3 ("));
  const Volts expected = compute_exact_volts();
  float max_error = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    max_error = std::max(max_error, std::abs(average.volts[index] - expected[index]));
  }
  CHECK(max_error < 1.5 * kNoiseSd);
}

TEST_CASE_METHOD(BurstFixture, "A burst with no usable frame gives the mean of its whole frames") {
  const std::vector<Volts> frames{{}, Volts(layout.size(), 1), Volts(layout.size(), 3)};
  const eit::BurstAverage average = eit::average_burst(inspector, 1, frames);
  CHECK(average.volts == Volts(layout.size(), 2));
  CHECK(average.statistics.sound_frame_count == 0);
  CHECK(std::isnan(average.statistics.variance.at(0)));
}
