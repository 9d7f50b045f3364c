#pragma once

#include <filesystem>
#include <format>
#include <optional>
#include <set>

#include "protocol/util/error.h"

namespace eit {

using OutputPath = std::optional<std::filesystem::path>;

/// Returns how many are given. Throws InputError if two are the same.
inline std::size_t require_distinct_outputs(std::initializer_list<OutputPath> outputs) {
  std::set<std::filesystem::path> named;
  for (const OutputPath& output : outputs) {
    if (output && !named.insert(std::filesystem::absolute(*output).lexically_normal()).second) {
      throw InputError(std::format("{} is named for two outputs. Give each its own.", output->string()));
    }
  }
  return named.size();
}

}  // namespace eit
