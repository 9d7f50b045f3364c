#include "tools/export/marks.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "protocol/util/text.h"

namespace eit {
namespace {

using Marks = std::vector<wire::Event>;
using MarksByText = std::map<std::string, Marks>;

/// Each list is in order of time.
MarksByText read_marks(const WellInput& well, const Selection& selection) {
  MarksByText marks;
  for (wire::Event& event : RecordingReader(well.path).events()) {
    if (event.kind == "mark" && selection.contains_event(event.elapsed_s)) marks[event.text].push_back(event);
  }
  return marks;
}

/// Those with exactly this text, or else all whose text contains it.
MarksByText match_marks(MarksByText marks, const std::string& text) {
  if (marks.contains(text)) return {{text, marks[text]}};
  std::erase_if(marks,
                [&](const auto& mark) { return text.empty() || !lower_case(mark.first).contains(lower_case(text)); });
  return marks;
}

/// By index, for the wells that have a recording. At least one has a candidate.
std::map<std::size_t, Marks> find_candidates(const std::vector<WellInput>& wells, const Selection& selection,
                                             const std::string& text, std::string_view advice) {
  std::map<std::size_t, Marks> candidates;
  std::set<std::string> texts;
  bool has_match = false;
  bool is_ambiguous = false;
  for (std::size_t index = 0; index < wells.size(); ++index) {
    if (wells[index].treatment && !looks_like_recording(wells[index].path)) continue;
    const MarksByText marks = read_marks(wells[index], selection);
    texts.insert_range(std::views::keys(marks));
    const MarksByText matches = match_marks(marks, text);
    candidates[index] = matches.empty() ? Marks() : matches.begin()->second;
    has_match = has_match || !matches.empty();
    is_ambiguous = is_ambiguous || matches.size() > 1;
  }
  if (candidates.empty()) throw InputError("No well has a recording.");
  if (has_match && !is_ambiguous) return candidates;
  const std::filesystem::path& input = wells.size() > 1 ? wells.front().plate_directory : wells.front().path;
  throw InputError(std::format("{} has {} mark like \"{}\". Its marks: {}. {}", input.string(),
                               has_match ? "more than one" : "no", text,
                               texts.empty() ? "none" : comma_list(texts, in_quotes), advice));
}

}  // namespace

std::vector<std::optional<wire::Event>> find_well_marks(const std::vector<WellInput>& wells, const Selection& selection,
                                                        const std::string& text, std::string_view advice) {
  const std::map<std::size_t, Marks> candidates = find_candidates(wells, selection, text, advice);
  const auto is_plate_wide = [&](const wire::Event& mark) {
    // The copies of one mark differ by no more than this.
    constexpr double kToleranceS = 0.05;
    const auto is_copy = [&](const wire::Event& other) {
      return std::abs(other.elapsed_s - mark.elapsed_s) <= kToleranceS;
    };
    return std::ranges::all_of(candidates | std::views::values, [&](const Marks& marks) {
      return marks.empty() || std::ranges::any_of(marks, is_copy);
    });
  };
  std::vector<std::optional<wire::Event>> chosen(wells.size());
  Marks by_time;
  for (const auto& [index, marks] : candidates) {
    if (marks.empty()) continue;
    const auto own = std::ranges::find_if_not(marks, is_plate_wide);
    chosen[index] = by_time.emplace_back(own == marks.end() ? marks.front() : *own);
  }
  std::ranges::sort(by_time, {}, &wire::Event::elapsed_s);
  for (auto&& [well, mark] : std::views::zip(wells, chosen)) {
    if (!mark && well.treatment && well.treatment->dose == 0) mark = by_time[by_time.size() / 2];
  }
  return chosen;
}

}  // namespace eit
