#pragma once

#include <map>
#include <vector>

#include "protocol/types/health.h"
#include "recon/preprocess/health/exclusions.h"

namespace eit {

/// Keeps the list of bad electrodes steady. One goes out at once, and comes back with its first good frame set. Each
/// relapse makes it wait four times as long, up to 256 frame sets, and 1000 good ones clear its record.
class FaultDebouncer {
 public:
  explicit FaultDebouncer(int electrodes) : faults_(electrodes), records_(electrodes) {}

  /// Takes what the next frame set shows.
  void update(const Faults& found);

  [[nodiscard]] const Faults& faults() const { return faults_; }

 private:
  struct Record {
    int wait = 0;  ///< The good frame sets in a row that it needs to come back; 0 with a clear record.
    int good = 0;
    int other_kind = 0;  ///< Frame sets in a row that gave its fault another name.
  };

  Faults faults_;
  std::vector<Record> records_;
};

/// The same for noisy pairs.
class NoisyPairDebouncer {
 public:
  /// Takes what the next frame set shows, and returns the pairs to leave out, in ascending order.
  std::vector<NoisyPair> update(const std::vector<NoisyPair>& found);

 private:
  std::map<NoisyPair, FaultDebouncer> debouncers_;
};

}  // namespace eit
