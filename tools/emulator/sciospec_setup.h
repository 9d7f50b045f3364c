#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "drivers/sciospec/codec.h"

namespace eit::emulator {

/// The ways in which real units differ, and some that help in tests.
struct Model {
  int channels = 32;
  bool frequency_outermost = false;  ///< The order of a frame's messages. Otherwise the pair is outermost.
  bool wide_pairs = true;            ///< Lists its pairs with two bytes for an electrode.
  bool old_firmware =
      false;               ///< Refuses the keep-alive command, and every read-back but the current's, with status 81.
  bool rate_limit = true;  ///< It clamps the frame rate to what a real unit reaches.
  bool ethernet = false;   ///< It sends keep-alives.
  double stretch = 1;      ///< A frame takes this many times the period that the unit reports.
  double current_limit_a = 0.01;  ///< It silently clamps the current to this.
  std::uint16_t serial = 0;
  bool unpaced = false;  ///< It sends as fast as its client reads, though its clock keeps to the set rate.
};

/// What a Sciospec unit has been told. It begins with a real unit's defaults, and so with 10 mA.
class SciospecSetup {
 public:
  explicit SciospecSetup(const Model& model);

  /// The payload of a command that sets an option, or a field. False, and no change, if it is not valid.
  bool set_option(sciospec::ByteSpan payload);
  bool set_field(sciospec::ByteSpan payload);

  /// The payload of the reply to a command that reads one. A list may be longer than a message. Nothing if it cannot be
  /// read.
  [[nodiscard]] std::optional<sciospec::Bytes> option(sciospec::ByteSpan payload) const;
  [[nodiscard]] std::optional<sciospec::Bytes> field(sciospec::ByteSpan payload) const;

  [[nodiscard]] int burst() const;
  [[nodiscard]] double frame_rate() const;  ///< As it reads back, after the clamping.
  [[nodiscard]] double current_a() const;
  [[nodiscard]] bool single_ended() const;
  [[nodiscard]] std::vector<double> frequencies_hz() const;
  [[nodiscard]] const std::vector<sciospec::Pair>& pairs() const { return pairs_; }
  [[nodiscard]] sciospec::Fields fields() const { return {fields_[0], fields_[1], fields_[2]}; }

 private:
  bool set_current(sciospec::ByteSpan value);
  bool add_frequencies(sciospec::ByteSpan block);
  bool add_pair(sciospec::ByteSpan value);

  Model model_;
  std::map<sciospec::Option, sciospec::Bytes> values_;  ///< As they read back; all but the pairs.
  std::vector<sciospec::Pair> pairs_;
  std::array<bool, 3> fields_{};
};

}  // namespace eit::emulator
