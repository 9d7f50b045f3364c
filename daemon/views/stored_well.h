#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <thread>

#include "daemon/recorder/image_finder.h"
#include "daemon/views/replies.h"

namespace eit {

/// One well of an earlier experiment. A missing or damaged history is rebuilt in the background. Any thread may call.
class StoredWell {
 public:
  /// Throws InputError if the directory has no recording that can be read.
  explicit StoredWell(std::filesystem::path directory);

  [[nodiscard]] const std::filesystem::path& get_directory() const { return directory_; }
  [[nodiscard]] History& get_history() { return history_; }
  [[nodiscard]] const ImageSetup& get_setup() const { return setup_; }
  /// The last that were set.
  [[nodiscard]] const std::vector<Region>& get_regions() const { return regions_; }

  /// That of a finished experiment, with no counters or gauges.
  [[nodiscard]] wire::Status make_status() const;
  std::optional<StoredImage> find_image(double elapsed_s);

 private:
  std::filesystem::path directory_;
  Settings settings_;
  ImageSetup setup_{settings_};
  wire::Status status_;
  std::vector<Region> regions_;
  History history_;
  std::mutex image_mutex_;
  ImageFinder image_finder_;
  std::jthread repair_thread_;
};

}  // namespace eit
