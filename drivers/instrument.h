#pragma once

#include <chrono>
#include <complex>
#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "drivers/transports/transport.h"
#include "protocol/types/instrument_state.h"
#include "protocol/types/source.h"
#include "protocol/wire/wire.h"

namespace eit {

/// What arrived in one call of Instrument::receive.
struct Arrivals {
  /// Each frame set's values, in order, laid out as Instrument::describe says. Empty for a damaged or missed one.
  std::vector<std::vector<std::complex<float>>> frame_sets;
  /// When each was complete, by the unit's own clock if it has one. Never decreasing, and never in the future.
  std::vector<std::chrono::steady_clock::time_point> times;
  /// The well of each, as an index of Source::channel_offsets.
  std::vector<std::size_t> well_indices;
  std::string damage;         ///< What was wrong with the last damaged one, in a sentence, if the driver can tell.
  std::size_t holdups = 0;    ///< Times that the unit paused because its data were not read fast enough.
  std::size_t bad_bytes = 0;  ///< Bytes that belonged to no message.
  bool rebooted = false;      ///< The unit has lost its set-up: `connect` again.
  std::string idle;           ///< Why nothing comes, where that is no fault: the other daemon is paused, or the like.

  void add(std::vector<std::complex<float>> values, std::chrono::steady_clock::time_point time,
           std::size_t well_index = 0) {
    frame_sets.push_back(std::move(values));
    times.push_back(time);
    well_indices.push_back(well_index);
  }
};

struct Connection {
  std::string serial_number;      ///< Empty if the instrument tells none.
  double frame_rate = 0;          ///< As it reports it. The true rate can be lower.
  bool current_stays_on = false;  ///< Neither `stop` nor the end of a burst turns it off.
  InstrumentState state;          ///< As read back. Its frame rate is left to the caller, who can measure it.
};

/// The life cycle of a source of frame sets. One thread at a time may call. Any call but `disconnect` throws LinkError
/// if the instrument is missing, lost or silent, and InputError if it cannot serve the settings.
/// Destruction disconnects.
class Instrument {
 public:
  virtual ~Instrument() = default;

  /// The header of its frame sets, but for their numbers and times. Never changes, and drives no current. Only a source
  /// that must hear it from another daemon throws, after about a second; ask it again.
  virtual wire::Raw describe() = 0;

  /// Opens the link afresh and sets the instrument up, idle, with everything read back.
  virtual Connection connect() = 0;

  /// Starts measuring: `burst_frames` frame sets of each well, which the unit counts itself, or with 0 until `stop`.
  /// Each start first makes sure that the unit still holds the set-up, and its current above all.
  virtual void start(int burst_frames) = 0;

  /// While connected: waits up to `timeout` for bytes, and for a few frames more if it must change a setting. When
  /// idle, or after a burst's last frame set, it only watches the link, and silence is no fault.
  virtual Arrivals receive(std::chrono::milliseconds timeout) = 0;

  /// Turns the current off, where the instrument can, and drops a partial frame set. Stays connected.
  virtual void stop() = 0;

  /// Stops it and closes the link, within a second. Logs a warning if current may still flow.
  virtual void disconnect() noexcept = 0;
};

/// The one that `source.driver` names. Opens nothing yet. A request to `stop` ends any wait early, with LinkError.
std::unique_ptr<Instrument> make_instrument(const Source& source, int electrodes, std::stop_token stop = {});

}  // namespace eit
