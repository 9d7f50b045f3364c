#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "protocol/types/frame_set.h"

namespace eit::emulator {

/// What the emulated unit is connected to. One thread at a time may call.
class Specimen {
 public:
  virtual ~Specimen() = default;

  /// The channels, from the first, that are wired to it when the drive pairs reach up to channel `driven`.
  [[nodiscard]] virtual int electrodes(int driven) const = 0;

  /// False if it can only serve differences between electrodes.
  [[nodiscard]] virtual bool single_ended() const { return true; }

  /// Announces a run. Throws InputError, saying what can be served, if this set-up cannot.
  virtual void prepare(const Layout& layout, double current_a, double frame_rate) = 0;

  /// After `prepare`: false until `measure` may be called.
  [[nodiscard]] virtual bool ready() const { return true; }

  /// The values of the run's frame set number `frame`, as the layout says. Quick enough for the pacing thread.
  virtual std::vector<std::complex<float>> measure(std::uint64_t frame) = 0;
};

}  // namespace eit::emulator
