#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace eit::wire {

/// The state of a well, or of the plate. docs/daemon.md describes each.
enum class DaemonState {
  kStarting,
  kConnecting,
  kBuildingModel,
  kBaseline,
  kImaging,
  kStalled,
  kNeedsBaseline,
  kPaused,
  kFinished,
  kWaiting,
  kStopped
};

inline constexpr std::array<std::string_view, 11> kDaemonStateNames{
    "starting",       "connecting", "building-model", "baseline", "imaging", "stalled",
    "needs-baseline", "paused",     "finished",       "waiting",  "stopped"};

inline std::string_view name_of(DaemonState state) { return kDaemonStateNames.at(std::to_underlying(state)); }

}  // namespace eit::wire
