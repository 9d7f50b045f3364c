#include "drivers/files/pattern_detection.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <tuple>

#include "drivers/files/vector_reciprocity.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

using Axis = InputOptions::Axis;
using Kind = InputOptions::Kind;
using Rows = VectorPattern::Rows;

constexpr double kVoltageMisfit = 0.35;  ///< Voltages in the right order stay below it, even with large objects.
constexpr double kSureMisfit = 0.15;     ///< Changes all round the wall look a little like voltages, but not this much.
constexpr double kClearLead = 2;         ///< The next best pattern's misfit must be this many times larger.
constexpr double kMaxAsymmetry = 0.2;    ///< Changes below it are reciprocal; see ChangeReciprocity.

/// One interpretation of a table.
struct Candidate {
  FrameVectors vectors;
  VectorPattern pattern;
  double misfit;
  bool has_voltage_signs;
  ChangeReciprocity reciprocity{NAN, false};

  [[nodiscard]] std::vector<double> convert(std::span<const std::complex<float>> values) const {
    return compute_differences(pattern.table(), values, pattern.electrodes);
  }
};

using Candidates = std::vector<Candidate>;
using PatternsByLength = std::map<std::size_t, std::vector<VectorPattern>>;

Candidates list_candidates(const FrameVectors& vectors, const PatternsByLength& patterns) {
  const std::vector<std::complex<float>> median = vectors.compute_median();
  Candidates candidates;
  for (const VectorPattern& pattern : patterns.at(vectors.get_length())) {
    const MeasurementTable table = pattern.table();
    const double misfit = compute_disc_misfit(table, median, pattern.electrodes);
    // A truncated table can have the length of this rare pattern.
    if (pattern.rows == Rows::kDistant && misfit > kUnrelatedMisfit) continue;
    candidates.push_back({vectors, pattern, misfit, has_voltage_signs(table, median, pattern.electrodes)});
  }
  return candidates;
}

double get_least_misfit(const Candidates& candidates) {
  return candidates.empty() ? INFINITY : std::ranges::min_element(candidates, {}, &Candidate::misfit)->misfit;
}

/// What a table of this shape probably is, and what to do about it.
std::string explain_shape(std::size_t row_count, std::size_t column_count, std::size_t electrodes) {
  const auto has_length = [&](std::size_t length) {
    return row_count == length || column_count == length || row_count * column_count == length;
  };
  if (has_length(electrodes * (electrodes - 1))) {
    return std::format(
        "It seems to hold {} trigonometric current patterns, which are not supported: convert them to pair drive. If "
        "it is pair drive with {} measurements a drive, list their electrodes with --pattern.",
        electrodes - 1, electrodes - 1);
  }
  for (const std::size_t count : {8, 12, 16, 24, 32, 48, 64}) {
    if (count != electrodes && (has_length(count * (count - 3)) || has_length(count * count))) {
      return std::format("It seems to be from {} electrodes: correct sensor.electrodes, or give --pattern.", count);
    }
  }
  return "For any other pair drive, list each measurement's electrodes with --pattern. Otherwise check "
         "sensor.electrodes, and that the file is complete.";
}

Candidates find_candidates(Matrix table, const std::string& name, const InputOptions& options) {
  const int electrodes = options.electrodes.value_or(16);
  if (options.drive_skip > electrodes - 2 || options.measure_skip > electrodes - 2) {
    throw InputError(
        std::format("--drive-skip and --measure-skip can be at most {} with this sensor.", electrodes - 2));
  }
  const std::vector<VectorPattern> possible = possible_patterns(options);
  if (possible.empty()) throw InputError("--kind potentials has no measurement pairs. Leave out --measure-skip.");
  PatternsByLength patterns;
  for (const VectorPattern& pattern : possible) patterns[pattern.size()].push_back(pattern);
  patterns.erase(0);
  const std::size_t usual_length = possible.front().size();
  const FrameShape shape{
      .lengths = {std::from_range, std::views::keys(patterns)},
      .drive_counts = {static_cast<std::size_t>(electrodes)},
      .relative_length = options.kind == Kind::kPotentials ? 0 : usual_length / 2,
      .compute_misfit = [&](const auto& vectors) { return get_least_misfit(list_candidates(vectors, patterns)); }};

  const std::size_t row_count = table.rows, column_count = table.columns;
  Candidates candidates;
  for (const FrameVectors& vectors : find_frame_vectors(std::move(table), name, shape, options)) {
    const std::vector<std::complex<float>> first = vectors.compute_median(1);
    for (Candidate& candidate : list_candidates(vectors, patterns)) {
      // The first frame is often the baseline, and so has no object.
      const double first_misfit = compute_disc_misfit(candidate.pattern.table(), first, electrodes);
      if (candidate.misfit >= kSureMisfit && first_misfit < kSureMisfit) candidate.misfit = first_misfit;
      candidates.push_back(std::move(candidate));
    }
  }
  if (!candidates.empty()) return candidates;
  throw InputError(std::format(
      "{} is a table of {} x {} numbers. With {} electrodes, each {} should be a frame of {} or {} voltages, or {} "
      "relative changes. {}",
      name, row_count, column_count, electrodes,
      !options.frames_in ? "row or each column" : (*options.frames_in == Axis::kRows ? "row" : "column"), usual_length,
      electrodes * electrodes, usual_length / 2, explain_shape(row_count, column_count, electrodes)));
}

/// The changes from `reference` of a sample of the vectors, spread evenly from the last one back.
std::vector<std::vector<double>> sample_changes(const Candidate& candidate,
                                                std::span<const std::complex<float>> reference) {
  const FrameVectors& vectors = candidate.vectors;
  const std::size_t count = std::min(vectors.get_count(), kSampleVectorCount);
  const std::vector<double> reference_values = candidate.convert(reference);
  std::vector<std::vector<double>> changes;
  for (std::size_t sample = 0; sample < count; ++sample) {
    const std::size_t index = vectors.get_count() - 1 - sample * vectors.get_count() / count;
    changes.push_back(compute_log_ratios(candidate.convert(vectors.copy_vector(index)), reference_values));
  }
  return changes;
}

/// The best of `candidates` in this pattern; null if there is none.
const Candidate* find_candidate(const Candidates& candidates, const VectorPattern& pattern) {
  const Candidate* best = nullptr;
  for (const Candidate& candidate : candidates) {
    if (candidate.pattern == pattern && (best == nullptr || candidate.misfit < best->misfit)) best = &candidate;
  }
  return best;
}

/// Tests each candidate's changes from the reference in the same pattern, whose misfit counts if it is lower. Where
/// `references` has none, the changes are from the table's own first vector.
void compare_with_reference(Candidates& candidates, const Candidates& references) {
  std::map<std::tuple<Axis, std::optional<Axis>, bool>, std::vector<std::vector<double>>> cached_changes;
  for (Candidate& candidate : candidates) {
    const Candidate* reference = find_candidate(references, candidate.pattern);
    auto& changes =
        cached_changes[{candidate.vectors.axis, reference ? std::optional(reference->vectors.axis) : std::nullopt,
                        candidate.pattern.is_single_ended}];
    if (changes.empty()) {
      changes = sample_changes(candidate,
                               reference ? reference->vectors.compute_median() : candidate.vectors.compute_median(1));
    }
    candidate.reciprocity = test_change_reciprocity(candidate.pattern, changes);
    if (reference == nullptr) continue;
    candidate.misfit = std::min(candidate.misfit, reference->misfit);
    candidate.has_voltage_signs = reference->has_voltage_signs;
  }
}

/// Drops the candidates that reciprocity rules out, and the unusual ones that are not clearly better than the more
/// usual ones. Returns the commonest of the most reciprocal ones, if any is reciprocal.
std::optional<Candidate> narrow_candidates(Candidates& candidates) {
  // A symmetric change can be reciprocal in a wrong pattern too, which must not displace one that fits.
  if (get_least_misfit(candidates) < kSureMisfit) {
    std::erase_if(candidates, [](const Candidate& one) { return one.misfit > kVoltageMisfit; });
  }
  double least_asymmetry = kMaxAsymmetry;
  for (const Candidate& one : candidates) least_asymmetry = std::fmin(least_asymmetry, one.reciprocity.asymmetry);
  const bool has_reciprocal = least_asymmetry < kMaxAsymmetry;
  std::erase_if(candidates, [&](const Candidate& one) {
    return has_reciprocal && one.reciprocity.asymmetry > kClearLead * least_asymmetry + 0.03;
  });
  const Candidates rivals = candidates;
  std::erase_if(candidates, [&](const Candidate& one) {
    return std::ranges::any_of(rivals, [&](const Candidate& rival) {
      return rival.pattern.count_unusual_traits() < one.pattern.count_unusual_traits() &&
             !is_clearly_better(one.misfit, rival.misfit);
    });
  });
  const auto reciprocal = std::ranges::find_if(
      candidates, [&](const Candidate& one) { return one.reciprocity.asymmetry <= 1.1 * least_asymmetry + 1e-3; });
  return has_reciprocal && reciprocal != candidates.end() ? std::optional(*reciprocal) : std::nullopt;
}

/// The one that the options state, with adjacent drive unless they say otherwise.
Candidate select_stated_candidate(Candidates candidates, const std::string& name, const InputOptions& options) {
  std::erase_if(candidates,
                [&](const Candidate& one) { return one.pattern.drive_skip != options.drive_skip.value_or(0); });
  if (candidates.empty()) {
    throw InputError(
        std::format("{} is not from adjacent drive. Give --drive-skip and --measure-skip, or --pattern.", name));
  }
  const Candidate& first = candidates.front();
  for (const Candidate& other : candidates) {
    const char* question = nullptr;
    if (other.pattern.measure_skip != first.pattern.measure_skip) question = "pairs. Give --measure-skip";
    if (other.pattern.order != first.pattern.order) question = "order. Give --order fixed or --order rotated";
    if (other.vectors.axis != first.vectors.axis) question = "direction. Give --frames-in rows or --frames-in columns";
    if (question != nullptr) throw InputError(std::format("{} cannot tell its measurements' {}.", name, question));
  }
  return first;
}

DetectedPattern select_candidate(Candidates candidates, const std::string& name, const InputOptions& options) {
  const auto accept = [](const Candidate& one, bool is_relative = false) {
    return DetectedPattern{one.vectors, one.pattern, is_relative};
  };
  if (options.kind == Kind::kRelative) {
    std::erase_if(candidates, [](const Candidate& one) { return one.pattern.count_unusual_traits() > 0; });
    return accept(select_stated_candidate(candidates, name, options), true);
  }

  const std::optional<Candidate> reciprocal = narrow_candidates(candidates);
  std::ranges::stable_sort(candidates, {}, &Candidate::misfit);
  const Candidate& best = candidates.front();
  // Fixed gains make voltages unlike a disc's, but leave their changes reciprocal.
  if (reciprocal && reciprocal->has_voltage_signs && best.misfit >= kSureMisfit) return accept(*reciprocal);
  // Channel gains leak the common mode into differences of potentials, whose ratios are then not reciprocal.
  const bool is_sure_single_ended = best.pattern.is_single_ended && best.misfit < kSureMisfit;
  if (best.reciprocity.is_broken && best.has_voltage_signs && !options.order && !is_sure_single_ended) {
    throw InputError(std::format(
        "{} breaks reciprocity in every known order: its changes differ when a drive pair and a measurement pair are "
        "swapped. List each measurement's electrodes with --pattern, or give --order to image the table as it is.",
        name));
  }
  const bool is_independent = best.pattern.rows == Rows::kIndependent;
  if (best.misfit < (is_independent ? kSureMisfit : kVoltageMisfit)) {
    const auto is_rival = [&](const Candidate& other) {
      // Large objects blur the difference between neighbouring skips, so adjacent drive need only come first.
      const bool is_less_usual = best.pattern.drive_skip == 0 && other.pattern.drive_skip > 0;
      return !is_less_usual && other.misfit < kClearLead * best.misfit + 1e-3;
    };
    if (std::none_of(candidates.begin() + 1, candidates.end(), is_rival)) return accept(best);
    if (options.drive_skip) return accept(select_stated_candidate(candidates, name, options));
    throw InputError(
        std::format("{} holds voltages that fit several patterns. Give --order, --drive-skip and "
                    "--measure-skip, and --frames-in if rows and columns could both be frames.",
                    name));
  }
  if (options.kind) return accept(select_stated_candidate(candidates, name, options));

  // The MAIP authors' tables have no reciprocal rows, and relative changes are small.
  const std::vector<std::complex<float>> values = best.vectors.compute_median();
  const std::size_t small_count = std::ranges::count_if(values, [](auto value) { return std::abs(value) < 1; });
  if (is_independent && best.misfit >= kVoltageMisfit && 2 * small_count > values.size()) {
    return accept(select_stated_candidate(candidates, name, options), true);
  }
  throw InputError(
      std::format("{} has frames of {} values, which do not look like voltages in a known order. List each "
                  "measurement's electrodes with --pattern; or say what they are with --kind voltages, potentials or "
                  "relative, and give --order fixed or --order rotated.",
                  name, values.size()));
}

DetectedPattern select_without_reference(Candidates candidates, const std::string& name, const InputOptions& options) {
  compare_with_reference(candidates, {});
  return select_candidate(std::move(candidates), name, options);
}

/// True if the frames are voltages in the pattern of `reference`, however large their object: their changes are
/// reciprocal or, in a pattern without reciprocal pairs, they have the reference's signs, as relative changes do not.
bool follows_reference(const Candidates& frames, const Candidate& reference) {
  constexpr double kMaxOppositeFraction = 0.1;
  const Candidate* candidate = find_candidate(frames, reference.pattern);
  if (candidate == nullptr || reference.misfit >= kSureMisfit) return false;
  const auto reference_values = reference.vectors.compute_median();
  if (reference.pattern.rows != Rows::kIndependent) {
    return test_change_reciprocity(reference.pattern, sample_changes(*candidate, reference_values)).asymmetry <
           kMaxAsymmetry;
  }
  const auto values = candidate->vectors.compute_median();
  double opposite_count = 0;
  for (const auto& [value, reference_value] : std::views::zip(values, reference_values)) {
    if (value.real() * reference_value.real() < 0) ++opposite_count;
  }
  return opposite_count < kMaxOppositeFraction * static_cast<double>(values.size());
}

}  // namespace

DetectedPattern detect_pattern(Matrix table, const std::string& name, const InputOptions& options) {
  return select_without_reference(find_candidates(std::move(table), name, options), name, options);
}

std::pair<DetectedPattern, DetectedPattern> detect_pattern_pair(Matrix table, const std::string& name, Matrix reference,
                                                                const std::string& reference_name,
                                                                const InputOptions& options) {
  Candidates frames = find_candidates(std::move(table), name, options);
  const Candidates references = find_candidates(std::move(reference), reference_name, options);
  const Candidate& best_frames = *std::ranges::min_element(frames, {}, &Candidate::misfit);
  const Candidate& best_reference = *std::ranges::min_element(references, {}, &Candidate::misfit);
  const Candidate* counterpart = find_candidate(references, best_frames.pattern);
  const bool may_differ = counterpart == nullptr || best_frames.pattern.rows == Rows::kIndependent ||
                          (std::max(best_frames.misfit, best_reference.misfit) < kSureMisfit &&
                           counterpart->misfit > best_reference.misfit + kSureMisfit);
  if (may_differ && !follows_reference(frames, best_reference)) {
    return {select_without_reference(frames, name, options),
            select_without_reference(references, reference_name, options)};
  }
  std::erase_if(frames, [&](const Candidate& one) { return find_candidate(references, one.pattern) == nullptr; });
  compare_with_reference(frames, references);
  const DetectedPattern detected = select_candidate(frames, name, options);
  return {detected, {find_candidate(references, detected.pattern)->vectors, detected.pattern, detected.is_relative}};
}

}  // namespace eit
