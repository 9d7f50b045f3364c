#include "drivers/spectra/codec.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <ranges>
#include <utility>

#include "protocol/util/error.h"

namespace eit::spectra {
namespace {

constexpr std::size_t kValueWidth = 13;

/// A ratio this large means that next to no current flowed.
constexpr double kOpenCircuitValue = 1e7;

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::vector<std::string_view> fields_of(std::string_view line) {
  line.remove_prefix(std::min(line.size(), line.find(':') + 1));
  if (line.starts_with(' ')) line.remove_prefix(1);
  std::vector<std::string_view> fields;
  for (const auto field : std::views::split(line, ',')) fields.emplace_back(field.begin(), field.end());
  if (!fields.empty() && trimmed(fields.back()).empty()) fields.pop_back();
  return fields;
}

/// What follows `key`, such as "fw=", up to the end of the message. Empty unless a word begins with the key.
std::string_view find_field(std::string_view message, std::string_view key) {
  for (std::size_t index = 0; (index = message.find(key, index + 1)) != std::string_view::npos;) {
    if (std::string_view("# ,\t").contains(message[index - 1])) return message.substr(index + key.size());
  }
  return {};
}

/// 0 if there is none.
int parse_integer_field(std::string_view message, std::string_view key) {
  const std::string_view text = find_field(message, key);
  int value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

bool has_four_decimals(std::string_view field) {
  field = trimmed(field);
  return field.size() > 5 && field[field.size() - 5] == '.';
}

}  // namespace

std::optional<Version> parse_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  Version version{};
  for (std::size_t index = 0; index < version.size(); ++index) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), version[index]);
    if (error != std::errc{}) return std::nullopt;
    text.remove_prefix(end - text.begin());
    if (!text.starts_with('.')) return index > 0 ? std::optional(version) : std::nullopt;
    text.remove_prefix(1);
  }
  return version;
}

std::string format_version(const Version& version) {
  return std::format("{}.{}.{}", version[0], version[1], version[2]);
}

std::string describe_firmware_fault() {
  return std::format(
      "measures between the wrong electrodes, and gives plausible but wrong images. Update the firmware to {} or "
      "later, "
      "and measure again with a new baseline.",
      format_version(kMinFirmware));
}

void require_supported_firmware(const Version& firmware, std::string_view subject) {
  if (firmware >= kMinFirmware) return;
  throw InputError(
      std::format("{} has firmware {}, which {}", subject, format_version(firmware), describe_firmware_fault()));
}

std::optional<Status> parse_status(std::string_view line) {
  line.remove_prefix(std::min(line.size(), line.find("#OpenEIT ")));
  const std::optional<Version> firmware = parse_version(find_field(line, "fw="));
  const std::string_view mode = find_field(line, "mode=");
  if (!firmware) return std::nullopt;
  return Status{*firmware, mode.empty() ? Status{}.mode : mode.front(), parse_integer_field(line, "n=")};
}

std::optional<Excitation> parse_excitation(std::string_view line) {
  line.remove_prefix(std::min(line.size(), line.find('#')));
  const Excitation excitation{parse_integer_field(line, "f="), parse_integer_field(line, "x=")};
  if (line.starts_with(kRefusal) || excitation.frequency_hz <= 0 || excitation.amplitude_mv <= 0) return std::nullopt;
  return excitation;
}

std::string format_value(double ohms, bool padded) {
  const double value = kPrintedUnitsPerOhm * ohms;
  return std::format("{:{}.4f}", value < kOverflowValue ? std::round(16 * value) / 16 : kOverflowValue,
                     padded ? kValueWidth : 1);
}

bool is_frame(std::string_view line) {
  // The lines of a spectrum begin alike, and have a semicolon in place of commas.
  return line.starts_with(kFrameWord) && trimmed(line.substr(kFrameWord.size())).starts_with(':') &&
         (line.contains(',') || !line.contains(';'));
}

Frame parse_frame(std::string_view line, const Mode& mode) {
  if (line.contains(kFailure)) return {.damage = std::format("holds \"{}\"", kFailure)};
  const std::vector<std::string_view> fields = fields_of(line);
  // Where values are padded as the unit pads them, their widths show a lost or a doubled digit.
  const auto padded = [](std::string_view field) { return field.size() == kValueWidth && field[0] == ' '; };
  const bool fixed_width = 2 * std::ranges::count_if(fields, padded) > std::ssize(fields);
  // Unpadded ones show it only in their decimals. A program that has reformatted them may have dropped zeros.
  const bool fixed_decimals = 10 * std::ranges::count_if(fields, has_four_decimals) >= 9 * std::ssize(fields);

  Frame frame;
  for (const std::string_view field : fields) {
    const std::string_view number = trimmed(field);
    double value = 0;
    const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
    const bool open = std::abs(value) >= kOpenCircuitValue;
    if (error != std::errc{} || end != number.end() || !std::isfinite(value) ||
        (fixed_decimals && !has_four_decimals(number) && number != "0") ||
        (fixed_width && field.size() != kValueWidth && number != "0" && !(open && field == number))) {
      return {.damage = std::format("has a garbled value, number {}", frame.values.size() + 1)};
    }
    frame.values.emplace_back(open ? 0 : static_cast<float>(std::abs(value) / kPrintedUnitsPerOhm / 1000));
  }
  if (fields.size() != mode.values()) {
    frame.damage = std::format("has {} values where {} are expected", fields.size(), mode.values());
  }
  return frame;
}

void Lines::feed(std::string_view text) {
  buffer_.erase(0, position_);
  erased_ += position_;
  scanned_ -= std::exchange(position_, 0);
  buffer_ += text;
}

std::optional<std::string_view> Lines::next() {
  const std::string_view text = buffer_;
  while (scanned_ < text.size()) {
    std::size_t end = scanned_++;
    const char last = text[end];
    if (last == kFrameWord.back() && !is_message(text.substr(position_)) &&
        text.substr(position_, scanned_ - position_).ends_with(kFrameWord)) {
      end = scanned_ - kFrameWord.size();
    } else if (last != '\n' && last != '\r' && end - position_ < kLongestLine) {
      continue;
    }
    begun_ = std::exchange(position_, last == '\n' || last == '\r' ? scanned_ : end);
    if (end > begun_) return text.substr(begun_, end - begun_);
  }
  return std::nullopt;
}

}  // namespace eit::spectra
