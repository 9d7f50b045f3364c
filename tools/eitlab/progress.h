#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace eit {

/// A bar on standard error if that is a terminal, with notes above it. The bar is wiped on destruction.
class Progress {
 public:
  explicit Progress(std::size_t total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(std::size_t done);

  /// A line on standard error, terminal or not. After the first few, further ones are left out.
  void note(std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  void wipe() const;

  std::size_t total_;
  bool terminal_;
  int notes_ = 0;
  Clock::time_point next_draw_;
  // The first frame is the slow one, so the estimate starts at the first count above 0.
  std::size_t first_count_ = 0;
  Clock::time_point first_done_;
};

}  // namespace eit
