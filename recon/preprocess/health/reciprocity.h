#pragma once

#include <Eigen/Core>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"
#include "recon/preprocess/health/exclusions.h"

namespace eit {

/// Whatever lies in the sensor, the voltage across one pair of electrodes while another pair drives is the same as
/// with their roles swapped. Each two drives without a common electrode give one such *check*, and a faulty electrode
/// breaks those that it is part of. Any thread may call.
class Reciprocity {
 public:
  struct Term {
    int row;
    double sign;
  };

  /// The two voltages of each check, [check, frequency].
  struct Sides {
    Eigen::ArrayXXd first;   ///< Across the second pair, while the first drives.
    Eigen::ArrayXXd second;  ///< The other way round.
    Eigen::ArrayXXd common;  ///< The mean size of the readings that both are differences of.
  };

  /// By check, as shares of its voltage.
  struct Errors {
    Eigen::ArrayXd found;
    Eigen::ArrayXd allowed;  ///< What a healthy electrode may reach, on average over its checks.
    double contrast;         ///< How many times the others' error a bad electrode's is, at least.
  };

  /// One check, as seen from one of its two pairs.
  struct PairCheck {
    int index;
    bool drives_first;  ///< The pair drives Sides::first, and measures Sides::second.
  };

  /// `wired` is the reported table, in electrodes. No check uses a missing row or a noisy pair of `exclusions`.
  Reciprocity(const MeasurementTable& wired, int electrodes, const Exclusions& exclusions);

  /// By check: the measurement that Sides::first is.
  [[nodiscard]] MeasurementTable list_measurements() const;

  /// The checks that use no bad electrode.
  [[nodiscard]] std::vector<int> select_checks(const Faults& faults) const;

  /// The same by (source, sink), each list in the order of the other pair.
  [[nodiscard]] std::map<std::pair<int, int>, std::vector<PairCheck>> group_checks_by_pair(const Faults& faults) const;

  /// True if an electrode is part of enough checks for their mean to count.
  [[nodiscard]] bool has_checks(int electrode) const;

  /// `volts` is [reported row, frequency].
  [[nodiscard]] Sides sides(const Eigen::MatrixXd& volts) const;

  /// False for an electrode that never drives, or always with the same partner.
  [[nodiscard]] bool singles_out(int electrode) const;

  /// The mean of an electrode's checks, less those that use another bad electrode; 0 if there are none.
  [[nodiscard]] double mean(const Eigen::ArrayXd& by_check, int electrode, const Faults& faults) const;

  /// The mean of all the checks that use no bad electrode; 0 if there are none.
  [[nodiscard]] double mean(const Eigen::ArrayXd& by_check, const Faults& faults) const;

  /// The fewest further electrodes whose errors are more than allowed, and far above those of the rest. An electrode
  /// that is bad in `suspects` has a lower bar.
  [[nodiscard]] std::vector<int> find_faulty_electrodes(const Errors& errors, const Faults& known,
                                                        const Faults& suspects) const;

  /// True if what an electrode reads and what it drives differ by a factor, and not at random.
  [[nodiscard]] bool systematic(const Sides& sides, int electrode, const Faults& faults) const;

  /// Each check that uses no bad electrode: a sum of reported rows that is 0.
  [[nodiscard]] std::vector<std::vector<Term>> get_identities(const Faults& faults) const;

 private:
  struct Check {
    std::array<int, 4> ends;  ///< The first pair, then the second.
    std::vector<int> used;    ///< With the electrodes that a sum of differential rows passes through.
    std::array<std::vector<Term>, 2> terms;
  };

  class Drive;
  class Tally;

  [[nodiscard]] static bool clear(const Check& check, const Faults& faults, int except);

  std::vector<Check> checks_;
  std::vector<std::vector<int>> ending_at_;  ///< Checks, by electrode.
  std::vector<std::vector<int>> using_;
  std::vector<int> twin_;  ///< The electrode that shares all of an electrode's checks, or the electrode itself.
};

}  // namespace eit
