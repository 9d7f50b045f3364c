#include "daemon/alarms/rules.h"

#include <algorithm>
#include <format>
#include <utility>

#include "daemon/history/verdicts.h"
#include "protocol/types/quantity.h"
#include "protocol/util/duration_text.h"
#include "protocol/wire/bad_electrodes.h"

namespace eit {
namespace {

/// Against alarms that would come and go with the noise.
constexpr Seconds kSteady{10};
constexpr Seconds kSpaceSteady{600};

constexpr const char* kUnreliableCause =
    "Results are unreliable: the model does not explain the measurements. Check the liquid level, the electrodes and "
    "the sensor settings, and look for bubbles.";

/// Empty if `value` is within the limits, or NaN. The text quotes the value and the limit times `sign`.
std::string beyond(const TrendAlarm& alarm, const std::string& what, double value, int sign = 1) {
  const bool high = alarm.above && value > *alarm.above;
  const bool low = alarm.below && value < *alarm.below;
  if (!high && !low) return "";
  return std::format("{} is {:.4g}, {} its limit of {:g}.", what, sign * value, high == (sign > 0) ? "above" : "below",
                     sign * (high ? *alarm.above : *alarm.below) + 0.0);
}

std::string find_spheroid_cause(const TrendAlarm& alarm, const wire::Spheroids* message) {
  if (message == nullptr) {
    return std::format(
        "An alarm is set on {}, but spheroids are measured only in a well, in time difference. Correct "
        "alarms.trends.",
        alarm.quantity);
  }
  const auto value = std::ranges::find(kSpheroidQuantities, alarm.quantity, &SpheroidQuantity::name)->value;
  for (const Spheroid& spheroid : message->spheroids) {
    if (alarm.spheroid_id.value_or(spheroid.id) != spheroid.id) continue;
    std::string cause =
        beyond(alarm, std::format("The {} of spheroid {}", alarm.quantity, spheroid.id), spheroid.*value);
    if (!cause.empty()) return cause;
  }
  return "";
}

/// An alarm that cannot see its trend says so, since it would otherwise stay silent for ever.
std::string trend_cause(const TrendAlarm& alarm, const AlarmRules::Readings& readings) {
  const wire::Trend& trend = *readings.trend;
  if (alarm.watches_spheroids()) return find_spheroid_cause(alarm, readings.spheroids);
  if (alarm.quantity == "medium") return beyond(alarm, "The medium", trend.medium);
  if (alarm.frequency_hz && !std::ranges::contains(trend.frequencies_hz, *alarm.frequency_hz)) {
    return std::format("An alarm is set at {:.10g} Hz, which has no image. Correct alarms.trends.",
                       *alarm.frequency_hz);
  }
  const auto region = std::ranges::find(trend.regions, alarm.region, &RegionTrend::name);
  if (region == trend.regions.end()) {
    if (readings.following_objects && alarm.region.starts_with("object ")) return "";
    return std::format("An alarm is set on \"{}\", but no region has that name. Correct alarms.trends.", alarm.region);
  }
  const std::vector<double>& values = (*region).*quantity_named(alarm.quantity).values;
  for (std::size_t f = 0; f < values.size(); ++f) {
    const double hz = trend.frequencies_hz[f];
    if (alarm.frequency_hz.value_or(hz) != hz) continue;
    // As the page plots it.
    const bool is_negated = alarm.quantity == "sum_mm2" && history::compute_cell_contrast(readings.imaging, hz) < 0;
    const std::string name = is_negated ? "cell signal (minus sum_mm2)" : alarm.quantity;
    std::string cause = beyond(alarm, std::format("The {} of {} at {:.10g} Hz", name, alarm.region, hz), values[f],
                               is_negated ? -1 : 1);
    if (!cause.empty()) return cause;
  }
  return "";
}

/// An alarm also clears when its cause can no longer be seen, which does not mean that the cause has gone.
std::string describe_clearing(const std::string& name, const wire::Status& status) {
  constexpr std::array<std::string_view, 4> kUnseenInPause{"no-data", "no-images", "disk-space", "electrodes"};
  std::string_view reason;
  if (status.state == wire::DaemonState::kFinished && name != "disk") {
    reason = "the experiment is finished";
  } else if (status.state == wire::DaemonState::kPaused && std::ranges::contains(kUnseenInPause, name)) {
    reason = "measuring is paused";
  } else if (name == "verdict" && status.verdict.kind == name_of(VerdictKind::kWithheld)) {
    reason = "there is no verdict";
  }
  return reason.empty() ? std::format("The alarm {} is over.", name)
                        : std::format("The alarm {} is not checked while {}. Its cause may remain.", name, reason);
}

std::string describe_device_failure(const std::string& error) {
  if (error.empty()) return "";
  return std::format(
      "The GPU failed ({}). Imaging goes on with the CPU, which may skip frame sets; raw frame sets are still "
      "recorded. Check the GPU with nvidia-smi, and restart the daemon to use it again.",
      error);
}

std::string electrodes_cause(const wire::Status& status) {
  std::string list = wire::list_bad_electrodes(status);
  return list.empty() ? list : std::format("Bad electrodes: {}.", list);
}

}  // namespace

std::vector<AlarmRules::Finding> AlarmRules::find(const Readings& readings, Clock::time_point now) {
  const wire::Status& status = readings.status;
  const wire::Disk& disk = status.recording;
  const bool idle = status.state == wire::DaemonState::kPaused || status.state == wire::DaemonState::kFinished;
  const std::uint64_t whole = status.counters.acquired - status.counters.damaged;
  if (std::exchange(whole_, whole) != whole || idle || status.state == wire::DaemonState::kWaiting) last_data_ = now;

  const Seconds silence = now - last_data_;
  const bool no_data = silence > readings.frame_period + Seconds(settings_.no_data_s);
  const bool no_images =
      !no_data && (status.state == wire::DaemonState::kNeedsBaseline || status.state == wire::DaemonState::kStalled);
  const bool low = disk.lasts_s >= 0 && disk.lasts_s < 3600 * settings_.disk_hours;
  std::vector<Finding> findings{
      {"no-data", no_data ? std::format("No data for {}. {}", duration_text(silence.count()), status.reason) : ""},
      {"no-images", no_images ? "No images. " + status.reason : "", Seconds(settings_.no_data_s)},
      {"disk", disk.problem, {}, kSteady},
      {"disk-space", low ? std::format("The disk will be full in {}.", duration_text(disk.lasts_s)) : "", kSteady,
       idle ? Seconds() : kSpaceSteady},
      {"directory-lost", readings.directory_problem},
      {"device", describe_device_failure(readings.device_failure)},
      {"electrodes", idle ? "" : electrodes_cause(status), kSteady, kSteady},
      {"unreliable", status.reliable || status.state == wire::DaemonState::kFinished ? "" : kUnreliableCause}};
  for (std::size_t i = 0; i < settings_.trends.size(); ++i) {
    const TrendAlarm& alarm = settings_.trends[i];
    const bool shown = readings.trend != nullptr && status.state != wire::DaemonState::kFinished;
    findings.push_back({std::format("trend-{}", i + 1), shown ? trend_cause(alarm, readings) : "", Seconds(alarm.for_s),
                        std::max(Seconds(alarm.for_s), kSteady)});
  }
  const bool is_watched_verdict = std::ranges::contains(settings_.verdicts, status.verdict.kind);
  findings.push_back({"verdict",
                      is_watched_verdict && status.state != wire::DaemonState::kFinished ? status.verdict.text : "",
                      kSteady, kSteady});
  return findings;
}

std::vector<AlarmRules::Change> AlarmRules::update(const Readings& readings, Clock::time_point now) {
  const std::vector<Finding> findings = find(readings, now);
  states_.resize(findings.size(), {.agreed = now});
  std::vector<Change> changes;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    State& state = states_[i];
    const bool found = !finding.cause.empty();
    if (found) state.alarm = {finding.name, finding.cause};
    if (found != state.raised && now - state.agreed >= (found ? finding.raise_after : finding.clear_after)) {
      state.raised = found;
      if (!found) state.alarm.text = describe_clearing(finding.name, readings.status);
      changes.push_back({state.alarm, found});
    }
    if (found == state.raised) state.agreed = now;
  }
  return changes;
}

std::vector<wire::Alarm> AlarmRules::raised() const {
  std::vector<wire::Alarm> alarms;
  for (const State& state : states_) {
    if (state.raised) alarms.push_back(state.alarm);
  }
  return alarms;
}

}  // namespace eit
