#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "daemon/experiment/state_saver.h"
#include "daemon/experiment/well_experiment.h"

namespace eit {

/// The state machine of the present experiment, over all its wells. Any thread may call.
class Experiment {
 public:
  using Wells = std::span<WellExperiment* const>;

  /// All must outlive this. `shared` has its wells already.
  Experiment(const Settings& settings, SharedState& shared, const Store& store, StateSaver& saver)
      : settings_(settings), shared_(shared), plate_(shared.saved.plate), store_(store), saver_(saver) {}

  /// Once every well is loaded: goes on with the stored experiment, or starts an unnamed one. Saves.
  void open();

  /// Once the stages have ended. Saves.
  void close(const std::string& reason);

  /// Writes what has changed of the state and the histories; call it once a second.
  void save();

  // From users. Each returns what to tell them, or throws InputError to refuse, and then changes no well. Each saves.
  std::string start(const std::string& name, const std::string& notes, bool keep_baseline, bool force);
  std::string finish();
  std::string set_paused(bool paused);
  std::string request_sample();
  std::string request_baseline(Wells wells, bool force);
  std::string restore_baseline(Wells wells);
  std::string import_baseline(Wells wells, const std::filesystem::path& recording);
  std::string add_mark(Wells wells, const wire::Event& mark);
  /// Also after `finish`. The last of `events` describes the edit.
  std::string add_mark_edit(Wells wells, const std::vector<wire::Event>& events);
  std::string set_regions(WellExperiment& well, std::vector<Region> regions);
  /// `edit` changes a copy of get_plate_map(), but no name, and may throw. It must not wait for the disk.
  std::string edit_plate_map(const std::function<void(std::vector<WellTreatment>&)>& edit);

  /// The name of its directory; empty before the first start.
  [[nodiscard]] std::string get_id() const;
  /// Throws InputError unless `id` is get_id().
  void require_latest(const std::string& id) const;
  /// One that happens now. Throws InputError until `open`.
  [[nodiscard]] wire::Event make_event(const std::string& kind, const std::string& text) const;

  /// Empty for an unnamed well.
  [[nodiscard]] std::vector<WellTreatment> get_plate_map() const;

 private:
  /// Runs `change` under the lock, saves, and adds a warning to its text if that failed.
  std::string commit(const std::function<std::string()>& change);
  /// Makes the baselines that `read` gives the wells' own. `describe` gives the event's text.
  std::string replace_baselines(Wells wells, const std::function<SavedBaseline(const WellExperiment&)>& read,
                                const std::function<std::string(const SavedBaseline&)>& describe);
  [[nodiscard]] OutletGroup get_outlets(Wells wells) const;

  // These need the lock.
  void resume();
  /// Returns true if a well may hold cells already.
  bool begin(wire::Experiment experiment, bool keeps_baseline);
  void check_start(bool keeps_baseline, bool force) const;
  void require_open() const;
  void require_running() const;
  void require_baseline_mode() const;
  [[nodiscard]] std::vector<WellTreatment> collect_treatments() const;
  [[nodiscard]] std::string get_title() const;
  [[nodiscard]] std::string get_directory() const;

  const Settings& settings_;
  SharedState& shared_;
  PlateState& plate_;
  const Store& store_;
  StateSaver& saver_;
  std::mutex starting_;  ///< Keeps a new directory's name unique. Taken before any other.
  std::atomic<bool> is_history_failing_ = false;
};

}  // namespace eit
