#include "daemon/experiment/frame_counter.h"

#include <fcntl.h>

#include <algorithm>
#include <format>
#include <fstream>

#include "daemon/experiment/recovery.h"
#include "protocol/util/descriptor.h"

namespace eit {
namespace {

constexpr const char* kCounterFileName = "frame-counter";

}  // namespace

std::uint64_t FrameCounter::find_next_frame(std::uint64_t lower_bound) const {
  // The second number is the complement of the first, so that a damaged file is ignored.
  std::uint64_t stored = 0;
  std::uint64_t complement = 0;
  std::ifstream(state_directory_ / kCounterFileName) >> stored >> complement;
  const std::uint64_t next_frame = std::max(lower_bound, stored == ~complement ? stored : 0);
  // Frame sets after the last recorded one may have been published.
  const auto last_recorded = find_last_recorded_frame(state_directory_ / "recordings");
  return last_recorded && *last_recorded >= next_frame ? *last_recorded + kReservedFrames : next_frame;
}

void FrameCounter::write_bound(std::uint64_t next_frame) const {
  const std::filesystem::path path = state_directory_ / kCounterFileName;
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file || !write_all(file.get(), std::format("{:020} {:020}\n", next_frame, ~next_frame)) ||
      ::fdatasync(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), path.string());
  }
}

}  // namespace eit
