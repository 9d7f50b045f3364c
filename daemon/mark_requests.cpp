#include "daemon/mark_requests.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <optional>

#include "daemon/plate_requests.h"
#include "daemon/recorder/late_batch.h"
#include "daemon/request_text.h"
#include "protocol/recording/experiment_list.h"
#include "protocol/recording/marks.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

constexpr std::size_t kMaxMarkBytes = 1000;
/// A client's clock may be this far ahead of the daemon's.
constexpr double kClockSlackS = 60;

/// A request's number is a double, which resolves 256 ns.
std::int64_t read_time_ns(const Section& request) {
  return 1000 * std::llround(request.number("time_ns", {0, 9e18}) / 1000);
}

/// `event` at another time of day. Its elapsed time moves by as much.
wire::Event move_event(wire::Event event, std::int64_t time_ns) {
  event.elapsed_s += 1e-9 * static_cast<double>(time_ns - event.time_ns);
  event.time_ns = time_ns;
  return event;
}

void check_mark_time(const wire::Event& mark, const wire::Event& now) {
  if (mark.elapsed_s > now.elapsed_s + kClockSlackS)
    throw InputError("That time is in the future, by the daemon's clock.");
  if (mark.elapsed_s < 0) {
    throw InputError(std::format("That is before the experiment, which began {} ago.", duration_text(now.elapsed_s)));
  }
}

/// An unreadable history must not prevent a mark.
bool has_same_mark(const History& history, const wire::Event& mark) try {
  return std::ranges::any_of(history.list_marks(), [&](const wire::Event& other) {
    return other.text == mark.text && (other.time_ns == mark.time_ns || other.elapsed_s == mark.elapsed_s);
  });
} catch (const InputError&) {
  return false;
}

std::optional<wire::Event> find_requested_mark(const History& history, const Section& request) {
  const std::vector<wire::Event> marks = history.list_marks();
  const auto found = std::ranges::find(marks, request.text("id"), make_mark_id);
  return found == marks.end() ? std::nullopt : std::optional(*found);
}

/// The last event describes the edit. A new mark comes first, so that a crash cannot lose both.
std::vector<wire::Event> make_edit_events(const std::optional<wire::Event>& mark, const Section& request,
                                          bool is_withdrawal, wire::Event now) {
  if (!mark) throw InputError("There is no such mark. It may have been corrected or withdrawn already.");
  const auto describe_mark = [](const wire::Event& event) {
    return std::format("“{}” at {}", event.text, format_utc_time(event.time_ns));
  };
  wire::Event withdrawal = *mark;
  withdrawal.kind = kMarkWithdrawnKind;
  now.kind = kMarkEditedKind;
  if (is_withdrawal) {
    now.text = std::format("Withdrew the mark {}.", describe_mark(*mark));
    return {withdrawal, now};
  }
  wire::Event corrected = request.has("time_ns") ? move_event(*mark, read_time_ns(request)) : *mark;
  if (request.has("text")) corrected.text = read_nonblank_text(request, "text", kMaxMarkBytes);
  if (make_mark_id(corrected) == make_mark_id(*mark)) throw InputError("That changes neither the text nor the time.");
  check_mark_time(corrected, now);
  now.text = std::format("Corrected the mark {} to {}.", describe_mark(*mark), describe_mark(corrected));
  return {corrected, withdrawal, now};
}

}  // namespace

std::string MarkRequests::add_mark(const Section& request) {
  const bool has_time = request.has("time_ns"), has_elapsed = request.has("elapsed_s");
  if (has_time && has_elapsed) request.fail("time_ns", "and elapsed_s are both given. Keep one.");
  if (request.has("ago_s") && (has_time || has_elapsed)) {
    request.fail(has_time ? "time_ns" : "elapsed_s", "and ago_s are both given. Keep one.");
  }
  const wire::Event now = experiment_.make_event(kMarkKind, read_nonblank_text(request, "text", kMaxMarkBytes));
  wire::Event mark = now;
  if (has_time) {
    mark = move_event(now, read_time_ns(request));
  } else {
    mark.elapsed_s = request.number("elapsed_s", {-1e9, 1e9}, now.elapsed_s - request.number("ago_s", {0, 1e9}, 0));
    mark.time_ns += std::llround(1e9 * (mark.elapsed_s - now.elapsed_s));
  }
  check_mark_time(mark, now);
  if (has_time) mark.elapsed_s = std::min(mark.elapsed_s, now.elapsed_s);

  std::vector<WellExperiment*> wells = select_requested_wells(request, wells_);
  // Only a mark with a time of its own can be a repeat; others need not wait for the history.
  if (!has_time && !has_elapsed) return experiment_.add_mark(wells, mark);
  const std::scoped_lock lock(mutex_);
  std::erase_if(wells, [&](const WellExperiment* well) { return has_same_mark(well->get_history(), mark); });
  if (!wells.empty()) return experiment_.add_mark(wells, mark);
  return std::format("Already marked at {} into the experiment.", duration_text(mark.elapsed_s));
}

std::string MarkRequests::edit_mark(const Section& request, bool is_withdrawal) {
  const std::scoped_lock lock(mutex_);
  std::optional<wire::Event> mark;
  std::vector<WellExperiment*> marked_wells;
  for (WellSession& well : wells_) {
    if (auto found = find_requested_mark(well.history, request)) {
      mark = std::move(found);
      marked_wells.push_back(&well.experiment);
    }
  }
  return experiment_.add_mark_edit(marked_wells,
                                   make_edit_events(mark, request, is_withdrawal, experiment_.make_event("", "")));
}

std::string MarkRequests::edit_earlier_mark(const Section& request, bool is_withdrawal,
                                            std::span<const std::shared_ptr<StoredWell>> wells) {
  const std::scoped_lock lock(mutex_);
  std::optional<wire::Event> mark;
  std::vector<StoredWell*> marked_wells;
  for (const std::shared_ptr<StoredWell>& well : wells) {
    if (auto found = find_requested_mark(well->get_history(), request)) {
      mark = std::move(found);
      marked_wells.push_back(well.get());
    }
  }
  const std::vector<wire::Event> events =
      make_edit_events(mark, request, is_withdrawal, move_event(mark.value_or({}), wire::unix_ns()));
  for (StoredWell* well : marked_wells) {
    record_late_batch(well->get_directory(), {.events = events});
    for (const wire::Event& event : events) well->get_history().add(event);
    well->get_history().flush();
  }
  return events.back().text;
}

}  // namespace eit
