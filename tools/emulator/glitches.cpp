#include "tools/emulator/glitches.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <utility>

#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "tools/emulator/fields.h"

namespace eit::emulator {
namespace {

struct Known {
  std::string_view name;
  std::string_view only_of;

  [[nodiscard]] bool befalls(std::string_view unit) const { return only_of.empty() || only_of == unit; }
};

/// In the order of Glitch::Kind.
constexpr std::array<Known, 16> kKinds{{{"lose"},
                                        {"double"},
                                        {"flip"},
                                        {"reboot"},
                                        {"silence"},
                                        {"unplug"},
                                        {"rename"},
                                        {"held"},
                                        {"denied"},
                                        {"holdup", "sciospec"},
                                        {"lookalike", "sciospec"},
                                        {"forget", "sciospec"},
                                        {"failed", "spectra"},
                                        {"mode", "spectra"},
                                        {"zero", "spectra"},
                                        {"overflow", "spectra"}}};

InputError unreadable(const std::string& text, std::string_view unit) {
  std::string kinds;
  for (const Known& kind : kKinds) {
    if (kind.befalls(unit)) kinds += std::format("{}{}", kinds.empty() ? "" : ", ", kind.name);
  }
  return InputError(std::format(
      "Cannot read --glitch {}. Write KIND:FRAME[:SECONDS], such as unplug:100:2, or KIND:~GAP[:SECONDS] for one about "
      "every GAP frames. The kinds are {}.",
      text, kinds));
}

}  // namespace

std::string_view Glitch::name() const { return kKinds.at(std::to_underlying(kind)).name; }

Schedule::Schedule(const std::vector<std::string>& entries, std::string_view unit, unsigned seed) : random_(seed) {
  constexpr double kLongestS = 1e6;
  for (const std::string& text : entries) {
    const std::vector<std::string_view> fields = split_fields(text);
    if (fields.size() < 2 || fields.size() > 3) throw unreadable(text, unit);
    const auto* known = std::ranges::find(kKinds, fields[0], &Known::name);
    const bool repeats = fields[1].starts_with('~');
    std::uint32_t frames = 0;
    double seconds = Glitch{}.lasts.count();
    if (known == kKinds.end() || !known->befalls(unit) || !parse_number(fields[1].substr(repeats ? 1 : 0), frames) ||
        (repeats && frames == 0) || (fields.size() > 2 && !parse_number(fields[2], seconds)) || std::isnan(seconds) ||
        seconds < 0 || seconds > kLongestS) {
      throw unreadable(text, unit);
    }
    entries_.push_back({{static_cast<Glitch::Kind>(known - kKinds.begin()), Seconds(seconds)},
                        repeats ? random_gap(frames) : frames,
                        repeats ? frames : 0});
  }
}

bool Schedule::has(Glitch::Kind kind) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.glitch.kind == kind; });
}

std::vector<Glitch> Schedule::due(std::uint64_t frames) {
  std::vector<Glitch> glitches;
  for (Entry& entry : entries_) {
    if (entry.frame > frames) continue;
    glitches.push_back(entry.glitch);
    entry.frame = entry.gap > 0 ? frames + random_gap(entry.gap) : UINT64_MAX;
  }
  return glitches;
}

}  // namespace eit::emulator
