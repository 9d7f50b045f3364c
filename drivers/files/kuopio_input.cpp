#include "drivers/files/kuopio_input.h"

#include <algorithm>
#include <format>
#include <utility>

#include "drivers/files/measurement_pattern.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

std::string find_first_array(const ArrayFile& file, std::initializer_list<const char*> variables) {
  const auto* found = std::ranges::find_if(variables, [&](const char* variable) { return file.has_array(variable); });
  return found == variables.end() ? *variables.begin() : *found;
}

std::string find_currents_array(const ArrayFile& file) {
  return find_first_array(file, {"CurrentPattern", "Inj", "Injref"});
}

/// One for each column of a pattern matrix.
std::vector<ElectrodePair> read_pairs(ArrayFile& file, const std::string& variable, std::optional<int> electrodes,
                                      bool allows_ground) {
  const Matrix weights = file.read_table(variable);
  if (electrodes && std::cmp_not_equal(weights.rows, *electrodes)) {
    throw InputError(std::format("{}: {} is for {} electrodes, but sensor.electrodes is {}. Correct the settings.",
                                 file.get_name(), variable, weights.rows, *electrodes));
  }
  std::vector<ElectrodePair> pairs;
  for (std::size_t column = 0; column < weights.columns; ++column) {
    const auto pair = find_electrode_pair(weights.copy_real_column(column));
    if (!pair || (!allows_ground && pair->weight != 0 && pair->minus == kGround)) {
      throw InputError(
          std::format("{}: column {} of {} is not one pair of electrodes with equal and opposite values. Trigonometric "
                      "and other multi-electrode patterns are not supported; convert them to pairs.",
                      file.get_name(), column + 1, variable));
    }
    pairs.push_back(*pair);
  }
  return pairs;
}

}  // namespace

bool is_kuopio(const ArrayFile& file) { return file.has_array(find_currents_array(file)); }

std::unique_ptr<Input> open_kuopio(ArrayFile& file, const InputOptions& options) {
  if (options.describes_table() || options.frequencies_hz.size() > 1) {
    throw InputError(
        std::format("{} states its own pattern, at one frequency. Leave out the options for tables.", file.get_name()));
  }
  const auto drives = read_pairs(file, find_currents_array(file), options.electrodes, false);
  const auto pairs = read_pairs(file, find_first_array(file, {"MeasPattern", "Mpat"}), options.electrodes, true);
  const std::string variable = options.variable.empty() ? find_first_array(file, {"Uel", "Uelref"}) : options.variable;
  Matrix volts = file.read_table(variable);

  const std::size_t count = drives.size() * pairs.size();
  const bool is_one_frame = volts.real.size() == count && (volts.rows == pairs.size() || volts.rows == 1);
  if (count > kMaxMeasurementCount || (!is_one_frame && volts.rows != count)) {
    throw InputError(std::format(
        "{}: {} is {} x {}, but the patterns have {} measurements under each of {} drives. "
        "Expected a column for each drive, or for each frame, and at most {} values a frame.",
        file.get_name(), variable, volts.rows, volts.columns, pairs.size(), drives.size(), kMaxMeasurementCount));
  }

  const double frequency_hz = options.frequencies_hz.empty() ? 1 : options.frequencies_hz.front();
  MeasurementPattern pattern;
  for (const ElectrodePair& drive : drives) {
    for (const ElectrodePair& pair : pairs) {
      const float weight = drive.weight * pair.weight;
      pattern.push_back({{drive.plus, drive.minus, pair.plus, pair.minus}, frequency_hz, weight != 0 ? 1 / weight : 0});
    }
  }
  InputInfo info{.size = volts.real.size() / count,
                 .format = file.has_array("Mpat") ? "KTC layout" : "KIT4 layout",
                 .allows_missing = true};
  // The values run down the columns: measurement, then drive, then frame.
  auto load_frame = [volts = std::move(volts), count](std::size_t frame_index) {
    std::vector<std::complex<float>> values;
    values.reserve(count);
    for (std::size_t index = frame_index * count; values.size() < count; ++index) {
      values.push_back(volts.at(index % volts.rows, index / volts.rows));
    }
    return values;
  };
  return make_pattern_input(std::move(info), file.get_name(), pattern, std::move(load_frame));
}

}  // namespace eit
