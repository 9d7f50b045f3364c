#pragma once

#include <cstddef>
#include <limits>
#include <string_view>

namespace eit {

/// Positions in an input, as in a Python slice: from 0, and without `end`.
struct FrameRange {
  std::size_t begin = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();

  [[nodiscard]] std::size_t size() const { return end - begin; }

  /// Cut to an input of this size. Throws InputError if that leaves nothing.
  [[nodiscard]] FrameRange within(std::size_t frames) const;
};

/// A:B, in which either may be left out. Throws InputError.
FrameRange parse_frame_range(std::string_view text);

}  // namespace eit
