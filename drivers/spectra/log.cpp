#include "drivers/spectra/log.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "drivers/spectra/codec.h"
#include "protocol/types/opposite_table.h"
#include "protocol/util/text.h"
#include "protocol/util/text_file.h"

namespace eit::spectra {
namespace {

namespace fs = std::filesystem;

/// A log is read from the disk as needed, unless it is UTF-16.
constexpr std::size_t kLargestUtf16 = std::size_t{256} << 20;

/// Of any firmware's frame. A table's title may begin with the same word as a frame does.
constexpr std::size_t kMinValueCount = 28;

struct FrameEntry {
  std::size_t offset;
  std::size_t size;
  std::size_t value_count;
  int frequency_hz;  ///< As the board last reported it.
  bool is_two_wire;
};

struct LogIndex {
  std::vector<FrameEntry> frames;
  std::set<Version> firmware_versions;
  bool has_csv_header = false;
};

/// A row of the maker's CSV, a time and then the values, as the frame line that it was made from.
std::string convert_csv_row(std::string_view row) {
  std::string text(row);
  const std::size_t separator_index = text.find_first_of(";\t");
  const char separator = separator_index == std::string::npos ? ',' : text[separator_index];
  bool is_quoted = false;
  for (char& c : text) {
    is_quoted ^= c == '"';
    if (c == separator && !is_quoted) {
      c = ',';
    } else if (c == ',') {
      c = '.';
    }
  }
  std::erase(text, '"');
  return std::format("{}: {}", kFrameWord, text.substr(text.find(',') + 1));
}

bool is_csv_header(std::string_view line) {
  return lower_case(convert_csv_row(line)).starts_with(std::format("{}: v0,v1,", kFrameWord)) &&
         lower_case(std::string(line)).contains("t_s");
}

bool is_csv_row(std::string_view line) {
  const std::size_t first = line.find_first_not_of("\" ");
  return first != std::string_view::npos && line[first] >= '0' && line[first] <= '9';
}

std::size_t count_values(std::string_view frame_line) {
  const bool has_last_comma = frame_line[frame_line.find_last_not_of(" \t")] == ',';
  return std::ranges::count(frame_line, ',') + (has_last_comma ? 0 : 1);
}

LogIndex build_index(std::istream& text) {
  LogIndex index;
  std::vector<FrameEntry> csv_rows;
  int frequency_hz = kDefaultFrequencyHz;
  bool is_two_wire = false;
  Lines lines;
  std::string block(kLongestLine, '\0');
  while (text) {
    text.read(block.data(), std::ssize(block));
    lines.feed({block.data(), static_cast<std::size_t>(text.gcount())});
    if (!text) lines.feed("\n");
    while (const auto line = lines.next()) {
      if (const auto status = parse_status(*line)) {
        index.firmware_versions.insert(status->firmware);
        is_two_wire = status->mode == kTwoWireLetter;
      } else if (const auto excitation = parse_excitation(*line)) {
        frequency_hz = excitation->frequency_hz;
      } else if (is_frame(*line)) {
        index.frames.push_back({lines.offset(), line->size(), count_values(*line), frequency_hz, is_two_wire});
      } else if (!is_csv_row(*line)) {
        index.has_csv_header |= is_csv_header(*line);
      } else if (index.frames.empty() && (index.has_csv_header || !index.firmware_versions.empty())) {
        csv_rows.push_back(
            {lines.offset(), line->size(), count_values(convert_csv_row(*line)), frequency_hz, is_two_wire});
      }
    }
  }
  if (index.frames.empty()) index.frames = std::move(csv_rows);
  return index;
}

Version find_firmware(const LogIndex& index, const fs::path& file, const std::string& stated) {
  std::set<Version> versions = index.firmware_versions;
  if (versions.empty()) {
    if (stated.empty()) {
      throw InputError(
          std::format("{} is a Spectra log that does not state the firmware's version. If it was {} or later, state it "
                      "with --spectra-firmware VERSION. Older firmware {}",
                      file.string(), format_version(kMinFirmware), describe_firmware_fault()));
    }
    const auto version = parse_version(stated);
    if (!version) throw InputError(std::format("--spectra-firmware is \"{}\". Write it like 2.16.0.", stated));
    versions.insert(*version);
  }
  require_supported_firmware(*versions.begin(), "The Spectra that wrote " + file.string());
  if (versions.size() > 1) {
    throw InputError(
        std::format("{} holds frames of the firmware versions {}, which share no baseline. Split the file.",
                    file.string(), comma_list(versions, format_version)));
  }
  return *versions.begin();
}

const Mode& find_mode(const LogIndex& index, const fs::path& file, std::optional<int> electrodes) {
  std::map<std::size_t, std::size_t> frame_counts;
  for (const FrameEntry& frame : index.frames) ++frame_counts[frame.value_count];
  if (const Mode* requested = mode_with_electrodes(electrodes.value_or(0));
      requested != nullptr && frame_counts.contains(requested->values())) {
    return *requested;
  }
  const auto rank = [](const auto& entry) { return std::pair(mode_with_values(entry.first) != nullptr, entry.second); };
  const std::size_t values = frame_counts.empty() ? 0 : std::ranges::max_element(frame_counts, {}, rank)->first;
  if (const Mode* mode = mode_with_values(values)) return *mode;
  throw InputError(std::format(
      "{} is a Spectra log whose frames have {} values, where 32, 192 or 896 are expected. Record whole frames, with "
      "current firmware: early firmware sends 28 or 928, in another order.",
      file.string(), values));
}

int find_commonest_frequency_hz(const LogIndex& index) {
  std::map<int, std::size_t> frame_counts;
  for (const FrameEntry& frame : index.frames) ++frame_counts[frame.frequency_hz];
  return std::ranges::max_element(frame_counts, {}, [](const auto& entry) { return entry.second; })->first;
}

class Log final : public Input {
 public:
  Log(InputInfo info, fs::path file, std::unique_ptr<std::istream> text, std::vector<FrameEntry> frames,
      const Mode& mode)
      : Input(std::move(info)),
        file_(std::move(file)),
        text_(std::move(text)),
        frames_(std::move(frames)),
        mode_(mode) {}

 private:
  std::vector<std::complex<float>> load(std::size_t index) override {
    const FrameEntry& entry = frames_[index];
    std::string line(entry.size, '\0');
    text_->clear();
    text_->seekg(static_cast<std::streamoff>(entry.offset)).read(line.data(), std::ssize(line));
    Frame frame = parse_frame(is_frame(line) ? line : convert_csv_row(line), mode_);
    if (entry.is_two_wire) frame.damage = "was measured in the two-wire mode";
    if (entry.frequency_hz != layout().frequencies_hz[0]) {
      frame.damage = std::format("was measured at {} Hz, and most frames at {} Hz", entry.frequency_hz,
                                 layout().frequencies_hz[0]);
    }
    if (!frame.damage.empty()) throw InputError(std::format("{} {}.", name(index), frame.damage));
    return std::move(frame.values);
  }

  [[nodiscard]] std::string name(std::size_t index) const override {
    return std::format("{}, frame {}", file_.string(), index + 1);
  }

  fs::path file_;
  std::unique_ptr<std::istream> text_;
  std::vector<FrameEntry> frames_;
  Mode mode_;
};

}  // namespace

bool is_log(const fs::path& file) {
  // Far enough to get past some minutes in another mode.
  constexpr std::size_t kSniffedBytes = 1 << 20;
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return false;
  std::string head = read_bytes(file, kSniffedBytes);
  if (is_utf16(head)) std::erase(head, '\0');
  std::istringstream text(std::move(head));
  const LogIndex index = build_index(text);
  // The header alone could be that of any table of voltages, which has another number of columns.
  const bool needs_exact_count = index.has_csv_header && index.firmware_versions.empty();
  return std::ranges::any_of(index.frames, [&](const FrameEntry& frame) {
    return needs_exact_count ? mode_with_values(frame.value_count) != nullptr : frame.value_count >= kMinValueCount;
  });
}

std::unique_ptr<Input> open_log(const fs::path& file, const InputOptions& options) {
  std::unique_ptr<std::istream> text = std::make_unique<std::ifstream>(file, std::ios::binary);
  if (is_utf16(read_bytes(file, 2))) text = std::make_unique<std::istringstream>(read_text(file, kLargestUtf16));
  LogIndex index = build_index(*text);
  const Mode& mode = find_mode(index, file, options.electrodes);
  const std::string firmware = format_version(find_firmware(index, file, options.spectra_firmware));
  InputInfo info{
      .layout = {opposite_table(mode.electrodes), {static_cast<double>(find_commonest_frequency_hz(index))}, true},
      .size = index.frames.size(),
      .format = std::format("an OpenEIT Spectra log, of magnitudes from {} electrodes, by firmware {}", mode.electrodes,
                            firmware),
      .firmware = firmware};
  return std::make_unique<Log>(std::move(info), file, std::move(text), std::move(index.frames), mode);
}

}  // namespace eit::spectra
