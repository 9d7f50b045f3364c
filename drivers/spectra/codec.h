#pragma once

// The text of the OpenEIT Spectra. No I/O and no clock.
// A frame is one line: "magnitudes: ", and each value with a comma after it. There is no checksum.
// A line that begins with # is a message.

#include <array>
#include <complex>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eit::spectra {

inline constexpr int kDefaultFrequencyHz = 25'000;

/// A printed value is about this many times the transfer impedance in ohms.
inline constexpr double kPrintedUnitsPerOhm = 1.5;

inline constexpr std::string_view kFrameWord = "magnitudes";
inline constexpr std::string_view kFailure = "FAILED Impedance Measurement";
inline constexpr std::string_view kPowerUp = "OpenEIT";
inline constexpr std::string_view kRefusal = "#ERR";
inline constexpr double kOverflowValue = 134217727.9375;

/// No line of a Spectra's comes near this.
inline constexpr std::size_t kLongestLine = 1 << 16;

struct Mode {
  char letter;        ///< With a line feed, the command that selects it.
  int electrodes;     ///< 0 if it gives no frames.
  double frame_rate;  ///< Frames per second, of firmware 2.16.

  [[nodiscard]] constexpr std::size_t values() const { return static_cast<std::size_t>(electrodes) * (electrodes - 4); }
};

inline constexpr std::array<Mode, 3> kImagingModes{{{'c', 8, 35}, {'d', 16, 6}, {'e', 32, 1.3}}};

/// Its frames look like those of mode `d`.
inline constexpr char kTwoWireLetter = 'f';

/// The frames that pass for one frame set. A step of the frequency takes one for the command and one for its read-back.
constexpr int count_frames_per_set(std::size_t frequency_count) {
  return frequency_count > 1 ? 3 * static_cast<int>(frequency_count) : 1;
}

/// Null if no imaging mode has so many.
constexpr const Mode* mode_with_electrodes(int electrodes) {
  for (const Mode& mode : kImagingModes) {
    if (mode.electrodes == electrodes) return &mode;
  }
  return nullptr;
}

constexpr const Mode* mode_with_values(std::size_t values) {
  for (const Mode& mode : kImagingModes) {
    if (mode.values() == values) return &mode;
  }
  return nullptr;
}

/// Major, minor, patch.
using Version = std::array<int, 3>;

/// Older firmware measures between other electrodes than its table states.
inline constexpr Version kMinFirmware{2, 16, 0};

/// Such as 2.16.0, v2.16 or 2.16.0-dirty.
std::optional<Version> parse_version(std::string_view text);
std::string format_version(const Version& version);

/// The fault of older firmware and the remedy, to follow a subject such as "Older firmware".
std::string describe_firmware_fault();

/// Throws InputError, which begins with `subject`, if `firmware` is older than kMinFirmware.
void require_supported_firmware(const Version& firmware, std::string_view subject);

/// What the command `v`, a boot and a mode change print.
struct Status {
  Version firmware{};
  char mode = '?';
  int value_count = 0;
};

/// Finds it anywhere in the line: after a frame that a reboot has cut short, or after a log's own prefix.
std::optional<Status> parse_status(std::string_view line);

/// What the command `m` prints.
struct Excitation {
  int frequency_hz = 0;
  int amplitude_mv = 0;

  bool operator==(const Excitation&) const = default;
};

/// From a message that holds both `f=HZ` and `x=MV`, and is no refusal.
std::optional<Excitation> parse_excitation(std::string_view line);

inline bool is_message(std::string_view line) { return line.starts_with('#'); }

/// A transfer impedance as the board prints it, without its comma. Firmware before 2.10.1 pads it.
std::string format_value(double ohms, bool padded = false);

/// Whether a line is meant as a frame, whole or not.
bool is_frame(std::string_view line);

struct Frame {
  /// Transfer impedances in kilohms, so that they are of the size of voltages. An overflow, like a lack of current,
  /// gives 0.
  std::vector<std::complex<float>> values;
  std::string damage;  ///< Such as "has 32 values where 192 are expected"; empty if it is whole.
};

/// For a line that `is_frame`.
Frame parse_frame(std::string_view line, const Mode& mode);

/// Cuts a stream into lines. A frame begins a line, also where a line end was lost, but not within a message. Empty
/// lines are left out.
class Lines {
 public:
  void feed(std::string_view text);

  /// Valid until the next `feed`. Nothing until more is fed.
  std::optional<std::string_view> next();

  /// Where in the stream the last line from `next` began.
  [[nodiscard]] std::size_t offset() const { return erased_ + begun_; }

 private:
  std::string buffer_;
  std::size_t erased_ = 0;
  std::size_t begun_ = 0;
  std::size_t position_ = 0;
  std::size_t scanned_ = 0;  ///< No line ends between `position_` and this.
};

}  // namespace eit::spectra
