#pragma once

#include <chrono>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace eit::emulator {

/// On any steady clock.
using Seconds = std::chrono::duration<double>;

/// A fault of the instrument or its link. docs/emulator.md says what each does.
struct Glitch {
  enum class Kind {
    kLose,
    kDouble,
    kFlip,
    kReboot,
    kSilence,
    kUnplug,
    kRename,
    kHeld,
    kDenied,
    kHoldup,
    kLookalike,
    kForget,
    kFailed,
    kMode,
    kZero,
    kOverflow,
  };

  Kind kind;
  Seconds lasts{1};

  /// Whether it parts the unit from its client for a while.
  [[nodiscard]] bool cuts() const { return kind >= Kind::kSilence && kind <= Kind::kDenied; }
  [[nodiscard]] std::string_view name() const;
};

/// When glitches happen, by the number of frames that the unit has sent.
class Schedule {
 public:
  /// Each entry is KIND:FRAME[:SECONDS], or KIND:~GAP[:SECONDS] for ever again, at random, GAP frames apart on
  /// average. Throws InputError if one is not, or is of a kind that the instrument `unit` cannot have.
  Schedule(const std::vector<std::string>& entries, std::string_view unit, unsigned seed);

  [[nodiscard]] bool has(Glitch::Kind kind) const;

  /// Those that have become due since the last call.
  std::vector<Glitch> due(std::uint64_t frames);

 private:
  struct Entry {
    Glitch glitch;
    std::uint64_t frame = 0;
    std::uint64_t gap = 0;
  };

  std::uint64_t random_gap(std::uint64_t mean) { return 1 + random_() % (2 * mean - 1); }

  std::vector<Entry> entries_;
  std::mt19937_64 random_;
};

}  // namespace eit::emulator
