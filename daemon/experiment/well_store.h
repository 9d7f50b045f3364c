#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "daemon/experiment/store.h"

namespace eit {

/// One well's baselines and warm state, on the disk. Writes outlast a power cut, and throw std::system_error. One
/// thread at a time may write. `measuring` describes the well's frame sets.
class WellStore {
 public:
  /// Both must outlive this.
  WellStore(const Settings& settings, const Store& store) : settings_(settings), store_(store) {}

  /// The experiment's directory, or for a named well its subdirectory.
  [[nodiscard]] std::filesystem::path get_directory(const wire::Experiment& experiment) const;

  /// Throws InputError, in words for the user, if it is damaged or was not measured like this.
  [[nodiscard]] SavedBaseline read_baseline(const wire::Experiment& experiment, const std::string& id,
                                            const wire::Raw& measuring) const;
  /// From any recording that holds it and was measured like this.
  [[nodiscard]] std::optional<SavedBaseline> recover_baseline(const wire::Experiment& experiment, const std::string& id,
                                                              const wire::Raw& measuring) const;
  /// The latest of the experiment's baselines from before `before_s` that `read_baseline` accepts.
  [[nodiscard]] std::optional<SavedBaseline> find_earlier_baseline(const wire::Experiment& experiment, double before_s,
                                                                   const wire::Raw& measuring) const;
  /// The first baseline of a recording; of a plate's, this well's. Throws InputError as `read_baseline` does.
  [[nodiscard]] SavedBaseline import_baseline(std::filesystem::path recording, const wire::Raw& measuring) const;
  void write_baseline(const wire::Experiment& experiment, const SavedBaseline& saved, const wire::Raw& measuring) const;

  /// What is missing of the files that were written for a running experiment.
  struct Losses {
    bool directory = false;  ///< It was moved or deleted. Reported once.
    bool baseline = false;
  };
  /// Also recreates the directory. `baseline_id` may be empty.
  Losses find_losses(const wire::Experiment& experiment, const std::string& baseline_id);

  /// Empty unless one was written for this baseline and these settings, and is whole.
  [[nodiscard]] std::vector<float> read_warm_state(const std::string& baseline_id) const;
  void write_warm_state(const std::string& baseline_id, const std::vector<float>& warm_state) const;

 private:
  [[nodiscard]] std::filesystem::path get_warm_state_file() const;

  const Settings& settings_;
  const Store& store_;
  std::optional<PathWatch> directory_watch_;
};

}  // namespace eit
