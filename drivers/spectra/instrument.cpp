#include "drivers/spectra/instrument.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include "drivers/spectra/board.h"
#include "protocol/types/opposite_table.h"

namespace eit::spectra {
namespace {

using Clock = std::chrono::steady_clock;

/// For no bytes at all, or for lines that are not frames. Values go out as they are measured.
constexpr std::chrono::seconds kFrameTimeout{5};

class Unit final : public Instrument {
 public:
  Unit(std::unique_ptr<Link> link, Source source, const Mode& mode, std::stop_token stop)
      : link_(std::move(link)), source_(std::move(source)), mode_(mode), stop_(std::move(stop)) {}

  ~Unit() override { disconnect(); }

  wire::Raw describe() override {
    const auto electrodes = static_cast<std::size_t>(mode_.electrodes);
    return {.shape = {source_.frequencies_hz.size(), electrodes, mode_.values() / electrodes},
            .frequencies_hz = source_.frequencies_hz,
            .table = std::string(kOppositeMagnitudes),
            .electrodes = mode_.electrodes,
            .drive_skip = mode_.electrodes / 2 - 1};
  }

  Connection connect() override {
    remaining_count_.reset();
    board_.reset();
    board_.emplace(link_->open(), source_.port, stop_);
    const Status status = board_->query_status();
    link_->recognised();
    firmware_ = status.firmware;
    set_up(status, source_.amplitude_mv);
    return {.frame_rate = mode_.frame_rate / count_frames_per_set(source_.frequencies_hz.size()),
            .current_stays_on = true,
            .state = {.firmware = format_version(firmware_), .amplitude_mv = excitation_.amplitude_mv}};
  }

  void start(int burst_frames) override {
    partial_set_.clear();
    // The reply also separates the frames that were measured before this call.
    if (get_board().query_excitation() != Excitation{get_next_frequency_hz(), excitation_.amplitude_mv}) {
      is_set_up_ = false;
    }
    last_frame_time_ = last_set_time_ = Clock::now();
    remaining_count_ = burst_frames;
  }

  Arrivals receive(std::chrono::milliseconds timeout) override {
    Board& board = get_board();
    if (remaining_count_) restore_excitation();
    board.read_input(timeout);
    if (remaining_count_ && board.get_silence() > kFrameTimeout) {
      throw LinkError(
          std::format("The Spectra on {} has stopped sending. Check its power and its cable.", source_.port));
    }
    Arrivals arrivals;
    while (const auto line = board.next_line()) handle_line(*line, arrivals);
    assign_times(arrivals);
    return arrivals;
  }

  void stop() override {
    if (remaining_count_) {
      spdlog::warn("The Spectra on {} has no command to stop. Its current flows until you switch it off.",
                   source_.port);
    }
    remaining_count_.reset();
  }

  void disconnect() noexcept override {
    stop();
    board_.reset();
  }

 private:
  Board& get_board() {
    if (!board_) throw LinkError(std::format("The Spectra on {} is not connected.", source_.port));
    return *board_;
  }

  [[nodiscard]] int get_next_frequency_hz() const {
    return static_cast<int>(source_.frequencies_hz.at(partial_set_.size() / mode_.values()));
  }

  void set_up(const Status& status, std::optional<int> amplitude_mv) {
    partial_set_.clear();
    get_board().select_mode(mode_, status);
    excitation_ = get_board().set_excitation(get_next_frequency_hz(), amplitude_mv);
    is_set_up_ = true;
  }

  /// Steps to the next frequency, or repeats the whole set-up if the board may have lost it.
  void restore_excitation() {
    if (is_set_up_ && excitation_.frequency_hz != get_next_frequency_hz()) {
      const int amplitude_mv = excitation_.amplitude_mv;
      excitation_.frequency_hz = get_next_frequency_hz();
      is_set_up_ = get_board().set_excitation(excitation_.frequency_hz, std::nullopt).amplitude_mv == amplitude_mv;
    }
    if (is_set_up_) return;
    const Status status = get_board().query_status();
    if (status.firmware != firmware_) {
      throw LinkError(std::format("The firmware of the Spectra on {} has changed from {} to {}.", source_.port,
                                  format_version(firmware_), format_version(status.firmware)));
    }
    set_up(status, excitation_.amplitude_mv);
  }

  void handle_line(std::string_view line, Arrivals& arrivals) {
    // A boot or a mode change prints the status, and a boot resets the excitation.
    if (parse_status(line) || parse_excitation(line).value_or(excitation_) != excitation_) is_set_up_ = false;
    if (!remaining_count_ || !is_set_up_ || excitation_.frequency_hz != get_next_frequency_hz()) return;
    if (is_frame(line)) return handle_frame(line, arrivals);
    if (is_message(line) || line == kPowerUp || line.starts_with("mode ")) return;
    arrivals.bad_bytes += line.size();
    if (Clock::now() - last_frame_time_ > kFrameTimeout) {
      throw LinkError(std::format("The Spectra on {} sends no imaging frames. Check its cable.", source_.port));
    }
  }

  void handle_frame(std::string_view line, Arrivals& arrivals) {
    last_frame_time_ = Clock::now();
    const Frame frame = parse_frame(line, mode_);
    if (frame.damage.empty()) {
      partial_set_.append_range(frame.values);
      if (partial_set_.size() < source_.frequencies_hz.size() * mode_.values()) return;
    } else {
      partial_set_.clear();
      is_set_up_ = mode_with_values(frame.values.size()) == nullptr;
      arrivals.damage = std::format("A frame from the Spectra on {} {}. {}", source_.port, frame.damage,
                                    is_set_up_ ? "Check the cable, and that the electrodes are connected and wet."
                                               : "It is in another mode, and is being set up again.");
    }
    arrivals.add(std::exchange(partial_set_, {}), last_frame_time_);
    remaining_count_ = remaining_count_ == 1 ? std::nullopt : std::optional(std::max(*remaining_count_ - 1, 0));
  }

  /// The board has no clock, but a steady rate: a backlog is spread evenly over the time since the last frame set.
  void assign_times(Arrivals& arrivals) {
    if (arrivals.times.empty()) return;
    const Clock::duration period = (last_frame_time_ - last_set_time_) / std::ssize(arrivals.times);
    for (Clock::time_point& time : arrivals.times) time = last_set_time_ += period;
  }

  std::unique_ptr<Link> link_;
  Source source_;
  Mode mode_;
  std::stop_token stop_;

  std::optional<Board> board_;
  Version firmware_{};
  Excitation excitation_;
  bool is_set_up_ = false;

  std::optional<int> remaining_count_;            ///< Frame sets still to pass on, 0 for no end; unset when stopped.
  std::vector<std::complex<float>> partial_set_;  ///< The frames at the first frequencies.
  Clock::time_point last_frame_time_;
  Clock::time_point last_set_time_;
};

}  // namespace

std::unique_ptr<Instrument> make_instrument(std::unique_ptr<Link> link, const Source& source, int electrodes,
                                            std::stop_token stop) {
  const Mode* mode = mode_with_electrodes(electrodes);
  if (mode == nullptr) throw std::invalid_argument("a Spectra has 8, 16 or 32 electrodes");
  return std::make_unique<Unit>(std::move(link), source, *mode, std::move(stop));
}

}  // namespace eit::spectra
