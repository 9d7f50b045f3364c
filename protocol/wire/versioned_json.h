#pragma once

// Stored JSON objects with a `format_version`.

#include <filesystem>
#include <format>
#include <string>

#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "protocol/wire/wire_json.h"

namespace eit {

inline std::string dump_versioned_json(nlohmann::json object, int version, int indent = -1) {
  object["format_version"] = version;
  return dump(object, indent) + '\n';
}

/// What `convert` makes of the file's object. Throws InputError if it is damaged, or later than `max_version`.
template <class Convert>
auto read_versioned_json(const std::filesystem::path& file, int max_version, const Convert& convert) {
  constexpr std::size_t kMaxBytes = 256 << 20;
  try {
    const nlohmann::json object = nlohmann::json::parse(read_text(file, kMaxBytes));
    if (object.at("format_version") > max_version) {
      throw InputError(std::format("{} was written by a later release of eitd.", file.string()));
    }
    return convert(object);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(std::format("{} is damaged: {}.", file.string(), error.what()));
  }
}

}  // namespace eit
