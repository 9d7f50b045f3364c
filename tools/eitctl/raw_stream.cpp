#include "tools/eitctl/raw_stream.h"

#include <algorithm>
#include <format>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "drivers/stream/subscriber.h"
#include "protocol/util/error.h"
#include "protocol/wire/wire.h"
#include "tools/eitctl/client.h"

namespace eit {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Asks a daemon in time-lapse, or between experiments, for a burst now. False, with a note, if this client may not.
bool hurry(const Settings& settings) {
  try {
    ask(settings, Access::kControl, {{"command", "sample"}});
    return true;
  } catch (const InputError& error) {
    std::println(std::cerr, "Waiting for the daemon's own bursts, since it cannot be asked for more. {}", error.what());
    return false;
  }
}

class RawSampler {
 public:
  RawSampler(const Settings& settings, const WellNames& names)
      : settings_(settings),
        names_(names),
        source_(settings.source.value_or(Source{})),
        is_hurrying_(source_.time_lapse.has_value()) {}

  std::vector<RawSample> collect() && {
    const std::vector<std::string> topics = list_well_topics(names_, wire::Raw::kTopic);
    Subscriber subscriber(address_, {topics.begin(), topics.end()});
    while (expected_.empty() || !std::ranges::all_of(expected_, [&](auto& name) { return is_done(wells_[name]); })) {
      const Subscriber::Message message = subscriber.require();
      if (message.topic == wire::Status::kTopic) {
        add_status(wire::decode<wire::Status>(message.header));
      } else {
        add_frame(message);
      }
    }
    std::vector<RawSample> samples;
    for (const std::string& name : expected_) samples.emplace_back(std::move(wells_[name].sample)).well = name;
    if (std::ranges::any_of(samples, [](const RawSample& sample) { return sample.problem.empty(); })) return samples;
    throw InputError(samples.front().problem);
  }

 private:
  static constexpr std::size_t kMinFrameCount = 3;
  static constexpr std::size_t kMaxFrameCount = 20;

  struct WellProgress {
    RawSample sample;
    std::size_t received_count = 0;
    std::optional<Clock::time_point> last_frame_time;
  };

  [[nodiscard]] bool is_done(const WellProgress& well) const {
    // Each burst is a mean already, and gives the culture current.
    const bool is_early = !source_.time_lapse && Clock::now() - start_time_ < Seconds(3);
    return !well.sample.problem.empty() || well.sample.frames.size() >= (is_early ? kMaxFrameCount : kMinFrameCount);
  }

  void request_burst() {
    is_hurrying_ = hurry(settings_);
    has_asked_ = true;
  }

  void add_status(const wire::Status& plate) {
    const std::vector<wire::Status> statuses = select_statuses(plate, names_);
    if (!has_asked_ && plate.state == wire::DaemonState::kFinished) is_hurrying_ = true;
    // Not before the stream is heard, or the burst could be missed.
    if (is_hurrying_ && !has_asked_) request_burst();
    const TimeLapse lapse = source_.time_lapse.value_or(TimeLapse{.interval_s = 0, .burst_frames = 1});
    expected_.clear();
    for (const wire::Status& status : statuses) {
      WellProgress& well = wells_[expected_.emplace_back(status.well)];
      const Seconds timeout{8 + 3 * lapse.burst_frames / source_.frame_rate + (is_hurrying_ ? 0 : lapse.interval_s)};
      if (is_done(well) || (Clock::now() - well.last_frame_time.value_or(start_time_) < timeout && !status.paused)) {
        continue;
      }
      well.sample.problem =
          std::format("The daemon at {} gets no frame sets to check. {}", address_.endpoint, status.reason);
    }
  }

  void add_frame(const Subscriber::Message& message) {
    const auto header = wire::decode<wire::Raw>(message.header);
    if (header.well.empty()) expected_ = {""};
    WellProgress& well = wells_[header.well];
    RawSample& sample = well.sample;
    well.last_frame_time = Clock::now();
    // Once for each burst, at its first well, and not after the last that is needed.
    if (++well.received_count > burst_count_) {
      burst_count_ = well.received_count;
      const std::size_t max_count = source_.time_lapse ? kMinFrameCount : kMaxFrameCount;
      if (is_hurrying_ && sample.frames.size() + 1 < max_count) request_burst();
    }
    // The first may have begun before this call.
    if (well.received_count == 1 || sample.frames.size() == kMaxFrameCount) return;
    const Layout layout = wire::layout_of(header);
    if (layout != sample.layout) sample = {.layout = layout, .current_a = header.current_a};
    sample.frames.push_back(wire::decode_frame(header, std::as_bytes(std::span(message.array))));
  }

  const Settings& settings_;
  const WellNames& names_;
  Source source_;
  Address address_ = stream_address(settings_);
  Clock::time_point start_time_ = Clock::now();
  bool is_hurrying_;
  bool has_asked_ = false;
  std::size_t burst_count_ = 0;
  std::vector<std::string> expected_;  ///< The chosen wells; empty until the stream has shown which those are.
  std::map<std::string, WellProgress> wells_;
};

}  // namespace

std::vector<RawSample> sample_raw(const Settings& settings, const WellNames& wells) {
  return RawSampler(settings, wells).collect();
}

}  // namespace eit
