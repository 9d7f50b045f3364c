#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"
#include "protocol/types/sensor.h"
#include "recon/forward/four_terminal.h"
#include "recon/preprocess/health/channels.h"
#include "recon/preprocess/health/exclusions.h"
#include "recon/preprocess/health/expectation.h"
#include "recon/preprocess/health/reciprocity.h"

namespace eit {

inline constexpr const char* kImplausibleFrame = "The frame set's values are not those of a working instrument.";

/// What one frame set shows.
struct Findings {
  Faults faults;
  std::string unusable;             ///< Why it cannot be imaged, as a sentence; empty if it can.
  std::vector<double> misfit;       ///< By frequency: see Expectation::misfit. Bad electrodes do not count.
  std::vector<double> reciprocity;  ///< By electrode: the mean error of its checks, as a share of their voltages.
  std::vector<NoisyPair> noisy_pairs;
  std::vector<int> missing_rows;  ///< Those of the earlier frame set too.
  /// The median relative difference between the two sides of the good checks: of the voltages, and of their change
  /// from the earlier frame set or the best frequency.
  double asymmetry = 0;
  double change_asymmetry = 0;
  /// The signs are the model's, but the sizes break reciprocity throughout. See MeasurementGains.
  bool has_measurement_gains = false;

  [[nodiscard]] Exclusions get_exclusions() const { return {faults, noisy_pairs, missing_rows}; }
};

/// Finds bad electrodes, noisy pairs and missing values (NaN) in single frame sets, and keeps no history.
/// Any thread may call.
class Inspector {
 public:
  /// What else is known. An instrument's own errors of a few percent hide small faults, but cancel against an
  /// `earlier` frame set, or failing that against another frequency.
  struct Context {
    const FrameSet* earlier = nullptr;
    Faults known;     ///< Bad whatever this frame set shows; may be empty.
    Faults suspects;  ///< Bad of late, and so held to a lower bar; may be empty.
    std::vector<NoisyPair> known_noisy;
  };

  /// Throws InputError if the layout does not fit the sensor.
  Inspector(const Sensor& sensor, const Layout& layout);

  [[nodiscard]] Findings inspect(const FrameSet& frame, const Context& context) const;
  [[nodiscard]] Findings inspect(const FrameSet& frame) const { return inspect(frame, {}); }

  /// The rows of the four-terminal table that remain.
  [[nodiscard]] std::vector<int> select_rows(const Exclusions& exclusions) const;

  /// Why nothing can be imaged from those rows; empty if something can.
  [[nodiscard]] std::string check_row_count(const Exclusions& exclusions) const;

  [[nodiscard]] const FourTerminal& four_terminal() const { return four_terminal_; }

  [[nodiscard]] const Reciprocity& get_reciprocity() const { return all_tests_.reciprocity; }
  /// The reported table, in electrodes.
  [[nodiscard]] const MeasurementTable& get_wired_table() const { return wired_; }

  /// See empty_impedance.
  [[nodiscard]] const Eigen::MatrixXd& impedance() const { return impedance_; }

 private:
  class Inspection;

  /// The tests that remain without some missing rows and noisy pairs.
  struct Tests {
    Expectation expectation;
    Reciprocity reciprocity;
    Channels channels;
  };

  [[nodiscard]] Tests build_tests(const Exclusions& exclusions) const;
  /// One pass of run_inspections(). If `finds_noisy_pairs` and there are any, it returns them alone.
  [[nodiscard]] Findings run_inspection(const Tests& tests, const FrameSet& frame, const FrameSet& earlier,
                                        const Exclusions& exclusions, const Faults& suspects,
                                        bool finds_noisy_pairs) const;
  /// Both frame sets are signed and finite; `earlier` is empty if there is none.
  [[nodiscard]] Findings run_inspections(const FrameSet& frame, const FrameSet& earlier, Exclusions exclusions,
                                         const Faults& suspects) const;

  int electrodes_;
  Eigen::Index frequencies_;
  Eigen::MatrixXd impedance_;
  FourTerminal four_terminal_;
  MeasurementTable wired_;
  Tests all_tests_;
};

}  // namespace eit
