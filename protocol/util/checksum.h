#pragma once

#include <cstdint>
#include <string_view>

namespace eit {

/// FNV-1a. Stored files rely on it, so it is the same in every release. `sum` is that of the bytes before these.
inline std::uint64_t checksum(std::string_view bytes, std::uint64_t sum = 0xcbf29ce484222325) {
  for (const char byte : bytes) sum = (sum ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
  return sum;
}

/// Of a contiguous array of plain values.
template <typename Values>
std::string_view bytes_of(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())};
}

}  // namespace eit
