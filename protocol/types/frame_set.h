#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace eit {

inline constexpr int kMaxFrequencies = 16;

/// Stands for `minus` in a single-ended measurement.
inline constexpr int kGround = -1;

/// Current enters at `source` and leaves at `sink`; the value is U(plus) - U(minus). Electrodes count from 0.
struct Measurement {
  int source;
  int sink;
  int plus;
  int minus;

  auto operator<=>(const Measurement&) const = default;
};

/// The same for measurements that are equal by reciprocity, or opposite.
inline Measurement canonical(const Measurement& row) {
  const auto [a, b] = std::minmax(row.source, row.sink);
  const auto [c, d] = std::minmax(row.plus, row.minus);
  return std::min(Measurement{a, b, c, d}, Measurement{c, d, a, b});
}

using MeasurementTable = std::vector<Measurement>;

/// What each value of a frame set is. The table lists all that the instrument reports, driven electrodes included.
struct Layout {
  MeasurementTable table;
  std::vector<double> frequencies_hz;
  bool magnitudes = false;  ///< The values have lost their sign and phase.

  [[nodiscard]] std::size_t size() const { return table.size() * frequencies_hz.size(); }

  bool operator==(const Layout&) const = default;
};

/// One measurement of every row of a layout's table at each of its frequencies.
struct FrameSet {
  std::uint64_t frame = 0;                 ///< Counts the frame sets acquired, from 0.
  std::int64_t acquired_ns = 0;            ///< Unix time at which its last byte arrived.
  std::vector<std::complex<float>> volts;  ///< [frequency, measurement]

  /// False if any value is NaN, infinite, or beyond what an instrument can read.
  [[nodiscard]] bool plausible() const {
    constexpr float kLimitVolts = 1e4F;
    return std::ranges::all_of(
        volts, [](auto v) { return std::abs(v.real()) < kLimitVolts && std::abs(v.imag()) < kLimitVolts; });
  }
};

/// Drive pairs 1-(2+skip), 2-(3+skip) ..., with every electrode read against ground under each.
inline MeasurementTable single_ended_table(int electrodes, int drive_skip) {
  MeasurementTable table;
  for (int source = 0; source < electrodes; ++source) {
    for (int plus = 0; plus < electrodes; ++plus) {
      table.push_back({source, (source + drive_skip + 1) % electrodes, plus, kGround});
    }
  }
  return table;
}

}  // namespace eit
