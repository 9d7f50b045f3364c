#pragma once

#include <filesystem>
#include <memory>

#include "protocol/util/byte_cache.h"

namespace eit {

/// One checksummed file per entry; keeps the 16 most recently used. Several processes may share the directory.
class DirectoryCache final : public ByteCache {
 public:
  explicit DirectoryCache(std::filesystem::path directory) : directory_(std::move(directory)) {}

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const override;
  void store(std::string_view key, std::string_view bytes) const override;

 private:
  [[nodiscard]] std::filesystem::path get_path(std::string_view key) const;

  std::filesystem::path directory_;
};

/// In $CACHE_DIRECTORY, $XDG_CACHE_HOME/eitd or ~/.cache/eitd; null if none of those variables is set.
std::shared_ptr<const ByteCache> open_user_cache();

}  // namespace eit
