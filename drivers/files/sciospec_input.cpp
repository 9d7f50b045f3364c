#include "drivers/files/sciospec_input.h"

#include <algorithm>
#include <format>
#include <tuple>

#include "drivers/files/matrix.h"
#include "drivers/files/sciospec_text.h"
#include "drivers/files/text.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFrameBytes = 64 << 20;
constexpr std::size_t kMaxSetupBytes = 1 << 20;
constexpr std::size_t kVoters = 5;

/// A frame file's name, which sorts by the number at its end, padded or not.
struct FrameName {
  explicit FrameName(const fs::path& file) : name(file.filename().string()) {
    const std::string stem = file.stem().string();
    const std::size_t digits = stem.find_last_not_of("0123456789") + 1;
    if (std::uint64_t n = 0; std::from_chars(stem.data() + digits, stem.data() + stem.size(), n).ec == std::errc{}) {
      number = n;
    }
  }

  bool operator<(const FrameName& other) const { return std::tie(number, name) < std::tie(other.number, other.name); }

  std::string name;
  std::optional<std::uint64_t> number;
};

/// The frames of `folder`, in order.
std::vector<std::string> list_frames(const fs::path& folder) {
  std::vector<FrameName> frames;
  std::string subfolder;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename().string().starts_with('.')) continue;  // Such as the "._" files that macOS adds.
    if (extension_of(entry.path()) == ".eit") {
      frames.emplace_back(entry.path());
    } else if (std::error_code ignored; entry.is_directory(ignored)) {
      subfolder = entry.path().string();
    }
  }
  if (error)
    throw InputError(std::format("cannot list {}: {}. Check its permissions.", folder.string(), error.message()));
  if (frames.empty()) {
    throw InputError(std::format("{} holds no Sciospec .eit frames. Give the folder that holds them{}, or one file.",
                                 folder.string(), subfolder.empty() ? "" : std::format(" (perhaps {})", subfolder)));
  }

  std::sort(frames.begin(), frames.end());
  std::vector<std::string> names;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (i > 0 && frames[i].number.has_value() != frames[i - 1].number.has_value()) {
      throw InputError(std::format("{}: {} has no frame number, so its place is unknown. Rename it or move it away.",
                                   folder.string(), frames[i - 1].name));
    }
    if (i > 0 && frames[i].number && frames[i].number == frames[i - 1].number) {
      throw InputError(std::format("{}: {} and {} have the same frame number. Give each recording its own folder.",
                                   folder.string(), frames[i - 1].name, frames[i].name));
    }
    names.push_back(frames[i].name);
  }
  return names;
}

/// NAME.setUp belongs to the frames NAME_1.eit, NAME_2.eit ...
std::optional<fs::path> find_setup(const fs::path& frame) {
  const std::string stem = frame.stem().string();
  for (const char* extension : {".setUp", ".setup"}) {
    fs::path file = frame.parent_path() / (stem.substr(0, stem.rfind('_')) + extension);
    if (std::error_code ignored; fs::is_regular_file(file, ignored)) return file;
  }
  return std::nullopt;
}

/// The files of one recording.
struct Recording {
  fs::path folder;
  std::vector<std::string> names;
  SciospecPattern setup;

  [[nodiscard]] SciospecFrame read(std::size_t index) const {
    const fs::path file = folder / names[index];
    SciospecFrame frame = parse_sciospec_frame(read_text(file, kMaxFrameBytes), file.string(), setup);
    const auto& drives = frame.pattern.drives;
    if (drives.size() < setup.drives.size() && std::equal(drives.begin(), drives.end(), setup.drives.begin())) {
      throw InputError(std::format("{} is cut short: it has {} of the {} drive pairs that its set-up file lists.",
                                   file.string(), drives.size(), setup.drives.size()));
    }
    return frame;
  }

  /// The first frame may be the damaged one, so the first few that can be read vote on the pattern.
  [[nodiscard]] SciospecFrame typical_frame() const {
    std::vector<SciospecFrame> voters;
    std::string first_problem;
    for (std::size_t index = 0; index < names.size() && voters.size() < kVoters; ++index) {
      try {
        voters.push_back(read(index));
      } catch (const InputError& error) {
        if (first_problem.empty()) first_problem = error.what();
      }
    }
    if (voters.empty()) throw InputError(first_problem);
    return std::ranges::max(voters, {}, [&](const SciospecFrame& frame) {
      return std::pair(std::ranges::count(voters, frame.pattern, &SciospecFrame::pattern), frame.volts.size());
    });
  }
};

class SciospecInput final : public Input {
 public:
  SciospecInput(InputInfo info, Recording recording, SciospecPattern pattern)
      : Input(std::move(info)), recording_(std::move(recording)), pattern_(std::move(pattern)) {}

 private:
  std::vector<std::complex<float>> load(std::size_t index) override {
    SciospecFrame frame = recording_.read(index);
    if (frame.pattern != pattern_) {
      throw InputError(std::format("{} is cut short, or has other frequencies, drive pairs or channels than the rest.",
                                   name(index)));
    }
    normalize_current(frame.volts, frame.current_a);
    return std::move(frame.volts);
  }

  [[nodiscard]] std::string name(std::size_t index) const override {
    return (recording_.folder / recording_.names[index]).string();
  }

  Recording recording_;
  SciospecPattern pattern_;
};

}  // namespace

bool is_sciospec_frame(const fs::path& file) {
  if (extension_of(file) == ".eit") return true;
  checked_file_size(file, kMaxMatrixFileBytes);
  const std::string head = read_bytes(file, 512);
  Lines lines(head);
  if (trim(lines.next().value_or("")).size() > 2) return false;
  lines.next();
  const auto is_time = [](std::string_view row) {
    return row.size() > 12 && row[4] == '.' && row.substr(10, 2) == ". ";
  };
  return is_time(lines.next().value_or("")) || is_time(lines.next().value_or(""));
}

std::unique_ptr<Input> open_sciospec(const fs::path& path) {
  std::error_code ignored;
  Recording recording = fs::is_directory(path, ignored) ? Recording{path, list_frames(path)}
                                                        : Recording{path.parent_path(), {path.filename().string()}};
  if (const auto setup = find_setup(recording.folder / recording.names.front())) {
    recording.setup = parse_sciospec_setup(read_text(*setup, kMaxSetupBytes));
  }
  SciospecFrame typical = recording.typical_frame();

  InputInfo info{.layout = typical.pattern.layout(), .size = recording.names.size(), .format = "Sciospec frames"};
  if (typical.frame_rate > 0) info.frame_rate = typical.frame_rate;
  if (typical.current_a > 0) info.current_a = typical.current_a;
  return std::make_unique<SciospecInput>(std::move(info), std::move(recording), std::move(typical.pattern));
}

}  // namespace eit
