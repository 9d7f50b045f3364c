#include "drivers/spectra/board.h"

#include <format>
#include <utility>

#include "protocol/util/error.h"

namespace eit::spectra {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The board executes a command only between frames, and may miss one.
constexpr int kFramesBeforeResend = 2;
constexpr auto kResendInterval = 1s;
/// A command times out after this long, if the board was silent or has finished several frames meanwhile.
constexpr auto kReplyTimeout = 3s;
constexpr int kFramesBeforeTimeout = 4;
/// And otherwise after this: longer than the slowest frame of firmware 2.x by a factor of 10.
constexpr auto kMaxReplyTimeout = 8s;
constexpr int kSetAttemptCount = 5;
constexpr std::size_t kMaxRefusalLength = 80;

}  // namespace

Board::Board(std::unique_ptr<Transport> transport, std::string port, std::stop_token stop)
    : transport_(std::move(transport)), port_(std::move(port)), stop_(std::move(stop)), buffer_(kLongestLine) {}

Status Board::query_status() {
  std::optional<Status> status;
  if (send_until("v", [&](std::string_view line) { return (status = parse_status(line)).has_value(); })) {
    require_supported_firmware(status->firmware, "The Spectra on " + port_);
    return *status;
  }
  const std::string remedy =
      std::format("A Spectra that reports no version has the original firmware, which {}", describe_firmware_fault());
  if (get_silence() < kResendInterval) {
    throw InputError(
        std::format("The device on {} sends data, but does not answer the command `v`. {} If it is no "
                    "Spectra, correct source.port.",
                    port_, remedy));
  }
  throw LinkError(std::format("No Spectra answers on {}. Check that it is on, and that source.port is its port. {}",
                              port_, remedy));
}

void Board::select_mode(const Mode& mode, Status current) {
  const auto is_selected = [&](std::string_view line) {
    current = parse_status(line).value_or(current);
    return current.mode == mode.letter;
  };
  if (current.mode == mode.letter || send_until({&mode.letter, 1}, is_selected)) return;
  throw LinkError(
      std::format("The Spectra on {} stays in mode {}, whose frames have {} values where {} are expected. Switch it "
                  "off and on, or correct sensor.electrodes.",
                  port_, current.mode, current.value_count, mode.values()));
}

Excitation Board::query_excitation() {
  std::optional<Excitation> excitation;
  if (!send_until("m", [&](std::string_view line) { return (excitation = parse_excitation(line)).has_value(); })) {
    throw make_timeout_error("m");
  }
  return *excitation;
}

Excitation Board::set_excitation(int frequency_hz, std::optional<int> amplitude_mv) {
  last_refusal_.clear();
  Excitation held;
  for (int attempt = 0; attempt < kSetAttemptCount; ++attempt) {
    // One setting for each read-back, since a command that closely follows another can be lost.
    send_setting(held.frequency_hz != frequency_hz ? std::format("m f={}", frequency_hz)
                                                   : std::format("m x={}", amplitude_mv.value()));
    held = query_excitation();
    if (held == Excitation{frequency_hz, amplitude_mv.value_or(held.amplitude_mv)}) return held;
  }
  throw InputError(
      std::format("The Spectra on {} holds {} Hz and {} mV where {} Hz and {} mV were set{}. Change "
                  "source.frequencies_hz or source.amplitude_mv.",
                  port_, held.frequency_hz, held.amplitude_mv, frequency_hz, amplitude_mv.value_or(held.amplitude_mv),
                  last_refusal_.empty() ? "" : ", and answered " + last_refusal_));
}

void Board::read_input(std::chrono::milliseconds timeout) {
  // A serial port hands out a backlog in blocks of at most 4095 bytes. A shorter block is the end of it.
  constexpr std::size_t kBacklogBlockBytes = 4000;
  constexpr std::size_t kMaxBytes = 1 << 18;
  for (std::size_t total = 0; total < kMaxBytes; timeout = 0ms) {
    const std::size_t count = transport_->read(buffer_, timeout);
    if (count > 0) last_byte_time_ = Clock::now();
    lines_.feed({reinterpret_cast<const char*>(buffer_.data()), count});
    if (count < kBacklogBlockBytes) return;
    total += count;
  }
}

Clock::duration Board::get_silence() const { return Clock::now() - last_byte_time_; }

bool Board::send_until(std::string_view command, const IsReply& is_reply) {
  const std::string text = std::format("{}\n", command);
  const Clock::time_point start = Clock::now();
  Clock::time_point resend_time = start;
  int frame_count = 0;
  int resend_frame_count = 0;
  while (!stop_.stop_requested()) {
    if (Clock::now() >= resend_time || frame_count >= resend_frame_count) {
      transport_->write({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
      resend_time = Clock::now() + kResendInterval;
      resend_frame_count = frame_count + kFramesBeforeResend;
    }
    // Taken before the read, so that a reply that arrived during a stall of this process is still seen.
    const Clock::duration waited = Clock::now() - start;
    read_input(100ms);
    while (const auto line = lines_.next()) {
      if (line->starts_with(kRefusal)) last_refusal_ = std::format("{:?}", line->substr(0, kMaxRefusalLength));
      if (is_reply(*line)) return true;
      if (is_frame(*line)) ++frame_count;
    }
    const bool had_opportunity = frame_count >= kFramesBeforeTimeout || get_silence() >= kReplyTimeout;
    if (waited >= (had_opportunity ? kReplyTimeout : kMaxReplyTimeout)) return false;
  }
  throw LinkError("The daemon is stopping.");
}

void Board::send_setting(std::string_view command) {
  // Frames that were complete before the command are no boundary for it.
  while (lines_.next()) {
  }
  if (!send_until(command, [](std::string_view line) { return is_frame(line) || is_message(line); })) {
    throw make_timeout_error(command);
  }
}

LinkError Board::make_timeout_error(std::string_view command) const {
  return LinkError(std::format("The Spectra on {} does not answer the command `{}`. Check its power and its cable.",
                               port_, command));
}

}  // namespace eit::spectra
