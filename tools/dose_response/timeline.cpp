#include "tools/dose_response/timeline.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "protocol/util/duration_text.h"
#include "protocol/util/text.h"
#include "tools/eitlab/count_text.h"

namespace eit {
namespace {

/// The wells of one instrument note its outage within one sweep.
constexpr double kOutageToleranceS = 5;
constexpr std::size_t kMaxListedOutageCount = 50;

struct PlateOutage {
  wire::Event event;
  std::vector<std::string> wells;
};

std::vector<PlateOutage> merge_outages(const PlateReport& report) {
  std::vector<PlateOutage> by_well;
  for (const auto& [well, source] : std::views::zip(report.plate.wells, report.sources)) {
    for (const wire::Event& event : source.outages) by_well.push_back({event, {well.treatment.well}});
  }
  std::ranges::stable_sort(by_well, {}, [](const PlateOutage& outage) { return outage.event.elapsed_s; });
  std::vector<PlateOutage> merged;
  for (PlateOutage& outage : by_well) {
    auto recent = std::views::reverse(merged) | std::views::take_while([&](const PlateOutage& earlier) {
                    return outage.event.elapsed_s - earlier.event.elapsed_s <= kOutageToleranceS;
                  });
    const auto same = std::ranges::find_if(recent, [&](const PlateOutage& earlier) {
      return earlier.event.text == outage.event.text && !std::ranges::contains(earlier.wells, outage.wells.front());
    });
    if (same == recent.end()) {
      merged.push_back(std::move(outage));
    } else {
      same->wells.push_back(outage.wells.front());
    }
  }
  return merged;
}

}  // namespace

std::string describe_dosing(const PlateReport& report) {
  std::map<std::string, std::vector<double>> times_by_mark;
  for (const WellSource& source : report.sources) {
    if (source.dosed_at_s) times_by_mark[source.mark].push_back(*source.dosed_at_s);
  }
  const auto format_time = [](double elapsed_s) {
    return (elapsed_s < 0 ? "−" : "") + duration_text(std::abs(elapsed_s));
  };
  std::string text;
  for (const auto& [mark, times_s] : times_by_mark) {
    const std::string first = format_time(std::ranges::min(times_s)), last = format_time(std::ranges::max(times_s));
    text += std::format("{}Dosing{} was {} into the experiment.", text.empty() ? "" : " ",
                        mark.empty() ? "" : std::format(", at the mark {},", in_quotes(mark)),
                        first == last ? first : std::format("{} to {}", first, last));
  }
  return text;
}

std::vector<std::string> list_outages(const PlateReport& report) {
  const std::vector<PlateOutage> outages = merge_outages(report);
  std::vector<std::string> lines;
  for (const auto& [event, wells] : outages | std::views::take(kMaxListedOutageCount)) {
    lines.push_back(std::format("At {}, in {}: {}", duration_text(event.elapsed_s),
                                wells.size() == report.sources.size() ? "all wells" : comma_list(wells), event.text));
  }
  if (outages.size() > lines.size()) {
    lines.push_back(
        std::format("`eitlab export --events` lists {}.", format_count(outages.size() - lines.size(), "later outage")));
  }
  return lines;
}

}  // namespace eit
