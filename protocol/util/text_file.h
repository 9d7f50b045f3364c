#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>
#include <string>
#include <string_view>

#include "protocol/util/error.h"

namespace eit {

/// The size of a file that can be read. Throws InputError if there is none, or if it is larger than `limit_bytes`.
inline std::size_t checked_file_size(const std::filesystem::path& file, std::size_t limit_bytes) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(file, error);
  if (error) throw InputError(std::format("cannot read {}: {}. Check the path.", file.string(), error.message()));
  if (size > limit_bytes) {
    throw InputError(std::format("{} is too large: {} MB, and the limit for its kind is {} MB. Is it the right file?",
                                 file.string(), size >> 20, limit_bytes >> 20));
  }
  return size;
}

/// The first `count` bytes of a file, or all that it has. Throws InputError.
inline std::string read_bytes(const std::filesystem::path& file, std::size_t count) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes(count, '\0');
  if (!stream || stream.read(bytes.data(), static_cast<std::streamsize>(count)).bad()) {
    throw InputError(
        std::format("cannot read {}: {}. Check the path and its permissions.", file.string(), std::strerror(errno)));
  }
  bytes.resize(stream.gcount());
  return bytes;
}

/// What Notepad and Excel call "Unicode" is UTF-16 that begins with a byte-order mark.
inline bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"); }

/// A text file as UTF-8, without its byte-order mark. Throws InputError.
inline std::string read_text(const std::filesystem::path& file, std::size_t limit_bytes) {
  std::string bytes = read_bytes(file, checked_file_size(file, limit_bytes));
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  if (!is_utf16(bytes)) return bytes;

  const int high = bytes[0] == '\xFE' ? 0 : 1;
  std::u16string units;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    units += static_cast<char16_t>(std::uint8_t(bytes[i + high]) << 8 | std::uint8_t(bytes[i + 1 - high]));
  }
  try {
    return std::filesystem::path(units).string();  // The standard library's one converter that is not deprecated.
  } catch (const std::filesystem::filesystem_error&) {
    throw InputError(std::format("{} is not valid UTF-16 text. Save it as UTF-8.", file.string()));
  }
}

}  // namespace eit
