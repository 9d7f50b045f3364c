#pragma once

// How a table of bare numbers divides into frames: a row or a column for each frame, a row for each drive, one long
// list, or real and imaginary columns.

#include <complex>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "drivers/files/input.h"
#include "drivers/files/matrix.h"

namespace eit {

/// How many vectors stand for a whole table.
inline constexpr std::size_t kSampleVectorCount = 31;

/// Values with a higher misfit to a uniform disc give no evidence of being voltages.
inline constexpr double kUnrelatedMisfit = 0.6;

/// A matrix as a list of vectors, each one frame at one frequency, past any numeric labels.
struct FrameVectors {
  std::shared_ptr<const Matrix> matrix;
  InputOptions::Axis axis = InputOptions::Axis::kRows;
  std::size_t first_vector = 0;
  std::size_t first_value = 0;
  std::string
      arrangement;  ///< How `matrix` was derived from the file's table, for the user; empty if it is that table.

  [[nodiscard]] std::size_t get_count() const;
  [[nodiscard]] std::size_t get_length() const;
  [[nodiscard]] std::complex<float> at(std::size_t vector_index, std::size_t value_index) const;
  [[nodiscard]] std::vector<std::complex<float>> copy_vector(std::size_t vector_index) const;

  /// The median of each value over its first `sample_count` finite occurrences; NaN if it has none.
  [[nodiscard]] std::vector<std::complex<float>> compute_median(std::size_t sample_count = kSampleVectorCount) const;
};

/// What a frame may look like.
struct FrameShape {
  std::set<std::size_t> lengths;
  std::set<std::size_t> drive_counts;
  /// The length of a vector of relative changes. These resemble nothing, so such a table is never rearranged by guess.
  std::size_t relative_length = 0;
  /// From 0 for plausible voltages to 1, for vectors of one of `lengths`.
  std::function<double(const FrameVectors&)> compute_misfit;
};

/// The table's rows, its columns or both, where they have a frame's length; or else the rearrangement that fits
/// clearly better. Empty if nothing has a frame's length. Throws InputError, which begins with `name`.
std::vector<FrameVectors> find_frame_vectors(Matrix table, const std::string& name, const FrameShape& shape,
                                             const InputOptions& options);

/// True if `misfit` is low enough to overrule a more usual interpretation, which has `usual_misfit`.
inline bool is_clearly_better(double misfit, double usual_misfit) { return 2 * misfit + 0.01 <= usual_misfit; }

/// The magnitude, with the sign of the real part.
inline double get_signed_magnitude(std::complex<float> value) { return std::copysign(std::abs(value), value.real()); }

}  // namespace eit
