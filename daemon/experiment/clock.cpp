#include "daemon/experiment/clock.h"

#include <algorithm>
#include <ctime>

#include "protocol/util/text_file.h"
#include "protocol/wire/wire.h"

namespace eit {

double seconds_since_boot() {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

ClockReading ClockReading::now() {
  constexpr std::size_t kIdBytes = 36;
  static const std::string boot_id = read_bytes("/proc/sys/kernel/random/boot_id", kIdBytes);
  return {boot_id, seconds_since_boot(), wire::unix_ns()};
}

double seconds_between(const ClockReading& earlier, const ClockReading& later, double least_s) {
  if (earlier.boot_id == later.boot_id && earlier.boot_s <= later.boot_s) return later.boot_s - earlier.boot_s;
  return std::max(1e-9 * static_cast<double>(later.unix_ns - earlier.unix_ns), least_s);
}

}  // namespace eit
