#pragma once

// The orders in which EIDORS, pyEIT and the MAIP authors list a frame's measurements, and which one a frame is in.

#include <complex>
#include <span>
#include <string>
#include <vector>

#include "drivers/files/input.h"

namespace eit {

/// Drive a is from electrode a to a + drive_skip + 1. Measurement m is U(m + measure_skip + 1) - U(m), so that
/// adjacent drive gives positive values, as it does in both EIDORS and pyEIT.
struct VectorPattern {
  enum class Rows {
    kAll,         ///< 256 for 16 electrodes.
    kUndriven,    ///< Without those that touch a driven electrode: 208.
    kDistant,     ///< Without those that touch the neighbour of a driven electrode, either: 176.
    kIndependent  ///< Without those that touch a driven electrode, or whose reciprocal came earlier: 104.
  };

  int electrodes = 16;
  int drive_skip = 0;
  int measure_skip = 0;
  InputOptions::Order order = InputOptions::Order::kFixed;
  Rows rows = Rows::kUndriven;
  bool is_interleaved = false;   ///< The drives from odd electrodes come first: 1-2, 3-4 ... 2-3, 4-5 ...
  bool is_single_ended = false;  ///< Measurement m is U(m). Requires Rows::kAll and a measure_skip of 0.

  bool operator==(const VectorPattern&) const = default;

  [[nodiscard]] MeasurementTable table() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::string describe() const;

  /// Of two patterns that fit equally well, the one with fewer is preferred.
  [[nodiscard]] int count_unusual_traits() const;
};

bool touches_drive(const Measurement& row);

/// The patterns that the options leave open, the commonest first.
std::vector<VectorPattern> possible_patterns(const InputOptions& options);

/// What point electrodes on a uniform disc would measure, up to a positive factor. `row` must not touch its drive.
double disc_voltage(const Measurement& row, int electrodes);

/// `row`, or if it is single-ended, the difference U(plus + 1) - U(plus) under the same drive.
Measurement to_differential(const Measurement& row, int electrodes);

/// For each row of `table`, the signed magnitude of to_differential(row); NaN if `values` lacks one of its potentials.
std::vector<double> compute_differences(const MeasurementTable& table, std::span<const std::complex<float>> values,
                                        int electrodes);

struct DiscComparison {
  double model;  ///< disc_voltage()
  double data;
};

/// For each finite difference of a frame that touches no driven electrode. Differences of potentials, and
/// their model, are less their mean over the drives, since unequal channel gains turn a common mode into an offset.
std::vector<DiscComparison> compare_with_disc(const MeasurementTable& table,
                                              std::span<const std::complex<float>> values, int electrodes);

/// True if nearly all of a frame's differences have the signs of a uniform disc's, or all the opposite ones, or one
/// sign.
bool has_voltage_signs(const MeasurementTable& table, std::span<const std::complex<float>> values, int electrodes);

/// The fraction of the variation in a frame's differences that a uniform disc does not explain: near 0 for voltages
/// that `table` describes, and up to 1 for anything else.
double compute_disc_misfit(const MeasurementTable& table, std::span<const std::complex<float>> values, int electrodes);

}  // namespace eit
