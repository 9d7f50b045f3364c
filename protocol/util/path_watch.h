#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <utility>

#include "protocol/util/descriptor.h"

namespace eit {

/// Detects that a file, directory or socket was moved, deleted or replaced. It holds the inode open, so that a
/// replacement cannot reuse its number.
class PathWatch {
 public:
  /// If nothing is at `path`, `is_lost` stays false.
  explicit PathWatch(std::filesystem::path path)
      : path_(std::move(path)), inode_(::open(path_.c_str(), O_PATH | O_CLOEXEC)) {}

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

  /// Waits for the disk. An I/O error is not a loss.
  [[nodiscard]] bool is_lost() const {
    struct stat original{};
    struct stat current{};
    if (::fstat(inode_.get(), &original) != 0) return false;
    if (::stat(path_.c_str(), &current) != 0) return errno == ENOENT || errno == ENOTDIR;
    return current.st_dev != original.st_dev || current.st_ino != original.st_ino;
  }

 private:
  std::filesystem::path path_;
  Descriptor inode_;
};

}  // namespace eit
