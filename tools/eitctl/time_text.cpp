#include "tools/eitctl/time_text.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <vector>

#include "protocol/util/error.h"

namespace eit {
namespace {

/// Reads a leading part of the text into `time`, and removes it.
bool take(const char*& text, const char* format, std::tm& time) {
  std::tm read = time;
  const char* rest = strptime(text, format, &read);
  if (rest == nullptr) return false;
  text = rest;
  time = read;
  return true;
}

/// The instants at which a clock showed this: none for a time that does not exist, two when summer time ends.
std::vector<std::time_t> instants_of(const std::tm& shown, bool zoned) {
  std::vector<std::time_t> instants;
  for (const int summer : {1, 0}) {
    std::tm time = shown;
    time.tm_isdst = summer;
    const std::time_t instant = zoned ? timegm(&time) - shown.tm_gmtoff : std::mktime(&time);
    const bool exists = time.tm_mday == shown.tm_mday && time.tm_hour == shown.tm_hour && time.tm_min == shown.tm_min;
    if (exists && !std::ranges::contains(instants, instant)) instants.push_back(instant);
  }
  return instants;
}

}  // namespace

std::int64_t parse_time(const std::string& text, std::time_t now) {
  constexpr std::time_t kDay = 86'400;
  constexpr int kLastYear = 200;  // Counted from 1900. Nanoseconds overflow in 2262.
  std::tm shown{};
  const char* rest = text.c_str();
  const bool dated = take(rest, "%Y-%m-%dT", shown) || take(rest, "%Y-%m-%d ", shown);
  const bool timed = take(rest, "%H:%M:%S", shown) || take(rest, "%H:%M", shown);
  if (timed && *rest == '.') rest += 1 + std::strspn(rest + 1, "0123456789");  // A fraction of a second.
  const bool zoned = dated && take(rest, "%z", shown);

  std::vector<std::time_t> instants;
  if (dated && shown.tm_year >= 70 && shown.tm_year <= kLastYear) instants = instants_of(shown, zoned);
  for (std::time_t day = now; !dated && instants.empty() && day >= now - kDay; day -= kDay / 2) {
    std::tm time{};
    localtime_r(&day, &time);
    time.tm_hour = shown.tm_hour;
    time.tm_min = shown.tm_min;
    time.tm_sec = shown.tm_sec;
    instants = instants_of(time, false);
    std::erase_if(instants, [&](std::time_t instant) { return instant > now; });
  }
  if (!timed || *rest != '\0' || instants.empty()) {
    throw InputError(std::format("\"{}\" is no time. Write it like 14:30, or \"2026-03-01 14:30:15\".", text));
  }
  if (instants.size() > 1) {
    throw InputError(std::format(
        "\"{}\" came twice, when the clocks went back. Add the date and offset, like 2026-10-25T02:30+02:00.", text));
  }
  return instants[0] * 1'000'000'000;
}

}  // namespace eit
