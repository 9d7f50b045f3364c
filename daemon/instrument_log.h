#pragma once

#include <cmath>
#include <format>
#include <functional>
#include <utility>

#include "daemon/outlet.h"
#include "daemon/time.h"
#include "drivers/frame_rate_meter.h"
#include "drivers/instrument.h"
#include "protocol/types/driver_descriptor.h"

namespace eit {

/// Records the instrument's state with the frame rate that it really gives, and warns when that is below
/// `source.frame_rate`. One thread at a time may call.
class InstrumentLog {
 public:
  /// The references must outlive this.
  InstrumentLog(const Source& source, const OutletGroup& outlets,
                std::function<void(const InstrumentState&)> record_state)
      : source_(source), outlets_(outlets), record_state_(std::move(record_state)) {}

  void set_connection(const Connection& connection) {
    state_ = connection.state;
    state_.continuous = !source_.time_lapse;
    // A measured rate outranks the reported one, which can be twice as high.
    set_frame_rate(measured_rate_ > 0 ? measured_rate_ : connection.frame_rate);
  }

  /// Call it at each start.
  void skip_interval() { meter_.skip_interval(); }

  void add_frame_set(bool is_whole, Clock::time_point time) {
    if (!is_whole) return meter_.skip_interval();
    const std::optional<double> rate = meter_.add(time);
    if (!rate || std::abs(*rate - state_.frame_rate) <= kMinRateChange * *rate) return;
    measured_rate_ = *rate;
    set_frame_rate(*rate);
  }

 private:
  /// Fractions of the rate. A smaller change is not recorded, and a smaller shortfall gives no warning.
  static constexpr double kMinRateChange = 0.02;
  static constexpr double kMinRateShortfall = 0.025;

  void set_frame_rate(double rate) {
    state_.frame_rate = rate;
    record_state_(state_);
    const bool is_slow =
        find_driver(source_.driver).sets_frame_rate && rate < (1 - kMinRateShortfall) * source_.frame_rate;
    if (std::exchange(is_slow_, is_slow) || !is_slow) return;
    outlets_.warn("frame-rate",
                  std::format("The unit on {} gives {:.3g} frames/s, below the source.frame_rate of {:g}. Lower "
                              "that, or measure at fewer frequencies.",
                              source_.port, rate, source_.frame_rate));
  }

  const Source& source_;
  const OutletGroup& outlets_;
  std::function<void(const InstrumentState&)> record_state_;
  InstrumentState state_;
  FrameRateMeter meter_;
  double measured_rate_ = 0;
  bool is_slow_ = false;
};

}  // namespace eit
