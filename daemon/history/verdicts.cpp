#include "daemon/history/verdicts.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <ranges>

#include "daemon/history/store.h"
#include "protocol/recording/marks.h"
#include "protocol/util/duration_text.h"
#include "recon/forward/tissue.h"

namespace eit::history {
namespace {

/// A region's signal is no cells below these shares: of the sensor's area times the cells' contrast, and of the
/// strongest region's peak.
constexpr double kMinSignalAreaShare = 2.4e-4;
constexpr double kMinSignalPeakShare = 0.03;

/// A found object is a spheroid if their centres are within this share of the sensor's diameter: half the resolution.
constexpr double kObjectRadiusShare = 1.0 / 15;

/// By VerdictKind.
constexpr std::array<const char*, kVerdictKindNames.size()> kHeadlines{
    "No verdict", "Declining", "Signal gone", "Growing", "Steady", "Too early to say", "No cells seen"};

std::size_t find_quantity_index(std::string_view name) {
  return std::ranges::find(kQuantities, name, &Quantity::name) - kQuantities.begin();
}

bool contains_spheroid(const Region& region, const Spheroid& spheroid) {
  return std::hypot(spheroid.x_mm - region.x_mm, spheroid.y_mm - region.y_mm) <= region.radius_mm;
}

/// Judges the signals from the latest baseline up to one time, without the unreliable spans.
class HistoryJudge {
 public:
  HistoryJudge(Store& store, const VerdictQuery& query) : tracks_(store.tracks()), query_(query) {
    for (const Summary& all : tracks_.trends.front().series.read(-kForever, query.elapsed_s, 1)) to_s_ = all.last_s;
    for (const wire::Event& event : store.get_annotations()) {
      if (event.elapsed_s > query.elapsed_s) break;
      if (event.kind == kMarkKind) {
        if (event.elapsed_s < to_s_) mark_ = event;
        continue;
      }
      const bool is_undone = store.is_reimaged(event.elapsed_s);
      if (is_unreliable()) unreliable_spans_.back().second = event.elapsed_s;
      if (event.kind == "unreliable" && !is_undone) unreliable_spans_.emplace_back(event.elapsed_s, kForever);
      if (event.kind == "baseline" && !is_undone) from_s_ = event.elapsed_s;
    }
  }

  [[nodiscard]] Verdicts judge_all() const {
    if (to_s_ < from_s_) return {.from_s = from_s_};
    Verdicts verdicts{.from_s = from_s_, .elapsed_s = to_s_};
    std::vector<Spheroid> spheroids = tracks_.read_spheroids(to_s_);
    std::ranges::sort(spheroids, {}, &Spheroid::id);
    for (const Spheroid& spheroid : spheroids) verdicts.subjects.push_back(judge_spheroid(spheroid));
    verdicts.subjects.append_range(judge_regions(spheroids));
    if (is_unreliable()) verdicts.withhold(kUnreliableReason);
    return verdicts;
  }

 private:
  struct RegionSignal {
    Region circle;
    bool is_found_object = false;
    ReadSignal read_signal;
  };

  [[nodiscard]] bool is_unreliable() const {
    return !unreliable_spans_.empty() && unreliable_spans_.back().second == kForever;
  }

  [[nodiscard]] ReadSignal make_reader(const Series& series, std::size_t column, double factor) const {
    return [this, &series, column, factor](double from_s, double to_s, std::size_t max_count) {
      std::vector<SignalSample> samples;
      for (const Summary& group : series.read(from_s, to_s, max_count)) {
        const auto contains_group = [&](const auto& span) {
          return group.middle_s() >= span.first && group.middle_s() < span.second;
        };
        if (std::isnan(group.mean[column]) || std::ranges::any_of(unreliable_spans_, contains_group)) continue;
        samples.emplace_back(group.middle_s(), factor * group.mean[column]);
      }
      return samples;
    };
  }

  [[nodiscard]] SubjectVerdict judge_subject(const ReadSignal& read_signal, std::string_view signal_name,
                                             double min_signal) const {
    const VerdictOptions options{.min_signal = min_signal};
    const auto [kind, level, peak] = judge_signal(read_signal, from_s_, to_s_, options);
    SubjectVerdict verdict{.kind = kind, .headline = kHeadlines.at(std::to_underlying(kind))};
    if (kind == VerdictKind::kUndecided || kind == VerdictKind::kNoCells) return verdict;
    verdict.detail = std::format("{} at {:.0f}% of its peak.", signal_name, 100 * level / peak);
    if (!mark_ || mark_->elapsed_s <= from_s_) return verdict;
    const SignalVerdict at_mark = judge_signal(read_signal, from_s_, mark_->elapsed_s, options);
    if (at_mark.kind == VerdictKind::kNoCells || at_mark.level <= min_signal) return verdict;
    verdict.detail +=
        std::format(" {} {:.0f}% since “{}”, {} earlier.", level >= at_mark.level ? "Up" : "Down",
                    100 * std::abs(level / at_mark.level - 1), mark_->text, duration_text(to_s_ - mark_->elapsed_s));
    return verdict;
  }

  [[nodiscard]] SubjectVerdict judge_spheroid(const Spheroid& spheroid) const {
    SubjectVerdict verdict;
    if (spheroid.kind == ObjectKind::kSpheroid) {
      const auto track = std::ranges::find_if(tracks_.spheroids, [&](const Track& each) {
        return !each.is_superseded && each.name == std::to_string(spheroid.id);
      });
      const std::size_t column =
          std::ranges::find(kSpheroidQuantities, "volume_mm3", &SpheroidQuantity::name) - kSpheroidQuantities.begin();
      if (track != tracks_.spheroids.end()) {
        verdict = judge_subject(make_reader(track->series, column, 1), "Living volume", 0);
      }
      // The fit has found it, however noisy its volume is.
      if (verdict.kind == VerdictKind::kNoCells) verdict = {.headline = "Too noisy to say"};
    }
    verdict.spheroid = spheroid;
    for (const DrawnRegion& drawn : tracks_.drawn_regions | std::views::reverse) {
      if (contains_spheroid(drawn.region, spheroid)) verdict.region = drawn.region.name;
    }
    return verdict;
  }

  /// The drawn regions; with none, those that the last trend has.
  [[nodiscard]] std::vector<RegionSignal> list_region_signals() const {
    const double sign = std::copysign(1.0, compute_cell_contrast(query_.imaging, query_.frequency_hz));
    std::vector<RegionSignal> signals;
    for (const Track* track : tracks_.list_visible_regions()) {
      const std::vector<double>& frequencies_hz = track->frequencies_hz;
      const auto frequency = std::ranges::find(frequencies_hz, query_.frequency_hz);
      if (frequency == frequencies_hz.end() || track->series.last_s() < from_s_) continue;
      const auto find_column = [&](std::string_view quantity) {
        return find_quantity_index(quantity) * frequencies_hz.size() + (frequency - frequencies_hz.begin());
      };
      RegionSignal signal{.read_signal = make_reader(track->series, find_column("sum_mm2"), sign)};
      if (!tracks_.drawn_regions.empty()) {
        const auto drawn = std::ranges::find(tracks_.drawn_regions, track->region_id, &DrawnRegion::id);
        if (drawn == tracks_.drawn_regions.end()) continue;
        signal.circle = drawn->region;
      } else {
        const std::vector<Summary> last = track->series.read(to_s_, to_s_, 1);
        if (last.empty() || track->region_id != 0) continue;
        signal.is_found_object = track->name.starts_with("object ");
        signal.circle = {track->name, last[0].mean[find_column("x_mm")], last[0].mean[find_column("y_mm")],
                         query_.diameter_mm * (track->name == "well" ? 1 : kObjectRadiusShare)};
      }
      signals.push_back(std::move(signal));
    }
    return signals;
  }

  [[nodiscard]] std::vector<SubjectVerdict> judge_regions(const std::vector<Spheroid>& spheroids) const {
    constexpr std::size_t kPeakGroupCount = 64;
    std::vector<RegionSignal> signals = list_region_signals();
    double min_signal = kMinSignalAreaShare * std::numbers::pi * std::pow(query_.diameter_mm / 2, 2) *
                        std::abs(compute_cell_contrast(query_.imaging, query_.frequency_hz));
    for (const RegionSignal& signal : signals) {
      for (const SignalSample& sample : signal.read_signal(from_s_, to_s_, kPeakGroupCount)) {
        min_signal = std::max(min_signal, kMinSignalPeakShare * sample.value);
      }
    }
    std::vector<SubjectVerdict> verdicts;
    for (const auto& [circle, is_found_object, read_signal] : signals) {
      // Only the cell signal follows a non-spherical object, so its region is judged.
      auto contents = spheroids | std::views::filter(std::bind_front(contains_spheroid, circle));
      if (!contents.empty() && !std::ranges::contains(contents, ObjectKind::kIrregular, &Spheroid::kind)) continue;
      SubjectVerdict verdict = judge_subject(read_signal, "Cell signal", min_signal);
      verdict.region = circle.name;
      if (!is_found_object || verdict.kind != VerdictKind::kNoCells) verdicts.push_back(std::move(verdict));
    }
    return verdicts;
  }

  const Tracks& tracks_;
  const VerdictQuery& query_;
  double from_s_ = 0;
  double to_s_ = -kForever;
  std::optional<wire::Event> mark_;  ///< The latest before `to_s_`.
  std::vector<std::pair<double, double>> unreliable_spans_;
};

}  // namespace

double compute_cell_contrast(const Imaging& imaging, double frequency_hz) {
  const Tissue tissue;
  const std::complex<double> reference =
      imaging.mode == Mode::kFrequencyDifference ? tissue.compute_admittivity(imaging.reference_hz) : 1;
  const std::complex<double> contrast = tissue.compute_admittivity(frequency_hz) - reference;
  return imaging.part == Part::kReal ? contrast.real() : contrast.imag();
}

double select_cell_frequency(const Imaging& imaging, const std::vector<double>& frequencies_hz) {
  if (frequencies_hz.empty()) return 0;
  return std::ranges::max(frequencies_hz, {}, [&](double hz) { return std::abs(compute_cell_contrast(imaging, hz)); });
}

SubjectVerdict Verdicts::summarize() const {
  std::vector<SubjectVerdict> candidates = subjects;
  std::erase_if(candidates, [](const SubjectVerdict& verdict) {
    return verdict.spheroid && verdict.spheroid->kind != ObjectKind::kSpheroid;
  });
  if (candidates.empty() && subjects.empty()) return {};
  if (candidates.empty()) return {.kind = VerdictKind::kNoCells, .headline = kHeadlines.back()};
  return std::ranges::min(candidates, {},
                          [](const SubjectVerdict& verdict) { return std::pair(!verdict.spheroid, verdict.kind); });
}

void Verdicts::withhold(const std::string& reason) {
  for (SubjectVerdict& verdict : subjects) {
    verdict.kind = VerdictKind::kWithheld;
    verdict.headline = kHeadlines.front();
    verdict.detail = reason;
  }
}

Verdicts judge_history(Store& store, const VerdictQuery& query) { return HistoryJudge(store, query).judge_all(); }

}  // namespace eit::history
