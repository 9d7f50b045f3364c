#include "drivers/files/sciospec_text.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <set>

#include "drivers/files/frequency_selection.h"
#include "drivers/files/measurement_pattern.h"
#include "drivers/files/text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

constexpr std::size_t kMaxDrives = 256;
constexpr int kChannelsPerGroup = 16;
constexpr int kVersion1Rows = 9;
constexpr std::string_view kColumnsKey = "measurementchannelsindependentfrominjectionpattern";

bool is_within(double value, double low, double high) { return value >= low && value <= high; }
bool is_whole(double value, int low, int high) { return is_within(value, low, high) && value == std::floor(value); }

/// Reads the numbers of a row, which `separators` and blanks part. Returns the rest, from the first thing that is
/// not one.
std::string_view read_numbers(std::string_view row, std::vector<double>& numbers, char separator = ' ') {
  const auto at_gap = [&] { return !row.empty() && (is_blank(row.front()) || row.front() == separator); };
  numbers.clear();
  while (true) {
    while (at_gap()) row.remove_prefix(1);
    const std::string_view rest = row;
    const auto number = take_number(row);
    if (!number || !(row.empty() || at_gap())) return rest;
    numbers.push_back(*number);
  }
}

/// A comma list of channels, counted from 0; empty if `row` is anything else.
std::vector<int> read_channels(std::string_view row) {
  std::vector<double> numbers;
  if (!read_numbers(row, numbers, ',').empty()) return {};
  std::vector<int> channels;
  for (const double number : numbers) {
    if (!is_whole(number, 1, kMaxChannelCount)) return {};
    channels.push_back(static_cast<int>(number) - 1);
  }
  return channels;
}

/// A `Key: value` row's key, in lower case, and its value.
std::pair<std::string, std::string_view> split_key(std::string_view row) {
  const std::size_t colon = row.find(':');
  if (colon == std::string_view::npos) return {};
  return {lower_case(std::string(trim(row.substr(0, colon)))), row.substr(colon + 1)};
}

class FrameParser {
 public:
  FrameParser(std::string_view text, std::string_view name) : lines_(text), name_(name) {}

  SciospecFrame parse(const SciospecPattern& setup) {
    frame_.pattern = setup;
    frame_.pattern.drives.clear();
    read_header();
    read_body();
    return std::move(frame_);
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError(std::format("{}, line {}: {}", name_, lines_.number(), problem));
  }

  [[noreturn]] void fail_cut_short(std::string_view where) const {
    throw InputError(std::format("{} is cut short {}. Copy it again from the instrument's computer.", name_, where));
  }

  std::string_view header_row() {
    const auto row = lines_.next();
    if (!row) fail_cut_short("in its header");
    --header_rows_left_;
    return trim(*row);
  }

  double header_number(std::string_view what, double low, double high, bool whole = false) {
    const std::string_view row = header_row();
    if (!read_numbers(row, numbers_).empty() || numbers_.size() != 1 || !is_within(numbers_[0], low, high) ||
        (whole && numbers_[0] != std::floor(numbers_[0]))) {
      fail(std::format("expected {} ({:g} to {:g}), but found {}. Use the file as the instrument saved it.", what, low,
                       high, excerpt(row)));
    }
    return numbers_[0];
  }

  int header_integer(std::string_view what, int low, int high) {
    return static_cast<int>(header_number(what, low, high, true));
  }

  void read_header() {
    const std::string_view first = lines_.next_filled().value_or("");
    if (!read_numbers(first, numbers_).empty() || numbers_.size() != 1 || !is_whole(numbers_[0], kVersion1Rows, 999)) {
      throw InputError(
          std::format("{} is not a Sciospec .eit frame: that begins with its number of header rows, such as 18, and "
                      "this {}. Give the files that the instrument's software saved.",
                      name_, first.empty() ? "is empty" : "begins " + excerpt(first)));
    }
    const int rows = static_cast<int>(numbers_[0]);
    header_rows_left_ = rows - 1;
    if (rows > kVersion1Rows) header_row();  // version
    header_row();                            // name
    header_row();                            // time
    read_frequencies();
    frame_.current_a = header_number("the current in A", 0, 1);
    frame_.frame_rate = header_number("the frame rate", 0, 1e6);

    // Phase correction, gain and ADC range do not change what the values mean.
    for (int skipped = 0; skipped < 3 && header_rows_left_ > 0; ++skipped) header_row();
    if (header_rows_left_ > 0) frame_.pattern.measure_mode = header_integer("the measure mode", 1, 4);
    if (header_rows_left_ > 0) frame_.pattern.boundary = header_integer("the boundary", 0, 2);
    while (header_rows_left_ > 0) {
      const auto [key, value] = split_key(header_row());
      if (key != kColumnsKey) continue;
      frame_.pattern.channels = read_channels(value);
      const std::set<int> distinct(frame_.pattern.channels.begin(), frame_.pattern.channels.end());
      if (distinct.size() != frame_.pattern.channels.size() || (distinct.empty() && !value.empty())) {
        fail(std::format("expected a list of distinct channels, but found {}.", excerpt(value)));
      }
    }
  }

  void read_frequencies() {
    const double first_hz = header_number("the first frequency", 1e-3, 1e9);
    const double last_hz = header_number("the last frequency", 1e-3, 1e9);
    const bool logarithmic = header_integer("the frequency scale", 0, 1) == 1;
    const int count = header_integer("the number of frequencies", 1, kMaxFileFrequencies);
    if (count > 1 && first_hz == last_hz) fail("there are several frequencies, yet the first equals the last.");
    frame_.pattern.frequencies_hz = compute_sweep(first_hz, last_hz, count, logarithmic);
  }

  void read_body() {
    SciospecPattern& pattern = frame_.pattern;
    std::vector<std::vector<std::complex<float>>> by_frequency(pattern.frequencies_hz.size());
    while (const auto row = lines_.next_filled()) {
      if (!read_numbers(*row, numbers_).empty() || numbers_.size() != 2 ||
          !is_whole(numbers_[0], 1, kMaxChannelCount) || !is_whole(numbers_[1], 1, kMaxChannelCount) ||
          numbers_[0] == numbers_[1]) {
        fail(std::format("expected two driven electrodes, but found {}. A row is missing or damaged.", excerpt(*row)));
      }
      if (pattern.drives.size() == kMaxDrives) fail(std::format("there are more than {} drive pairs.", kMaxDrives));
      pattern.drives.emplace_back(static_cast<int>(numbers_[0]) - 1, static_cast<int>(numbers_[1]) - 1);
      for (auto& volts : by_frequency) read_voltages(volts);
    }
    if (pattern.drives.empty()) fail_cut_short("after its header");
    const std::vector<std::size_t> columns = pattern.columns_used();
    frame_.volts.reserve(by_frequency.size() * by_frequency.front().size());
    for (const auto& volts : by_frequency) {
      for (std::size_t row = 0; row < volts.size(); row += pattern.channels.size()) {
        for (const std::size_t column : columns) frame_.volts.push_back(volts[row + column]);
      }
    }
  }

  void read_voltages(std::vector<std::complex<float>>& volts) {
    const auto row = lines_.next_filled();
    if (!row) fail_cut_short(std::format("after line {}", lines_.number()));
    if (const auto rest = read_numbers(*row, numbers_); !rest.empty()) {
      fail(
          std::format("expected a voltage with a decimal point, but found {}. Use the file as the instrument saved it.",
                      excerpt(rest)));
    }
    std::vector<int>& channels = frame_.pattern.channels;
    if (channels.empty()) {  // The oldest files list no channels.
      channels.resize(std::clamp<std::size_t>(numbers_.size() / 2, 2, kMaxChannelCount));
      std::ranges::iota(channels, 0);
    }
    if (numbers_.size() != 2 * channels.size()) {
      fail(std::format("expected {} numbers, two for each channel, but found {}. The file is cut short or damaged.",
                       2 * channels.size(), numbers_.size()));
    }
    for (std::size_t i = 0; i < numbers_.size(); i += 2) volts.emplace_back(numbers_[i], numbers_[i + 1]);
  }

  Lines lines_;
  std::string_view name_;
  int header_rows_left_ = 0;
  std::vector<double> numbers_;  ///< Of the latest row.
  SciospecFrame frame_;
};

}  // namespace

std::vector<double> compute_sweep(double first_hz, double last_hz, int count, bool logarithmic) {
  std::vector<double> frequencies(count);
  for (int i = 0; i < count; ++i) {
    const double share = count > 1 ? 1.0 * i / (count - 1) : 0;
    const double hz =
        logarithmic ? first_hz * std::pow(last_hz / first_hz, share) : first_hz + (last_hz - first_hz) * share;
    frequencies[i] = std::round(hz * 1e6) / 1e6;  // So that 20 kHz is not 19999.999999999996.
  }
  return frequencies;
}

int SciospecPattern::partner(int channel) const {
  if (measure_mode == 1) return kGround;
  const int groups = boundary == 2 ? std::ranges::max(channels) / kChannelsPerGroup + 1 : 1;
  const int ring = groups * kChannelsPerGroup;
  const int skip = 2 * (measure_mode - 2);
  return channel / ring * ring + (channel + skip + 1) % ring;
}

std::vector<std::size_t> SciospecPattern::columns_used() const {
  int last_driven = 0;
  for (const auto& [source, sink] : drives) last_driven = std::max({last_driven, source, sink});
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (measure_mode == 1 || std::max(channels[i], partner(channels[i])) <= last_driven) columns.push_back(i);
  }
  return columns;
}

Layout SciospecPattern::layout() const {
  const std::vector<std::size_t> columns = columns_used();
  Layout layout{.frequencies_hz = frequencies_hz};
  for (const auto& [source, sink] : drives) {
    for (const std::size_t i : columns) layout.table.push_back({source, sink, channels[i], partner(channels[i])});
  }
  return layout;
}

SciospecFrame parse_sciospec_frame(std::string_view text, const std::string& name, const SciospecPattern& setup) {
  return FrameParser(text, name).parse(setup);
}

SciospecPattern parse_sciospec_setup(std::string_view text) {
  SciospecPattern setup;
  Lines lines(text);
  std::string latest_key;
  while (const auto row = lines.next_filled()) {
    const auto [key, value] = split_key(*row);
    const std::vector<int> numbers = read_channels(key.empty() ? *row : value);
    if (!key.empty()) latest_key = key;
    if (numbers.empty()) continue;
    if (key == kColumnsKey) setup.channels = numbers;
    if (key == "measuremode" && numbers[0] < 4) setup.measure_mode = numbers[0] + 1;
    if (key == "boundary") setup.boundary = numbers[0] + 1;
    if (key.empty() && latest_key == "currentexcitationpattern" && numbers.size() >= 2) {
      setup.drives.emplace_back(numbers[0], numbers[1]);
    }
  }
  return setup;
}

}  // namespace eit
