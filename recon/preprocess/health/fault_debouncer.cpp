#include "recon/preprocess/health/fault_debouncer.h"

#include <algorithm>

#include "recon/preprocess/health/faults.h"

namespace eit {
namespace {

constexpr int kLongestWait = 256;
constexpr int kForgiven = 1000;
constexpr int kRenamed = 10;

}  // namespace

void FaultDebouncer::update(const Faults& found) {
  for (std::size_t electrode = 0; electrode < found.size(); ++electrode) {
    Record& record = records_[electrode];
    Fault& fault = faults_[electrode];
    if (!is_bad(found[electrode])) {
      record.good = std::min(record.good + 1, kForgiven);
      if (record.good >= record.wait) fault = Fault::kNone;
      if (record.good == kForgiven) record.wait = 0;
      continue;
    }
    record.good = 0;
    record.other_kind = found[electrode] == fault ? 0 : record.other_kind + 1;
    if (!is_bad(fault)) record.wait = std::clamp(4 * record.wait, 1, kLongestWait);
    if (!is_bad(fault) || record.other_kind == kRenamed) {
      fault = found[electrode];
      record.other_kind = 0;
    }
  }
}

std::vector<NoisyPair> NoisyPairDebouncer::update(const std::vector<NoisyPair>& found) {
  for (const NoisyPair& pair : found) debouncers_.try_emplace(pair, 1);
  std::vector<NoisyPair> excluded;
  for (auto& [pair, debouncer] : debouncers_) {
    debouncer.update({std::ranges::contains(found, pair) ? Fault::kNoisy : Fault::kNone});
    if (is_bad(debouncer.faults().front())) excluded.push_back(pair);
  }
  return excluded;
}

}  // namespace eit
