#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/recording/contents.h"
#include "protocol/types/frame_set.h"

namespace eit {

/// What a table of bare numbers may be unable to tell. What is unset is worked out from the values, or asked for.
struct InputOptions {
  enum class Kind { kVoltages, kRelative, kPotentials };
  enum class Order { kFixed, kRotated };  ///< Each drive's measurements start at electrode 1, or at the drive.
  enum class Axis { kRows, kColumns };

  std::optional<int> electrodes;  ///< The sensor's. A table is taken to have 16 if unset.
  std::optional<Kind> kind;
  std::optional<Order> order;
  std::optional<int> drive_skip;
  std::optional<int> measure_skip;
  std::optional<Axis> frames_in;
  std::vector<double> frequencies_hz;          ///< Of each run of consecutive vectors.
  std::string variable;                        ///< In a MATLAB, .npz or Sciospec HDF5 file.
  std::string variable_option = "--variable";  ///< What the user calls that choice.
  std::string spectra_firmware;                ///< The version, for a Spectra log that states none.
  bool repairs_recordings = true;              ///< Otherwise one that a crash interrupted is read through its journal.
  std::filesystem::path pattern_file;          ///< A table of each measurement's electrodes; empty for none.
  std::string pattern_variable;                ///< In `pattern_file`.
  /// "A:B" or "A:B:STEP" for positions as in a Python slice, "HZ,HZ,..." for the nearest within 1%, or empty for all.
  std::string frequency_selection;

  /// True if an option is set that applies only to a table without a stated pattern.
  [[nodiscard]] bool describes_table() const {
    return kind || order || drive_skip || measure_skip || frames_in || !pattern_file.empty();
  }
};

/// What a file of frames says about itself.
struct InputInfo {
  Layout layout;
  std::size_t size = 0;              ///< Frame sets, unusable ones included; at least 1.
  std::optional<double> frame_rate;  ///< Frame sets per second.
  std::optional<double> current_a;
  bool relative = false;
  std::string format;
  std::optional<Sensor> sensor;
  std::string firmware;  ///< As InstrumentState::firmware.
  std::vector<std::string> warnings;
  bool allows_missing = false;  ///< A NaN is a missing measurement, and not damage.
};

/// Recorded frame sets, in any of the formats that `open_input` recognises. One thread at a time may call.
class Input {
 public:
  virtual ~Input() = default;

  [[nodiscard]] const Layout& layout() const { return info_.layout; }
  [[nodiscard]] std::size_t size() const { return info_.size; }
  [[nodiscard]] std::optional<double> frame_rate() const { return info_.frame_rate; }

  /// Frame sets and baselines that were measured with another current are scaled to this one.
  [[nodiscard]] std::optional<double> current_a() const { return info_.current_a; }

  /// Changes `current_a`. No effect if either current is unknown.
  void scale_to_current(std::optional<double> current_a) {
    if (info_.current_a && current_a) info_.current_a = current_a;
  }

  [[nodiscard]] const std::string& get_firmware() const { return info_.firmware; }

  /// Sentences about what the input lacks, for the user.
  [[nodiscard]] const std::vector<std::string>& get_warnings() const { return info_.warnings; }

  /// These three are known only to the daemon's recordings. The last two throw InputError if the file is damaged.
  [[nodiscard]] const std::optional<Sensor>& sensor() const { return info_.sensor; }
  virtual std::optional<Moment> moment(std::size_t /*index*/) { return std::nullopt; }
  virtual std::vector<StoredBaseline> baselines() { return {}; }  ///< By first frame.

  /// True if the values are not volts but relative changes, (V - V_ref) / V_ref.
  [[nodiscard]] bool relative() const { return info_.relative; }

  /// True if a NaN in a frame set stands for a measurement that is missing.
  [[nodiscard]] bool allows_missing() const { return info_.allows_missing; }

  /// From now on gives frame sets in `layout`, with NaN for its rows that the file lacks. False, and no change, unless
  /// values may be missing, the frequencies are the same, and one table is a subset of the other.
  bool adopt_layout(const Layout& layout);

  /// How the file was understood, in words.
  [[nodiscard]] const std::string& format() const { return info_.format; }

  /// Frame set `index`, from 0, in any order. A damaged one (an absurd value, a NaN that is not allowed, another
  /// layout than the rest) does not throw: it comes back full of NaN, and `problem` is told why.
  FrameSet read(std::size_t index, std::string* problem = nullptr);

 protected:
  explicit Input(InputInfo info) : info_(std::move(info)) {}

  /// Scales `volts`, which were measured with `measured_a`, to `current_a`. No effect if `measured_a` is 0.
  void normalize_current(std::vector<std::complex<float>>& volts, double measured_a) const;

 private:
  friend class FrequencySubsetInput;

  /// The values of a frame set, laid out as the file has them. Throws InputError if it is damaged.
  virtual std::vector<std::complex<float>> load(std::size_t index) = 0;

  std::vector<std::complex<float>> load_in_layout(std::size_t index);

  /// Where a frame set is, for messages.
  [[nodiscard]] virtual std::string name(std::size_t index) const = 0;

  InputInfo info_;
  /// After adopt_layout(): by row of `layout()`, the file's row if it has one.
  std::vector<std::optional<std::size_t>> file_rows_;
};

/// Opens a file or a folder of frames, and recognises its format. Throws InputError if no frame set can be read.
std::unique_ptr<Input> open_input(const std::filesystem::path& path, const InputOptions& options = {});

struct InputPair {
  std::unique_ptr<Input> frames;
  std::unique_ptr<Input> reference;
};

/// As open_input() for each. Two tables tell their order together, and the reference adopts the frames' layout if it
/// can.
InputPair open_input_pair(const std::filesystem::path& path, const InputOptions& options,
                          const std::filesystem::path& reference_path, const InputOptions& reference_options);

}  // namespace eit
