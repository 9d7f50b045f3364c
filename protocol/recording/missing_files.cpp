#include "protocol/recording/missing_files.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>

#include "protocol/util/duration_text.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

/// Damaged frame sets have numbers but are not recorded, so a few may be absent between two files.
constexpr std::uint64_t kMinFrameJump = 10;

/// The daemon names its files NUMBER-TIMEZ.h5, from 1.
std::optional<unsigned> parse_file_number(const fs::path& file) {
  const std::string name = file.filename();
  unsigned number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error != std::errc{} || *end != '-' || !name.ends_with("Z.h5")) return std::nullopt;
  return number;
}

wire::Event make_missing_file_event(const std::string& text, const Moment& moment) {
  return {"missing-file", text, moment.time_ns, moment.elapsed_s};
}

}  // namespace

std::vector<wire::Event> find_missing_files(const fs::path& path, RecordingReader& reader) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {};
  const std::vector<wire::Event> events = reader.events();
  std::vector<unsigned> numbers;
  for (const RecordingReader::Part& part : reader.parts()) numbers.push_back(parse_file_number(part.file).value_or(0));
  std::ranges::sort(numbers);

  std::vector<wire::Event> missing;
  std::optional<Moment> last;
  const Moment beginning{.time_ns = reader.description().experiment.started_ns};
  std::size_t frame_index = 0;
  for (const RecordingReader::Part& part : reader.parts()) {
    const std::optional<Moment> first =
        part.frames > 0 ? std::optional(reader.frame_moment(frame_index)) : std::nullopt;
    const std::string span =
        first ? std::format(": there are no frame sets from {} to {} into the experiment",
                            duration_text(last.value_or(beginning).elapsed_s), duration_text(first->elapsed_s))
              : "";
    const unsigned number = parse_file_number(part.file).value_or(0);
    const auto position = std::ranges::lower_bound(numbers, number);
    const unsigned expected = position == numbers.begin() ? 1 : *(position - 1) + 1;
    const auto is_restart = [&](const wire::Event& event) {
      return event.kind == "outage" && event.elapsed_s >= last->elapsed_s && event.elapsed_s <= first->elapsed_s;
    };
    std::string subject;
    if (number > expected) {
      subject = number == expected + 1 ? std::format("The file {:06}-*.h5 is", expected)
                                       : std::format("The files {:06}-*.h5 to {:06}-*.h5 are", expected, number - 1);
    } else if (number > 0 && first && last && first->frame > last->frame + kMinFrameJump &&
               std::ranges::none_of(events, is_restart)) {
      // The daemon reuses the number of a file that is deleted while it is the newest.
      subject = std::format("The frame sets {} to {} are", last->frame + 1, first->frame - 1);
    }
    if (!subject.empty()) {
      missing.push_back(
          make_missing_file_event(std::format("{} missing before {}{}.", subject, part.file.filename().string(), span),
                                  last.value_or(beginning)));
    }
    frame_index += part.frames;
    if (part.frames > 0) last = reader.frame_moment(frame_index - 1);
  }
  return missing;
}

}  // namespace eit
