#pragma once

#include <fcntl.h>

#include <filesystem>
#include <format>
#include <string>

#include "protocol/util/descriptor.h"

namespace eit {

/// A short name for a local socket, since an address holds only 107 characters. It is valid while this object lives.
/// If the folder cannot be opened, the name leads nowhere.
class SocketPath {
 public:
  explicit SocketPath(const std::filesystem::path& file)
      : folder_(open(std::filesystem::absolute(file).parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
        name_(std::format("/proc/self/fd/{}/{}", folder_.get(), file.filename().string())) {}

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Descriptor folder_;
  std::string name_;
};

}  // namespace eit
