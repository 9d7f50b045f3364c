#pragma once

#include <cstdint>
#include <optional>

#include "drivers/sciospec/codec.h"
#include "tools/emulator/sciospec_setup.h"
#include "tools/emulator/specimen.h"
#include "tools/emulator/unit.h"
#include "tools/emulator/well_layout.h"

namespace eit::emulator {

/// A Sciospec EIT unit.
class SciospecUnit final : public Unit {
 public:
  /// While this much output is unsent, measuring pauses with a holdup.
  static constexpr std::size_t kBufferBytes = 1 << 20;

  SciospecUnit(Specimen& specimen, const Model& model) : specimen_(specimen), model_(model), setup_(model) {}

  void receive(sciospec::ByteSpan bytes, Seconds now) override;
  void advance(Seconds now) override;
  [[nodiscard]] std::optional<Seconds> next_due() const override;
  void suffer(const Glitch& glitch, Seconds now) override;
  [[nodiscard]] Seconds get_listen_time(Seconds now) const override;

  /// Starts measuring as another program might have left it: at its default current, without optional fields.
  void run_abandoned(Seconds now);

  [[nodiscard]] bool measuring() const { return run_.has_value(); }
  [[nodiscard]] const SciospecSetup& setup() const { return setup_; }

 private:
  static constexpr Seconds kDefaultKeepAlive{60};

  /// The rows of the layout's table that one pair has: one for each channel of its well.
  struct PairRows {
    std::size_t first_row;
    ChannelRange channels;
  };

  /// A step is one pair at one frequency. A frame's steps are spread evenly over its period.
  struct Run {
    Seconds started;
    Seconds origin;  ///< Step n is due at origin + n * step_time, so that no error adds up.
    Seconds step_time;
    std::vector<PairRows> pair_rows;
    std::uint64_t frequencies;
    std::uint64_t frame_steps;
    std::uint64_t step = 0;
    bool held_up = false;
    std::vector<std::complex<float>> volts;

    [[nodiscard]] Seconds due(std::uint64_t n) const { return origin + static_cast<double>(n) * step_time; }
  };

  sciospec::Code obey(const sciospec::Message& command, Seconds now);
  bool reply(sciospec::Tag tag, const std::optional<sciospec::Bytes>& payload);
  bool set_keep_alive(sciospec::ByteSpan payload);
  void report(sciospec::Code code);
  /// Appends to `pair_rows`. Throws InputError for what the emulator cannot simulate.
  Layout make_layout(std::vector<PairRows>& pair_rows) const;
  bool start(Seconds now);
  void stop();
  void reboot(Seconds until);
  void measure_step();
  void send_data(sciospec::Data data, const std::optional<Glitch>& glitch);

  Specimen& specimen_;
  Model model_;
  SciospecSetup setup_;
  std::optional<Run> run_;
  std::uint64_t frame_ = 0;
  std::optional<Seconds> booted_at_;
  sciospec::Bytes input_;
  Seconds keep_alive_interval_ = kDefaultKeepAlive;
  std::optional<Seconds> last_keep_alive_;  ///< Unset until the first command over Ethernet.
  Seconds last_input_{};
  Seconds last_advance_{};
};

}  // namespace eit::emulator
