#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/views/stored_well.h"

namespace eit {

/// The experiments under STATE_DIR/recordings. An experiment's id is the name of its directory. Any thread may call;
/// every call waits for the disk, and throws InputError.
class ExperimentCatalog {
 public:
  explicit ExperimentCatalog(std::filesystem::path recordings_directory)
      : recordings_directory_(std::move(recordings_directory)) {}

  /// The reply to `experiments`.
  [[nodiscard]] std::string format_list_reply(const std::string& latest_id) const;

  [[nodiscard]] std::filesystem::path find_directory(const std::string& id) const;

  /// A plate's wells, or the experiment's only one. `well_name` selects one of a plate, unless it is empty.
  std::vector<std::shared_ptr<StoredWell>> open_wells(const std::string& id, const std::string& well_name);

 private:
  std::shared_ptr<StoredWell> open_directory(const std::filesystem::path& directory);

  std::filesystem::path recordings_directory_;
  std::mutex mutex_;
  std::list<std::shared_ptr<StoredWell>> open_wells_;  ///< The most recently used first.
};

}  // namespace eit
