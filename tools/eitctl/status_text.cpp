#include "tools/eitctl/status_text.h"

#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <string_view>

#include "protocol/util/duration_text.h"
#include "protocol/util/text.h"
#include "protocol/wire/bad_electrodes.h"
#include "tools/eitctl/text_table.h"

namespace eit {
namespace {

std::string experiment_text(const wire::Status& status) {
  if (status.experiment.folder.empty()) return "";
  return std::format("{}, {} since its start", status.experiment.name.empty() ? "(unnamed)" : status.experiment.name,
                     duration_text(status.elapsed_s));
}

std::string recording_text(const wire::Disk& disk) {
  const std::string counts = std::format("{} frame sets on disk in this run, {} lost", disk.recorded, disk.unrecorded);
  return disk.problem.empty() ? counts : std::format("{}. {}", counts, disk.problem);
}

std::string free_space_text(const wire::Disk& disk) {
  if (disk.free_bytes == 0) return "";
  const std::string lasts = disk.lasts_s < 0 ? "" : ", which lasts " + duration_text(disk.lasts_s) + " at this rate";
  return std::format("{:.2f} GB{}", 1e-9 * disk.free_bytes, lasts);
}

std::string format_fit_quality(const wire::Status& status) {
  if (std::isnan(status.misfit)) return "";
  return std::format("{}, misfit {:.3g}", status.reliable ? "reliable" : "UNRELIABLE", status.misfit);
}

/// A plate's alarms, each once: by `get_text`, with the names of the wells unless all have raised it.
std::vector<std::string> list_alarms(const wire::Status& status, std::string (*get_text)(const wire::Alarm&)) {
  if (status.wells.empty()) return {std::from_range, std::views::transform(status.alarms, get_text)};
  std::map<std::string, WellNames> wells_by_text;
  for (const wire::Status& well : status.wells) {
    for (const wire::Alarm& alarm : well.alarms) wells_by_text[get_text(alarm)].push_back(well.well);
  }
  std::vector<std::string> texts;
  texts.reserve(wells_by_text.size());
  for (const auto& [text, wells] : wells_by_text) {
    texts.push_back(
        std::format("{} ({})", text, wells.size() == status.wells.size() ? "all wells" : comma_list(wells)));
  }
  return texts;
}

}  // namespace

std::string status_table(const wire::Status& status) {
  std::string text;
  const auto row = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += std::format("{:<16}{}\n", name, value);
  };
  const wire::Counters& n = status.counters;
  const wire::Latency& latency = status.latency_ms;

  row("well", status.well);
  row("state", std::string(name_of(status.state)));
  row("reason", status.reason);
  const auto describe_alarm = [](const wire::Alarm& alarm) { return std::format("{}: {}", alarm.name, alarm.text); };
  for (const std::string& alarm : list_alarms(status, describe_alarm)) row("ALARM", alarm);
  row("experiment", experiment_text(status));
  row("notes", status.experiment.notes);
  row("folder", status.experiment.folder);
  row("recording", recording_text(status.recording));
  row("free space", free_space_text(status.recording));
  row("instrument", status.instrument);
  if (!status.method.empty()) row("method", std::format("{} on {}", status.method, status.device));
  if (status.model_progress < 1) row("model", std::format("{:.0f}% built", 100 * status.model_progress));
  row("baseline", status.baseline);
  row("cells", status.verdict.text);
  row("fit", format_fit_quality(status));
  row("bad electrodes", wire::list_bad_electrodes(status));
  row("untrusted", list_frequencies(status.untrusted_frequencies_hz));
  row("frame rate", std::format("{:.4g} per s", status.frame_rate));
  row("latency", std::format("median {:.1f} ms, p99 {:.1f} ms, most {:.1f} ms", latency.p50, latency.p99, latency.max));
  row("frame sets",
      std::format("{} acquired: {} imaged, {} baseline, {} pending", n.acquired, n.imaged, n.baseline, n.pending));
  row("not imaged",
      std::format("{} skipped, {} dropped, {} damaged, {} unusable", n.skipped, n.dropped, n.damaged, n.unusable));
  row("link", std::format("{} connections, {} holdups, {} bad bytes", n.connections, n.holdups, n.bad_bytes));
  row("warm restarts", std::to_string(n.restarts));
  row("uptime", duration_text(status.uptime_s));
  return text;
}

std::string format_status(const wire::Status& status, const WellNames& wells) {
  const std::vector<wire::Status> selected = select_statuses(status, wells);
  if (status.wells.empty() || wells.size() == 1) return status_table(selected.front());
  std::vector<std::vector<std::string>> rows{{"well", "state", "cells", "fit", "imaged", "bad electrodes", "reason"}};
  for (const wire::Status& well : selected) {
    rows.push_back({well.well, std::string(name_of(well.state)), well.verdict.kind, format_fit_quality(well),
                    std::to_string(well.counters.imaged), wire::list_bad_electrodes(well), well.reason});
  }
  return status_table(status) + '\n' + align_columns(rows);
}

std::string status_line(const wire::Status& status) {
  std::string alarms;
  for (const std::string& name : list_alarms(status, [](const wire::Alarm& alarm) { return alarm.name; })) {
    alarms += " | ALARM " + name;
  }
  if (!status.reason.empty()) return std::format("{}: {}{}", name_of(status.state), status.reason, alarms);
  const wire::Counters& n = status.counters;
  const std::string bad =
      status.bad_electrodes.empty() ? "" : std::format("without {}, ", wire::list_bad_electrodes(status));
  return std::format("{}: {}{:.4g} frames/s, {} imaged, {} missed, p99 latency {:.1f} ms{}", name_of(status.state), bad,
                     status.frame_rate, n.imaged, n.skipped + n.dropped + n.damaged + n.unusable, status.latency_ms.p99,
                     alarms);
}

}  // namespace eit
