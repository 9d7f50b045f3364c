#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace eit {

/// Stores results that are expensive to compute. An entry may be evicted at any time. Any thread may call.
class ByteCache {
 public:
  virtual ~ByteCache() = default;

  /// The exact bytes stored under `key`, or nothing.
  [[nodiscard]] virtual std::optional<std::string> load(std::string_view key) const = 0;

  /// Does not throw on a storage failure.
  virtual void store(std::string_view key, std::string_view bytes) const = 0;
};

}  // namespace eit
