#include "drivers/files/sciospec_hdf5.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <highfive/H5File.hpp>
#include <highfive/H5Utility.hpp>

#include "drivers/files/frequency_selection.h"
#include "drivers/files/measurement_pattern.h"
#include "drivers/files/sciospec_text.h"
#include "drivers/files/text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

/// 128 frequencies, each with 64 drives and 64 channels.
constexpr std::size_t kMaxProtocolLength = 1 << 19;

[[noreturn]] void fail_hdf5(const std::filesystem::path& file, const HighFive::Exception& error) {
  const std::string_view cause = error.what();
  throw InputError(std::format("{} is an HDF5 file that is incomplete, damaged or in use: {}. Copy it again.",
                               file.string(), cause.substr(0, cause.find('\n'))));
}

std::vector<std::string> list_data_groups(const HighFive::File& file) {
  if (!file.exist("data") || file.getObjectType("data") != HighFive::ObjectType::Group) return {};
  std::vector<std::string> names = file.getGroup("data").listObjectNames();
  std::erase_if(names, [&](const std::string& name) { return !file.exist(std::format("data/{}/protocol", name)); });
  return names;
}

class SciospecHdf5Reader {
 public:
  SciospecHdf5Reader(const std::filesystem::path& path, const InputOptions& options)
      : path_(path), file_(path.string(), HighFive::File::ReadOnly), group_(select_group(options)) {}

  std::unique_ptr<Input> open() {
    std::vector<HighFive::DataSet> parts{group_.getDataSet("Meas.V.Real")};
    if (group_.exist("Meas.V.Imag")) parts.push_back(group_.getDataSet("Meas.V.Imag"));
    const std::vector<std::size_t> shape = parts.front().getDimensions();
    if (shape.size() != 2 || shape != parts.back().getDimensions() || shape[0] == 0 || shape[1] == 0 ||
        shape[1] > kMaxProtocolLength) {
      fail(std::format("Meas.V.Real and Meas.V.Imag must have one shape: at least 1 frame by 1 to {} measurements",
                       kMaxProtocolLength));
    }
    length_ = shape[1];
    InputInfo info{.size = shape[0], .format = "Sciospec HDF5"};
    if (const double frame_rate = read_setting("framerate(FPS)"); frame_rate > 0) info.frame_rate = frame_rate;
    const MeasurementPattern pattern = read_pattern(info.current_a);

    auto load_frame = [parts, path = path_, length = length_](std::size_t frame_index) {
      const HighFive::SilenceHDF5 silence;
      std::vector<float> real(length), imaginary(length);
      try {
        parts.front().select({frame_index, 0}, {1, length}).read_raw(real.data());
        if (parts.size() > 1) parts.back().select({frame_index, 0}, {1, length}).read_raw(imaginary.data());
      } catch (const HighFive::Exception& error) {
        fail_hdf5(path, error);
      }
      std::vector<std::complex<float>> values(length);
      for (std::size_t index = 0; index < length; ++index) values[index] = {real[index], imaginary[index]};
      return values;
    };
    return make_pattern_input(std::move(info), path_.string(), pattern, std::move(load_frame));
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError(std::format("{} is a Sciospec HDF5 export, but {}.", path_.string(), problem));
  }

  [[nodiscard]] HighFive::Group select_group(const InputOptions& options) const {
    const std::vector<std::string> names = list_data_groups(file_);
    const std::string name = options.variable.empty() && names.size() == 1 ? names.front() : options.variable;
    if (!std::ranges::contains(names, name)) {
      fail(std::format("/data holds {}. Choose one with {}", comma_list(names, excerpt), options.variable_option));
    }
    return file_.getGroup("data/" + name);
  }

  /// 0 if it is absent.
  [[nodiscard]] double read_setting(const std::string& name) const {
    const std::string path = "instrument/setup/" + name;
    double value = 0;
    if (file_.exist(path) && file_.getDataSet(path).getElementCount() == 1) file_.getDataSet(path).read_raw(&value);
    return value;
  }

  [[nodiscard]] std::vector<double> read_protocol_array(const std::string& name) const {
    const std::string path = "protocol/" + name;
    if (!group_.exist(path) || group_.getDataSet(path).getElementCount() != length_) {
      fail(std::format("it lacks {} with a value for each of its {} measurements", path, length_));
    }
    std::vector<double> values(length_);
    group_.getDataSet(path).read_raw(values.data());
    return values;
  }

  /// From the datasets PREFIX.01(UNIT), PREFIX.02(UNIT) ..., one for each electrode.
  [[nodiscard]] std::vector<ElectrodePair> read_pairs(std::string_view prefix, std::string_view unit) const {
    std::vector<std::vector<float>> weights(length_);
    for (int channel = 1; channel <= kMaxChannelCount; ++channel) {
      const std::string name = std::format("{}.{:02}({})", prefix, channel, unit);
      if (channel > 1 && !group_.exist("protocol/" + name)) break;
      const std::vector<double> values = read_protocol_array(name);
      for (std::size_t index = 0; index < length_; ++index) weights[index].push_back(static_cast<float>(values[index]));
    }
    std::vector<ElectrodePair> pairs;
    for (const std::vector<float>& row : weights) {
      const auto pair = find_electrode_pair(row);
      if (!pair)
        fail(std::format("{} uses more than a pair of electrodes in measurement {}", prefix, pairs.size() + 1));
      pairs.push_back(*pair);
    }
    return pairs;
  }

  /// The protocol has the synthesiser's frequencies, such as 9999.96 Hz, and .eit files have the requested ones. These
  /// are the latter, so that either format can be the other's reference.
  [[nodiscard]] std::vector<double> read_frequencies() const {
    std::vector<double> frequencies_hz = read_protocol_array("Stim.I.freq(Hz)");
    const double count = read_setting("fsteps");
    const std::vector<double> nominal_hz = compute_sweep(
        read_setting("fmin(Hz)"), read_setting("fmax(Hz)"),
        count >= 1 && count <= kMaxFileFrequencies ? static_cast<int>(count) : 0, read_setting("fscale") == 1);
    for (double& frequency_hz : frequencies_hz) {
      if (!std::isfinite(frequency_hz) || frequency_hz <= 0)
        fail(std::format("it has a frequency of {}", frequency_hz));
      if (const auto index = find_frequency(nominal_hz, frequency_hz)) frequency_hz = nominal_hz[*index];
    }
    return frequencies_hz;
  }

  /// Scales all values to the first drive's current, and returns that in `current_a`.
  MeasurementPattern read_pattern(std::optional<double>& current_a) const {
    const std::vector<ElectrodePair> drives = read_pairs("Stim.I", "A");
    const std::vector<ElectrodePair> pairs = read_pairs("Meas.V", "V");
    const std::vector<double> frequencies_hz = read_frequencies();
    int last_driven = 0;
    for (const ElectrodePair& drive : drives) last_driven = std::max({last_driven, drive.plus, drive.minus});
    MeasurementPattern pattern;
    for (std::size_t index = 0; index < length_; ++index) {
      const ElectrodePair& drive = drives[index];
      const ElectrodePair& pair = pairs[index];
      const bool is_connected = pair.minus == kGround || std::max(pair.plus, pair.minus) <= last_driven;
      const bool is_used = drive.minus != kGround && pair.weight != 0 && is_connected;
      if (is_used && !current_a) current_a = drive.weight;
      pattern.push_back({{drive.plus, drive.minus, pair.plus, pair.minus},
                         frequencies_hz[index],
                         is_used ? static_cast<float>(*current_a) / (drive.weight * pair.weight) : 0});
    }
    return pattern;
  }

  std::filesystem::path path_;
  HighFive::File file_;
  HighFive::Group group_;
  std::size_t length_ = 0;  ///< Values in a frame.
};

}  // namespace

bool is_sciospec_hdf5(const std::filesystem::path& file) try {
  const HighFive::SilenceHDF5 silence;
  return !list_data_groups(HighFive::File(file.string(), HighFive::File::ReadOnly)).empty();
} catch (const HighFive::Exception&) {
  return false;
}

std::unique_ptr<Input> open_sciospec_hdf5(const std::filesystem::path& file, const InputOptions& options) try {
  const HighFive::SilenceHDF5 silence;
  return SciospecHdf5Reader(file, options).open();
} catch (const HighFive::Exception& error) {
  fail_hdf5(file, error);
}

}  // namespace eit
