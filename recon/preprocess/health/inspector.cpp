#include "recon/preprocess/health/inspector.h"

#include <algorithm>
#include <format>
#include <mutex>
#include <optional>
#include <set>

#include "recon/preprocess/health/faults.h"

namespace eit {
namespace {

MeasurementTable in_electrodes(const Sensor& sensor, MeasurementTable table) {
  for (Measurement& row : table) row = sensor.wired(row);
  return table;
}

/// The wells of a plate mostly have one sensor, so the last result is kept.
Eigen::MatrixXd get_empty_impedance(const Sensor& sensor) {
  static std::mutex mutex;
  static std::optional<std::pair<Sensor, Eigen::MatrixXd>> last;
  const std::scoped_lock lock(mutex);
  if (!last || last->first != sensor) last = {sensor, empty_impedance(sensor)};
  return last->second;
}

}  // namespace

Inspector::Inspector(const Sensor& sensor, const Layout& layout)
    : electrodes_(sensor.electrodes),
      frequencies_(std::ssize(layout.frequencies_hz)),
      impedance_(get_empty_impedance(sensor)),
      four_terminal_(sensor, layout, impedance_),
      wired_(in_electrodes(sensor, layout.table)),
      all_tests_(build_tests({})) {}

Inspector::Tests Inspector::build_tests(const Exclusions& exclusions) const {
  return {{impedance_, four_terminal_.table(),
           select_rows({Faults(electrodes_), exclusions.noisy_pairs, exclusions.missing_rows})},
          {wired_, electrodes_, exclusions},
          {wired_, electrodes_, exclusions}};
}

std::vector<int> Inspector::select_rows(const Exclusions& exclusions) const {
  const MeasurementTable& table = four_terminal_.table();
  std::vector<int> rows = good_rows(table, exclusions.faults);
  std::erase_if(rows, [&](int row) { return exclusions.is_noisy(table[row]); });
  if (exclusions.missing_rows.empty()) return rows;
  // NaN propagates to each measurement that is formed from a missing row.
  FrameSet mask{.volts = std::vector<std::complex<float>>(wired_.size())};
  for (const int row : exclusions.missing_rows) mask.volts[row] = NAN;
  const Eigen::VectorXd values = four_terminal_.values(mask).real();
  std::erase_if(rows, [&](int row) { return std::isnan(values[row]); });
  return rows;
}

Findings Inspector::run_inspections(const FrameSet& frame, const FrameSet& earlier, Exclusions exclusions,
                                    const Faults& suspects) const {
  // Noisy pairs can hide weaker ones, so they are searched for in all passes but the last.
  constexpr int kMaxPassCount = 3;
  for (int pass = 1;; ++pass) {
    std::optional<Tests> reduced;
    if (!exclusions.noisy_pairs.empty() || !exclusions.missing_rows.empty()) reduced = build_tests(exclusions);
    Findings findings =
        run_inspection(reduced ? *reduced : all_tests_, frame, earlier, exclusions, suspects, pass < kMaxPassCount);
    if (findings.noisy_pairs.empty()) {
      findings.noisy_pairs = std::move(exclusions.noisy_pairs);
      findings.missing_rows = std::move(exclusions.missing_rows);
      return findings;
    }
    std::set<NoisyPair> pairs(exclusions.noisy_pairs.begin(), exclusions.noisy_pairs.end());
    pairs.insert(findings.noisy_pairs.begin(), findings.noisy_pairs.end());
    exclusions.noisy_pairs.assign(pairs.begin(), pairs.end());
  }
}

Findings Inspector::inspect(const FrameSet& frame, const Context& context) const {
  const int row_count = static_cast<int>(wired_.size());
  const bool has_earlier = context.earlier != nullptr;
  const FrameSet finite = four_terminal_.magnitudes() ? frame : zero_missing_values(frame);
  if (std::ssize(frame.volts) != row_count * frequencies_ || !finite.plausible()) {
    return {Faults(electrodes_), kImplausibleFrame};
  }
  Exclusions exclusions{Faults(electrodes_), context.known_noisy};
  for (int row = 0; row < row_count; ++row) {
    bool has_nan = false;
    for (std::size_t index = row; index < frame.volts.size(); index += row_count)
      has_nan = has_nan || is_missing(frame.volts[index]) || (has_earlier && is_missing(context.earlier->volts[index]));
    if (has_nan) exclusions.missing_rows.push_back(row);
  }
  add_faults(exclusions.faults, context.known);
  if (std::string problem = check_row_count(exclusions); !problem.empty()) return {exclusions.faults, problem};

  const FrameSet earlier = has_earlier ? four_terminal_.restored(zero_missing_values(*context.earlier)) : FrameSet{};
  Findings findings = run_inspections(four_terminal_.restored(finite), earlier, exclusions, context.suspects);
  if (four_terminal_.magnitudes() && findings.unusable.empty() &&
      (four_terminal_.values(frame)(select_rows(findings.get_exclusions()), Eigen::placeholders::all).array() == 0.0)
          .any()) {
    findings.unusable =
        "Some measurements are 0 or have overflowed, as when no current is sensed. Check the liquid and the contacts.";
  }
  return findings;
}

std::string Inspector::check_row_count(const Exclusions& exclusions) const {
  constexpr std::size_t kMaxRowsPerRemaining = 8;
  const std::size_t row_count = four_terminal_.table().size();
  const std::size_t min_count = (row_count + kMaxRowsPerRemaining - 1) / kMaxRowsPerRemaining;
  const std::size_t remaining_count = select_rows(exclusions).size();
  if (remaining_count >= min_count) return {};
  const Faults& faults = exclusions.faults;
  if (count_bad(faults) == 0) {
    return std::format(
        "Too few measurements remain: {} of {}, and an image requires {}. The others are missing (NaN or empty) or "
        "noisy, in the frame set or in its baseline.",
        remaining_count, row_count, min_count);
  }
  const bool clipped = 2 * std::ranges::count(faults, Fault::kClipped) > count_bad(faults);
  return std::format(
      "Too few measurements remain without the bad electrodes {}. {}", list_faults(faults),
      clipped ? "Lower the gain or the current, or raise the ADC range." : "Check the liquid level and the connector.");
}

}  // namespace eit
