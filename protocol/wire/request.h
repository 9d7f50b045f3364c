#pragma once

// Requests to the daemon, as docs/requests.md lists them. Its sockets and its web page all pass on the same ones.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace eit {

inline constexpr std::size_t kMaxRequestBytes = 64 << 10;

enum class Access { kView, kControl };

struct Reply {
  std::string json;   ///< An object. For a refusal, its one key is `error`.
  std::string array;  ///< After an image or the mask, as `shape` and `dtype` say.
  bool refused = false;
};

/// Takes any bytes, from any thread, and never throws.
using Answer = std::function<Reply(std::string_view request, Access access)>;

}  // namespace eit
