#include "tools/eitlab/frame_range.h"

#include <algorithm>
#include <format>

#include "drivers/files/text.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

/// Leaves `value` as it is if the text is empty.
bool read_index(std::string_view text, std::size_t& value) {
  text = trim(text);
  return text.empty() || parse_number(text, value);
}

}  // namespace

FrameRange FrameRange::within(std::size_t frames) const {
  if (begin >= frames) {
    throw InputError(std::format("--frames begins at {}, but the input's frame sets are 0:{}.", begin, frames));
  }
  return {begin, std::min(end, frames)};
}

FrameRange parse_frame_range(std::string_view text) {
  FrameRange range;
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || !read_index(text.substr(0, colon), range.begin) ||
      !read_index(text.substr(colon + 1), range.end) || range.begin >= range.end) {
    throw InputError(
        std::format("--frames is {}, but must be A:B with A below B, such as 0:1000 for the first thousand frame sets "
                    "and 1000: for the rest.",
                    excerpt(text)));
  }
  return range;
}

}  // namespace eit
