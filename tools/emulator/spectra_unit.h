#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drivers/spectra/codec.h"
#include "tools/emulator/specimen.h"
#include "tools/emulator/unit.h"

namespace eit::emulator {

/// An OpenEIT Spectra. It streams from its first `advance`. In a mode for another number of electrodes than its
/// specimen has, it senses no current.
class SpectraUnit final : public Unit {
 public:
  struct Options {
    /// Unset for the original firmware, which prints no messages.
    std::optional<spectra::Version> firmware = spectra::kMinFirmware;
    char initial_mode = 'd';
    std::optional<double> frame_rate;  ///< By default, that of a real board.
    bool unpaced = false;              ///< It sends as fast as its client reads.

    /// Applies a real board's errors: unequal twins, and before kMinFirmware the wrong wiring. For simulated specimens.
    bool has_board_errors = false;

    /// The specimen is prepared for these at once. Any other restarts it, when a command first sets that one.
    std::vector<double> frequencies_hz{spectra::kDefaultFrequencyHz};
  };

  /// Throws InputError if the specimen cannot be measured as a Spectra does.
  SpectraUnit(Specimen& specimen, Options options);

  void receive(std::span<const std::uint8_t> bytes, Seconds now) override;
  void advance(Seconds now) override;
  [[nodiscard]] std::optional<Seconds> next_due() const override;
  void suffer(const Glitch& glitch, Seconds now) override;

  [[nodiscard]] const spectra::Excitation& get_excitation() const { return excitation_; }

 private:
  void prepare_specimen(const std::vector<double>& frequencies_hz);
  void print(std::string_view text);
  void print_status();
  void boot();
  void execute_command();
  void select_mode(char letter);
  bool set_excitation(std::string_view assignment);
  void measure();
  void send_value();
  [[nodiscard]] bool is_miswired() const;
  [[nodiscard]] double get_frame_rate() const;
  [[nodiscard]] Seconds get_value_time() const;

  Specimen& specimen_;
  Options options_;
  spectra::Mode fitting_;  ///< The specimen's.
  spectra::Mode mode_;
  spectra::Excitation excitation_;
  std::uint64_t measured_ = 0;
  bool booting_ = true;
  bool is_idle_ = false;  ///< In the silent mode, or waiting for the specimen.
  std::string command_;
  Seconds mode_locked_until_{};
  Seconds due_{};
  Seconds last_advance_{};
  std::vector<double> ohms_;  ///< Of this frame.
  std::size_t sent_ = 0;
};

}  // namespace eit::emulator
