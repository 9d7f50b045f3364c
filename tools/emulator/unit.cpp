#include "tools/emulator/unit.h"

namespace eit::emulator {

void Unit::send(std::span<const std::uint8_t> bytes) {
  if (!cut_) output_.append_range(bytes);
}

std::optional<Glitch> Unit::take_glitch() {
  if (waiting_.empty() || cut_) return std::nullopt;
  const Glitch glitch = waiting_.front();
  waiting_.pop_front();
  return glitch;
}

void Unit::send_spoilt(Bytes piece, const Glitch& glitch, std::size_t vital) {
  const std::size_t half = piece.size() / 2;
  const auto first = piece.begin() + static_cast<std::ptrdiff_t>(1 + random_() % (half - 1));
  const Bytes run(first, first + static_cast<std::ptrdiff_t>(1 + random_() % (half - 1)));
  if (glitch.kind == Glitch::Kind::kLose) piece.erase(first, first + std::ssize(run));
  if (glitch.kind == Glitch::Kind::kDouble) piece.insert_range(first, run);
  if (glitch.kind == Glitch::Kind::kFlip) piece[vital] |= 0x7E;
  if (glitch.cuts()) piece.resize(half);
  send(piece);
  if (glitch.cuts()) cut_ = glitch;
}

}  // namespace eit::emulator
