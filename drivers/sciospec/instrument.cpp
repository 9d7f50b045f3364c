#include "drivers/sciospec/instrument.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include "drivers/sciospec/assembler.h"
#include "drivers/sciospec/channel.h"
#include "drivers/sciospec/setup.h"
#include "drivers/unit_clock.h"
#include "protocol/util/error.h"

namespace eit::sciospec {
namespace {

using Clock = std::chrono::steady_clock;

/// Extra time for the first data after a start.
constexpr std::chrono::seconds kWarmUp{10};

class Unit final : public Instrument {
 public:
  Unit(std::unique_ptr<Link> link, Source source, int electrodes, std::stop_token stop)
      : link_(std::move(link)), source_(std::move(source)), electrodes_(electrodes), stop_(std::move(stop)) {}

  ~Unit() override { disconnect(); }

  wire::Raw describe() override {
    const auto electrodes = static_cast<std::size_t>(electrodes_);
    return {.shape = {source_.frequencies_hz.size(), electrodes, electrodes},
            .frequencies_hz = source_.frequencies_hz,
            .electrodes = electrodes_,
            .drive_skip = source_.drive_skip,
            .current_a = source_.current_a};
  }

  Connection connect() override {
    disconnect();
    channel_.emplace(link_->open(), source_.port, stop_);
    std::string serial_number = settle();
    link_->recognised();
    std::string switch_type = write_set_up();
    return {.serial_number = std::move(serial_number),
            .frame_rate = frame_rate_,
            .state = {.switch_type = std::move(switch_type)}};
  }

  void start(int burst_frames) override {
    if (run_) stop();
    if (!holds_set_up(channel(), source_)) {
      spdlog::warn("The unit on {} has lost its set-up, as after a reboot. Writing it again.", source_.port);
      settle();
      write_set_up();
    }
    arm(channel(), source_, burst_frames);
    // Before the command, since it may be obeyed though its answer is lost.
    run_.emplace(Clock::now() + kWarmUp, burst_frames);
    for (const int offset : source_.channel_offsets) {
      run_->wells.emplace_back(Assembler(electrodes_, source_.drive_skip, std::ssize(source_.frequencies_hz),
                                         frame_rate_, offset, std::ssize(source_.channel_offsets)));
    }
    const Code answer = channel().ask({Tag::kMeasure, {1}}).code;
    last_time_ = Clock::now();
    clock_ = UnitClock(last_time_);
    if (answer == Code::kAck) return;
    stop();
    if (answer != Code::kNotExecuted) throw garbled(source_.port);
    throw InputError(
        std::format("The unit on {} refused to start. Check that it can serve source.frequencies_hz, source.drive_skip "
                    "and sensor.electrodes; an emulator that replays a recording prints what the recording holds.",
                    source_.port));
  }

  Arrivals receive(std::chrono::milliseconds timeout) override {
    const bool heard = channel().fill(timeout);
    Arrivals arrivals;
    while (!arrivals.rebooted) {
      const auto message = channel().decoder().next();
      if (!message) break;
      take(*message, arrivals);
    }
    arrivals.bad_bytes = channel().decoder().take_bad_bytes();
    if (run_ && !arrivals.rebooted) watch_run(heard, arrivals);
    return arrivals;
  }

  void stop() override {
    if (run_ && !channel().halt()) settle();
    run_.reset();
  }

  void disconnect() noexcept override {
    bool stopped = !run_;
    try {
      stopped = stopped || channel().halt();
    } catch (const LinkError&) {
      stopped = false;
    }
    if (!stopped && run_->burst_frames == 0) {
      spdlog::warn(
          "The unit on {} did not confirm that it stopped. Current may flow until it is reached again, or "
          "switched off.",
          source_.port);
    }
    run_.reset();
    channel_.reset();
  }

 private:
  struct WellRun {
    Assembler assembler;
    std::int64_t reported_count = 0;
  };

  /// From a start until the unit is known to be idle.
  struct Run {
    Clock::time_point last_data;
    int burst_frames = 0;
    std::vector<WellRun> wells;
    bool begun = false;
    bool flawless = true;

    [[nodiscard]] bool is_complete(const WellRun& well) const {
      return burst_frames > 0 && well.reported_count >= burst_frames;
    }
    [[nodiscard]] bool complete() const {
      return std::ranges::all_of(wells, [&](const WellRun& well) { return is_complete(well); });
    }
  };

  Channel& channel() {
    if (!channel_) throw LinkError(std::format("The unit on {} is not connected.", source_.port));
    return *channel_;
  }

  /// Brings a unit in any state to rest, and returns its serial number.
  std::string settle() {
    channel().drain();
    return parse_serial_number(channel().ask({Tag::kIdentity, {}}).reply.value()).value();
  }

  /// Returns the switch type.
  std::string write_set_up() {
    if (source_.port.starts_with("tcp://") && !shorten_keep_alive(channel())) {
      spdlog::info("The unit on {} keeps its TCP keep-alive interval, so a reconnection can take 60 s.", source_.port);
    }
    SetupResult result = set_up(channel(), source_, electrodes_);
    frame_rate_ = result.frame_rate;
    return std::move(result.switch_type);
  }

  void take(const Message& message, Arrivals& arrivals) {
    if (const auto data = parse_data(message)) {
      if (run_ && !run_->complete()) return assemble(*data, arrivals);
      // The last pair's further groups may trail a burst. A new frame may not.
      if (data->group == 1 && data->source == source_.channel_offsets.front() + 1) channel().halt();
      return;
    }
    const auto code = status_code(message);
    if (code == Code::kHoldup) ++arrivals.holdups;
    // Data without the optional fields come from a unit on its defaults, which include its highest current.
    if (message.tag == Tag::kMeasure) channel().halt();
    arrivals.rebooted = message.tag == Tag::kMeasure || code == Code::kBooted || code == Code::kReady;
    if (arrivals.rebooted) run_.reset();
  }

  void assemble(const Data& data, Arrivals& arrivals) {
    run_->last_data = Clock::now();
    run_->begun = true;
    for (std::size_t index = 0; index < run_->wells.size(); ++index) {
      WellRun& well = run_->wells[index];
      const auto result = run_->is_complete(well) ? Assembler::Result::kNothing : well.assembler.add(data);
      if (result == Assembler::Result::kDamaged) report_damage(index, arrivals);
      if (result != Assembler::Result::kWhole) continue;
      ++well.reported_count;
      last_time_ = clock_.counter_to_host_time(well.assembler.get_time_ms(), run_->last_data);
      arrivals.add(well.assembler.volts(), last_time_, index);
    }
  }

  void report_damage(std::size_t well_index, Arrivals& arrivals) {
    ++run_->wells[well_index].reported_count;
    run_->flawless = false;
    arrivals.add({}, last_time_, well_index);  // Its own timestamps may be damaged too.
    arrivals.damage = std::format(
        "The data from {} have holes or absurd values. Check the cable, and lower source.frame_rate if the link is too "
        "slow for it.",
        source_.port);
  }

  void watch_run(bool heard, Arrivals& arrivals) {
    if (std::ranges::any_of(run_->wells, &Assembler::lacks_channels, &WellRun::assembler)) {
      stop();
      throw InputError(
          std::format("The unit on {} sends fewer channels than the {} that the settings need. Correct "
                      "sensor.electrodes, or `wells`.",
                      source_.port, std::ranges::max(source_.channel_offsets) + electrodes_));
    }
    if (run_->complete()) {
      // After damage our count may be ahead of the unit's.
      if (!run_->flawless) stop();
      run_.reset();
      return;
    }
    // Generous, since real units have been seen to run at half the rate that they report.
    if (Clock::now() - run_->last_data < std::chrono::duration<double>(2 + 10 / frame_rate_)) return;
    if (run_->burst_frames == 0 || !run_->begun || !channel().halt()) {
      throw LinkError(std::format("The unit on {} {}. Check its power and its cable.", source_.port,
                                  heard ? "sends bytes that are not measurements" : "has stopped sending"));
    }
    // It answers, so its burst is over, and the rest was lost on the way.
    for (std::size_t index = 0; index < run_->wells.size(); ++index) {
      while (!run_->is_complete(run_->wells[index])) report_damage(index, arrivals);
    }
    run_.reset();
  }

  std::unique_ptr<Link> link_;
  Source source_;
  int electrodes_;
  std::stop_token stop_;
  std::optional<Channel> channel_;
  double frame_rate_ = 0;
  std::optional<Run> run_;
  UnitClock clock_;
  Clock::time_point last_time_;  ///< Of the last whole frame set, or of the start.
};

}  // namespace

std::unique_ptr<Instrument> make_instrument(std::unique_ptr<Link> link, const Source& source, int electrodes,
                                            std::stop_token stop) {
  return std::make_unique<Unit>(std::move(link), source, electrodes, std::move(stop));
}

}  // namespace eit::sciospec
