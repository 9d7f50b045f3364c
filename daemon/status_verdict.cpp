#include "daemon/status_verdict.h"

#include <algorithm>
#include <array>

#include "protocol/util/error.h"

namespace eit {
namespace {

/// Marks and regions change a verdict without a new image.
constexpr std::chrono::seconds kMaxVerdictAge{5};

std::string make_verdict_context(const wire::Status& status) { return status.experiment.folder + status.baseline; }

wire::Verdict make_withheld_verdict(const std::string& reason) {
  return {std::string(name_of(VerdictKind::kWithheld)), "No verdict. " + reason};
}

}  // namespace

std::string find_withholding_reason(const wire::Status& status) {
  using enum wire::DaemonState;
  if (!status.reliable) return history::kUnreliableReason;
  return std::ranges::contains(std::array{kImaging, kPaused, kFinished, kWaiting}, status.state)
             ? ""
             : "No images are coming.";
}

void StatusVerdict::update(const wire::Status& status, const History& history, const ImageSetup& setup) {
  if (setup.frequencies_hz.empty()) return;
  const bool has_new_images = std::exchange(imaged_count_, status.counters.imaged) != status.counters.imaged;
  if (!has_new_images && Clock::now() - updated_ < kMaxVerdictAge) return;
  updated_ = Clock::now();
  wire::Verdict verdict;
  try {
    verdict = summarize_verdicts(history.judge(setup.make_verdict_query()));
  } catch (const InputError& error) {
    verdict = make_withheld_verdict(error.what());
  }
  const std::scoped_lock lock(mutex_);
  context_ = make_verdict_context(status);
  verdict_ = std::move(verdict);
}

void StatusVerdict::describe(wire::Status& status) const {
  if (const std::string reason = find_withholding_reason(status); !reason.empty()) {
    status.verdict = make_withheld_verdict(reason);
    return;
  }
  const std::scoped_lock lock(mutex_);
  status.verdict =
      context_ == make_verdict_context(status) && !verdict_.kind.empty() ? verdict_ : summarize_verdicts({});
}

}  // namespace eit
