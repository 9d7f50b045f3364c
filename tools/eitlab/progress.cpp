#include "tools/eitlab/progress.h"

#include <unistd.h>

#include <format>
#include <iostream>

namespace eit {

Progress::Progress(std::size_t total) : total_(total), terminal_(isatty(STDERR_FILENO) != 0) { show(0); }

Progress::~Progress() { wipe(); }

void Progress::show(std::size_t done) {
  if (!terminal_) return;
  const Clock::time_point now = Clock::now();
  if (first_count_ == 0) {
    first_count_ = done;
    first_done_ = now;
  }
  if (now < next_draw_ && done < total_) return;
  next_draw_ = now + std::chrono::milliseconds(100);

  constexpr std::size_t kWidth = 30;
  std::string line = std::format("\r[{:<{}}] {}/{}", std::string(kWidth * done / total_, '#'), kWidth, done, total_);
  if (done > first_count_) {
    const double seconds_each =
        std::chrono::duration<double>(now - first_done_).count() / static_cast<double>(done - first_count_);
    line += std::format(", {:.0f} s left", seconds_each * static_cast<double>(total_ - done));
  }
  std::cerr << line + "\x1B[K";
}

void Progress::note(std::string_view text) {
  constexpr int kMaxNotes = 10;
  if (++notes_ > kMaxNotes + 1) return;
  wipe();
  std::println(std::cerr, "eitlab: {}", notes_ > kMaxNotes ? "further notes are left out." : text);
}

void Progress::wipe() const {
  if (terminal_) std::cerr << "\r\x1B[K";
}

}  // namespace eit
