#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "config/section.h"
#include "daemon/history/drawn_regions.h"
#include "daemon/history/verdicts.h"
#include "protocol/recording/contents.h"

namespace eit {

/// An experiment's trends, spheroids and events, kept in its folder so that any span can be drawn at once, and a
/// restart loses nothing. Memory does not grow with the experiment. Any thread may call; `open` and `add` never wait
/// for the disk.
class History {
 public:
  History();
  ~History();

  /// What follows belongs to the experiment in this folder, after what it already holds.
  void open(const std::filesystem::path& experiment_folder);

  void add(const wire::Trend& trend);
  /// After the trend of the same frame set.
  void add(const wire::Spheroids& spheroids);
  void add(const wire::Event& event);
  /// The regions that the user has drawn. Call it after `open`, and at each change.
  void set_regions(const StoredRegions& change);

  /// Writes what has been added; the daemon calls it once a second. Throws std::system_error, and then keeps a bounded
  /// amount for the next call.
  void flush();

  /// Rebuilds the history from the recordings if it is damaged or missing; the old one is kept as `history-damaged`.
  /// Call it once a second, on a thread that may be busy for minutes. Meanwhile requests get what has been rebuilt so
  /// far. `flush_recordings` must wait until all that was added here is also recorded. Throws std::system_error.
  void repair(const std::function<void()>& flush_recordings, const std::stop_token& stop);

  /// Applies new re-imaged spans, and measures new or moved regions on the stored images. Call it after `repair`, on
  /// the same thread. Throws std::system_error, or InputError for a recording that cannot be read.
  void update_from_recordings(const std::function<void()>& flush_recordings, const std::stop_token& stop);

  // These three may wait for the disk, and throw InputError.
  /// Those that are not withdrawn, by time.
  [[nodiscard]] std::vector<wire::Event> list_marks() const;
  [[nodiscard]] std::vector<history::DrawnRegion> list_drawn_regions() const;
  [[nodiscard]] history::Verdicts judge(const history::VerdictQuery& query) const;

  /// The JSON object that answers the request `trends`, or `events`. These check the request's keys, of which `command`
  /// is one, and throw InputError.
  [[nodiscard]] std::string trends(const Section& request) const;
  [[nodiscard]] std::string events(const Section& request) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
