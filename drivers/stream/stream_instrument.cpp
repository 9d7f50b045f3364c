#include "drivers/stream/stream_instrument.h"

#include <algorithm>
#include <format>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "drivers/stream/subscriber.h"
#include "drivers/unit_clock.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kStopCheck = 100ms;
/// After this long without a frame set, a status has come since the last one.
constexpr auto kQuiet = 1300ms;
constexpr std::uint64_t kMostMissed = 100'000;

/// Whether that daemon gets nothing from its instrument, and not by choice.
bool lacks_data(const wire::Status& status) {
  return status.state == wire::DaemonState::kStarting || status.state == wire::DaemonState::kConnecting ||
         status.state == wire::DaemonState::kStopped ||
         (status.state == wire::DaemonState::kStalled && status.frame_rate == 0);
}

class StreamInstrument final : public Instrument {
 public:
  StreamInstrument(const Source& source, int electrodes, std::stop_token stop)
      : address_{source.port, source.server_key, source.key_file},
        well_(source.well),
        raw_topic_(well_.empty() ? wire::Raw::kTopic : wire::make_well_topic(well_, wire::Raw::kTopic)),
        electrodes_(electrodes),
        expected_rate_(source.frame_rate),
        stop_(std::move(stop)) {}

  wire::Raw describe() override {
    if (description_) return *description_;
    for (const auto until = Clock::now() + 1s; Clock::now() < until;) {
      const auto message = next(kStopCheck);
      if (!message || message->topic != raw_topic_) continue;
      read_header(*message);
      disconnect();  // Nobody reads while the reconstruction is prepared.
      return *description_;
    }
    throw LinkError(status_ ? upstream_reason()
                            : std::format("Waiting for a frame set from the daemon at {}.", address_.endpoint));
  }

  Connection connect() override {
    wanted_ = 0;
    clock_ = {};
    // A subscription that has outlived a fault holds what came since. Only the latest status counts.
    while (next(0ms)) {
    }
    while (!status_) next(kStopCheck);
    if (lacks_data(*status_)) throw LinkError(upstream_reason());
    serial_number_ = status_->instrument;
    last_frame_ = Clock::now();
    return {serial_number_, status_->frame_rate > 0 ? status_->frame_rate : expected_rate_};
  }

  void start(int burst_frames) override {
    wanted_ = burst_frames > 0 ? burst_frames : std::numeric_limits<std::uint64_t>::max();
  }

  Arrivals receive(std::chrono::milliseconds timeout) override {
    Arrivals arrivals;
    const auto message = next(timeout);
    if (message && message->topic == raw_topic_) {
      last_frame_ = Clock::now();
      take(*message, arrivals);
    } else if (message) {
      if (lacks_data(*status_)) throw LinkError(upstream_reason());
      arrivals.rebooted = status_->instrument != serial_number_;
    }
    if (status_ && Clock::now() - last_frame_ > kQuiet) arrivals.idle = upstream_reason();
    return arrivals;
  }

  void stop() override {
    wanted_ = 0;
    next_frame_.reset();
  }

  void disconnect() noexcept override {
    if (!description_) return;  // The first frame set may come between two calls of `describe`.
    subscriber_.reset();
    status_.reset();
  }

 private:
  /// Keeps `status_` current. Throws LinkError while the other daemon is silent.
  std::optional<Subscriber::Message> next(std::chrono::milliseconds timeout) {
    if (stop_.stop_requested()) throw LinkError("The daemon is stopping.");
    if (!subscriber_) subscriber_.emplace(address_, std::vector<std::string_view>{raw_topic_});
    auto message = subscriber_->receive(timeout);
    if (!subscriber_->problem().empty()) {
      status_.reset();
      throw LinkError(subscriber_->problem());
    }
    if (message && message->topic == wire::Status::kTopic)
      status_ = select_status(wire::decode<wire::Status>(message->header));
    return message;
  }

  [[nodiscard]] wire::Status select_status(wire::Status status) const {
    if (well_.empty() && status.wells.empty()) return status;
    const auto well = std::ranges::find(status.wells, well_, &wire::Status::well);
    if (well != status.wells.end()) return *well;
    throw InputError(
        status.wells.empty()
            ? std::format("The daemon at {} has one unnamed well. Remove source.well or `wells`.", address_.endpoint)
            : std::format("The daemon at {} has the wells {}. Name one in source.well, or some in `wells`.",
                          address_.endpoint, comma_list(status.wells, &wire::Status::well)));
  }

  [[nodiscard]] std::string upstream_reason() const {
    const std::string reason = status_->reason.empty() ? "Its next frame set is not yet due." : status_->reason;
    return std::format("The daemon at {} sends no frame sets ({}). {}", address_.endpoint, name_of(status_->state),
                       reason);
  }

  /// The first header becomes the description, which all later ones must fit.
  wire::Raw read_header(const Subscriber::Message& message) {
    auto header = wire::decode<wire::Raw>(message.header);
    if (header.well != well_) {
      throw InputError(std::format("The daemon at {} has named wells, such as {}. Name one in source.well.",
                                   address_.endpoint, header.well));
    }
    if (header.electrodes != electrodes_) {
      throw InputError(
          std::format("The daemon at {} measures {} electrodes, but sensor.electrodes is {}. Copy its "
                      "`sensor` section into these settings.",
                      address_.endpoint, header.electrodes, electrodes_));
    }
    if (header.frequencies_hz.empty() || std::ssize(header.frequencies_hz) > kMaxFrequencies) {
      throw InputError(std::format("{} sends {} frequencies, not 1 to {}. Check that source.port is that of an eitd.",
                                   address_.endpoint, header.frequencies_hz.size(), kMaxFrequencies));
    }
    if (!description_) description_ = header;
    if (wire::layout_of(header) != wire::layout_of(*description_) || header.current_a != description_->current_a) {
      throw InputError(std::format(
          "The daemon at {} now measures with other frequencies, pairs or current. Change them back, or restart this "
          "daemon.",
          address_.endpoint));
    }
    return header;
  }

  void take(const Subscriber::Message& message, Arrivals& arrivals) {
    if (wanted_ == 0) return;
    const wire::Raw header = read_header(message);
    FrameSet frame = wire::decode_frame(header, std::as_bytes(std::span(message.array)));
    // The other daemon's elapsed time serves as the unit's clock. The limit keeps the conversion defined.
    const std::chrono::duration<double> elapsed(std::clamp(header.elapsed_s, 0.0, 1e9));
    const Clock::time_point time =
        clock_.to_host_time(std::chrono::duration_cast<Clock::duration>(elapsed), Clock::now());
    // Numbers may jump when that daemon restarts, though nothing was measured.
    const nlohmann::json run = nlohmann::json::parse(message.header)["run"];
    if (std::exchange(run_, run) == run && next_frame_ && header.frame > *next_frame_) {
      const std::uint64_t missed_count = std::min({header.frame - *next_frame_, kMostMissed, wanted_ - 1});
      for (std::uint64_t i = 0; i < missed_count; ++i) arrivals.add({}, time);
      arrivals.damage = std::format("Frame sets were damaged at {}, or lost on the way.", address_.endpoint);
    }
    next_frame_ = header.frame + 1;
    if (!frame.plausible()) frame.volts.clear();
    arrivals.add(std::move(frame.volts), time);
    wanted_ -= arrivals.frame_sets.size();
    if (wanted_ == 0) stop();
  }

  Address address_;
  std::string well_;
  std::string raw_topic_;
  int electrodes_;
  double expected_rate_;
  std::stop_token stop_;
  std::optional<Subscriber> subscriber_;
  std::optional<wire::Raw> description_;
  std::optional<wire::Status> status_;
  std::string serial_number_;
  nlohmann::json run_;
  std::optional<std::uint64_t> next_frame_;
  std::uint64_t wanted_ = 0;  ///< Frame sets still to pass on.
  Clock::time_point last_frame_;
  UnitClock clock_;
};

}  // namespace

std::unique_ptr<Instrument> make_stream_instrument(const Source& source, int electrodes, std::stop_token stop) {
  return std::make_unique<StreamInstrument>(source, electrodes, std::move(stop));
}

}  // namespace eit
