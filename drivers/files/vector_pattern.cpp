#include "drivers/files/vector_pattern.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <numbers>

#include "drivers/files/frame_vectors.h"

namespace eit {

using Order = InputOptions::Order;

bool touches_drive(const Measurement& row) {
  return row.plus == row.source || row.plus == row.sink || row.minus == row.source || row.minus == row.sink;
}

MeasurementTable VectorPattern::table() const {
  const auto is_beside_drive = [&](const Measurement& row) {
    return std::ranges::any_of(std::array{1, electrodes - 1}, [&](int shift) {
      return touches_drive({row.source, row.sink, (row.plus + shift) % electrodes, (row.minus + shift) % electrodes});
    });
  };
  MeasurementTable table;
  const int odd_count = (electrodes + 1) / 2;
  for (int drive = 0; drive < electrodes; ++drive) {
    const int source = is_interleaved ? 2 * (drive % odd_count) + drive / odd_count : drive;
    for (int step = 0; step < electrodes; ++step) {
      const int minus = (step + (order == Order::kRotated ? source : 0)) % electrodes;
      const Measurement row{source, (source + drive_skip + 1) % electrodes, (minus + measure_skip + 1) % electrodes,
                            minus};
      if (rows != Rows::kAll && touches_drive(row)) continue;
      if (rows == Rows::kIndependent && minus < source) continue;
      if (rows == Rows::kDistant && is_beside_drive(row)) continue;
      table.push_back(is_single_ended ? Measurement{row.source, row.sink, minus, kGround} : row);
    }
  }
  return table;
}

std::size_t VectorPattern::size() const { return table().size(); }

std::string VectorPattern::describe() const {
  return std::format(
      "{} values a frame in {} order, drive skip {}{}{}{}", size(), order == Order::kFixed ? "fixed" : "rotated",
      drive_skip, is_single_ended ? "" : std::format(", measure skip {}", measure_skip),
      rows == Rows::kDistant ? ", none beside the drive" : "", is_interleaved ? ", odd drives first" : "");
}

int VectorPattern::count_unusual_traits() const {
  return static_cast<int>(
      std::ranges::count(std::array{is_interleaved, is_single_ended, rows == Rows::kDistant}, true));
}

std::vector<VectorPattern> possible_patterns(const InputOptions& options) {
  using Rows = VectorPattern::Rows;
  const int electrodes = options.electrodes.value_or(16);
  std::vector<VectorPattern> patterns;
  const int last_skip = options.drive_skip.value_or(electrodes / 2 - 1);
  for (int drive_skip = options.drive_skip.value_or(0); drive_skip <= last_skip; ++drive_skip) {
    std::vector<int> measure_skips{options.measure_skip.value_or(drive_skip)};
    if (!options.measure_skip && drive_skip > 0) measure_skips.push_back(0);
    for (const int measure_skip : measure_skips) {
      for (const Order order : {Order::kFixed, Order::kRotated}) {
        if (options.order.value_or(order) != order) continue;
        patterns.push_back({electrodes, drive_skip, measure_skip, order, Rows::kUndriven});
        patterns.push_back({electrodes, drive_skip, measure_skip, order, Rows::kAll});
        patterns.push_back({electrodes, drive_skip, measure_skip, order, Rows::kDistant});
        if (measure_skip == 0) patterns.push_back({electrodes, drive_skip, 0, order, Rows::kAll, false, true});
        // Without the reciprocal rows the two orders are the same.
        if (measure_skip == drive_skip && (options.order || order == Order::kFixed)) {
          patterns.push_back({electrodes, drive_skip, measure_skip, Order::kFixed, Rows::kIndependent});
        }
      }
    }
  }
  for (VectorPattern pattern : auto(patterns)) {
    pattern.is_interleaved = true;
    if (pattern.rows != Rows::kIndependent) patterns.push_back(pattern);
  }
  if (options.kind == InputOptions::Kind::kPotentials) {
    std::erase_if(patterns, [](const VectorPattern& pattern) { return !pattern.is_single_ended; });
  }
  return patterns;
}

double disc_voltage(const Measurement& row, int electrodes) {
  const auto chord = [&](int a, int b) { return std::abs(std::sin(std::numbers::pi * (a - b) / electrodes)); };
  return std::log(chord(row.sink, row.plus) * chord(row.source, row.minus) /
                  (chord(row.source, row.plus) * chord(row.sink, row.minus)));
}

Measurement to_differential(const Measurement& row, int electrodes) {
  return row.minus == kGround ? Measurement{row.source, row.sink, (row.plus + 1) % electrodes, row.plus} : row;
}

std::vector<double> compute_differences(const MeasurementTable& table, std::span<const std::complex<float>> values,
                                        int electrodes) {
  std::map<Measurement, std::complex<float>> potentials;
  std::vector<double> differences(table.size(), NAN);
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (table[index].minus != kGround) {
      differences[index] = get_signed_magnitude(values[index]);
    } else if (!std::isnan(values[index].real())) {
      potentials.emplace(table[index], values[index]);
    }
  }
  for (std::size_t index = 0; index < table.size() && !potentials.empty(); ++index) {
    const Measurement& row = table[index];
    const auto next = potentials.find({row.source, row.sink, (row.plus + 1) % electrodes, kGround});
    if (row.plus < electrodes && next != potentials.end()) {
      differences[index] = get_signed_magnitude(next->second - values[index]);
    }
  }
  return differences;
}

std::vector<DiscComparison> compare_with_disc(const MeasurementTable& table,
                                              std::span<const std::complex<float>> values, int electrodes) {
  const std::vector<double> differences = compute_differences(table, values, electrodes);
  std::vector<DiscComparison> points;
  std::map<int, std::vector<std::size_t>> points_by_channel;
  for (std::size_t index = 0; index < table.size(); ++index) {
    const Measurement row = to_differential(table[index], electrodes);
    if (touches_drive(row) || !std::isfinite(differences[index])) continue;
    if (table[index].minus == kGround) points_by_channel[row.minus].push_back(points.size());
    points.push_back({disc_voltage(row, electrodes), differences[index]});
  }
  for (const auto& [channel, indices] : points_by_channel) {
    DiscComparison sum{0, 0};
    for (const std::size_t index : indices) sum = {sum.model + points[index].model, sum.data + points[index].data};
    const auto count = static_cast<double>(indices.size());
    for (const std::size_t index : indices) {
      points[index] = {points[index].model - sum.model / count, points[index].data - sum.data / count};
    }
  }
  return points;
}

bool has_voltage_signs(const MeasurementTable& table, std::span<const std::complex<float>> values, int electrodes) {
  constexpr double kMinNetAgreement = 0.95;
  int count = 0, net_positive = 0, net_agreement = 0;
  for (const auto& [model, data] : compare_with_disc(table, values, electrodes)) {
    ++count;
    net_positive += data > 0 ? 1 : -1;
    net_agreement += data * model > 0 ? 1 : -1;
  }
  return std::max(std::abs(net_positive), std::abs(net_agreement)) > kMinNetAgreement * count;
}

double compute_disc_misfit(const MeasurementTable& table, std::span<const std::complex<float>> values, int electrodes) {
  // Square roots, so that the few large values beside the drive do not decide alone.
  const auto compress = [](double value) { return std::copysign(std::sqrt(std::abs(value)), value); };
  std::vector<DiscComparison> points = compare_with_disc(table, values, electrodes);
  for (DiscComparison& point : points) point = {compress(point.model), compress(point.data)};
  const bool magnitudes = std::ranges::none_of(points, [](const auto& point) { return point.data < 0; });

  double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  for (auto [model, data] : points) {
    if (magnitudes) model = std::abs(model);
    x += model;
    y += data;
    xx += model * model;
    xy += model * data;
    yy += data * data;
  }
  const auto n = static_cast<double>(points.size());
  const double sign = xy < 0 ? -1 : 1;  // The pairs may have been taken the other way round.
  const double correlation = sign * (n * xy - x * y) / std::sqrt((n * xx - x * x) * (n * yy - y * y));
  if (!std::isfinite(correlation) || correlation <= 0) return 1;
  // A correlation overlooks an offset, which voltages do not have.
  return std::max({0.0, 1 - correlation * correlation, 1 - xy * xy / (xx * yy)});
}

}  // namespace eit
