#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "daemon/experiment/state.h"
#include "protocol/util/descriptor.h"
#include "protocol/util/path_watch.h"

namespace eit {

/// The state directory, which it locks against other daemons. Writes outlast a power cut, and throw std::system_error.
/// One thread at a time may write.
class Store {
 public:
  /// Throws InputError if the directory cannot be made, or is another daemon's.
  explicit Store(std::filesystem::path directory);

  [[nodiscard]] const std::filesystem::path& get_state_directory() const { return directory_; }
  [[nodiscard]] std::filesystem::path get_recordings_directory() const { return directory_ / "recordings"; }
  [[nodiscard]] std::filesystem::path get_directory(const wire::Experiment& experiment) const {
    return get_recordings_directory() / experiment.folder;
  }

  [[nodiscard]] bool has_recordings() const;

  /// An experiment that begins now, with a `folder` that no other has.
  [[nodiscard]] wire::Experiment make_experiment(const std::string& name, const std::string& notes) const;

  /// Nothing in a new directory. Throws InputError if it is damaged, or of a later release.
  [[nodiscard]] std::optional<SavedState> read_state() const;

  /// Makes the experiment's directory too, with its notes.
  void write_state(const SavedState& state) const;

  /// Writes the experiment's plate.json if it is missing or differs from `wells`. Once it is finished, only
  /// exclusions are written: any other edit is for the next experiment.
  void update_plate_map(const PlateState& plate, const std::vector<WellTreatment>& wells);

  /// Recreates the directory and its lock if they were deleted. Returns false if state.json is missing.
  bool restore_directory();

 private:
  /// False if another daemon holds the lock.
  bool lock_directory();

  std::filesystem::path directory_;
  Descriptor lock_;
  std::optional<PathWatch> lock_watch_;
  std::vector<WellTreatment> written_plate_map_;
};

}  // namespace eit
