#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <random>

#include "protocol/types/sensor.h"
#include "tools/emulator/empty_period.h"
#include "tools/emulator/key_frame_solver.h"
#include "tools/emulator/specimen.h"
#include "tools/emulator/study_clock.h"
#include "tools/simulation/dose_study.h"

namespace eit::emulator {

/// An insulating rod that starts outside the sensor. Each move takes it to the next electrode, and at last out again.
struct Probe {
  std::vector<int> electrodes;  ///< From 1.
  const std::atomic<int>* move_count = nullptr;
};

/// A well's part in a DoseStudy.
struct StudyWell {
  DoseStudy study;
  std::shared_ptr<StudyClock> clock;
  double dose = 0;
  int rotation_step_count = 0;  ///< The well and its spheroid are turned by this many electrodes.
};

/// An empty sensor and then its contents, with fresh noise on every frame set.
///
/// A solve takes far longer than a frame period. So a background thread solves key frames, and frame sets are
/// interpolated between them. The cycle waits if it catches up with that thread; the frame sets never do.
class Culture final : public Specimen {
 public:
  enum class Contents { kCycle, kGrownSpheroid, kEmpty, kProbe, kStudy };

  struct Options {
    std::optional<Sensor> sensor;  ///< By default a 15 mm well, with as many floor electrodes as are driven.
    Contents contents = Contents::kCycle;
    std::optional<int> well_seed = 1;  ///< Of the RealisticWell; unset for an ideal sensor.
    EmptyPeriod empty_period;
    Probe probe;
    StudyWell study_well;
    double snr_db = 80;
    unsigned noise_seed = 1;
    double drift_per_minute = 0;    ///< An additional relative change of every conductivity.
    double drift_duration_s = 1e9;  ///< Wall-clock time from the first frame set.
    std::shared_ptr<SolverPool> solvers = std::make_shared<SolverPool>();  ///< Copies of these options share it.
  };

  explicit Culture(Options options);

  [[nodiscard]] int electrodes(int driven) const override { return get_sensor(driven).electrodes; }
  void prepare(const Layout& layout, double current_a, double frame_rate) override;
  [[nodiscard]] bool ready() const override;
  std::vector<std::complex<float>> measure(std::uint64_t frame) override;

 private:
  [[nodiscard]] Sensor get_sensor(int driven) const;
  [[nodiscard]] std::vector<KeyFrame> make_keys(const KeyFrameSolver::Setup& setup) const;
  FrameSet measure_contents(std::uint64_t frame);
  FrameSet advance_cycle();
  FrameSet measure_probe();
  FrameSet measure_study(bool is_empty_period);

  Options options_;
  std::uint64_t measured_count_ = 0;
  std::chrono::steady_clock::time_point first_measurement_time_;
  std::size_t probe_key_ = 0;
  std::mt19937 random_;
  double frame_rate_ = 1;
  double cycle_seconds_ = 0;
  std::vector<std::size_t> rotated_rows_;
  std::shared_ptr<const KeyFrameSolver> solver_;
};

}  // namespace eit::emulator
