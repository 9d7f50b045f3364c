#include "recon/forward/resample.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <numeric>
#include <set>

#include "protocol/util/error.h"
#include "recon/forward/four_terminal.h"
#include "recon/forward/pixel_model.h"
#include "recon/math/median.h"

namespace eit {
namespace {

/// Of a measurement against its canonical one.
int sign(const Measurement& row) { return (row.source < row.sink) == (row.plus < row.minus) ? 1 : -1; }

MeasurementTable without_reciprocals(const MeasurementTable& table) {
  std::set<Measurement> seen;
  MeasurementTable firsts;
  for (const Measurement& row : table) {
    if (seen.insert(canonical(row)).second) firsts.push_back(row);
  }
  return firsts;
}

struct SignedRow {
  int row;
  int sign;
};

/// The matrix's row for each row of the table.
std::vector<SignedRow> match_rows(const Sensor& sensor, const MeasurementTable& table, std::size_t rows) {
  const MeasurementTable adjacent =
      FourTerminal({.electrodes = sensor.electrodes}, single_ended_table(sensor.electrodes, 0)).table();
  const MeasurementTable reduced = without_reciprocals(table);
  for (const MeasurementTable& order : {table, reduced, adjacent, without_reciprocals(adjacent)}) {
    if (order.size() != rows) continue;
    std::map<Measurement, int> row_of;
    for (int row = 0; row < std::ssize(order); ++row) row_of.emplace(canonical(order[row]), row);
    std::vector<SignedRow> matches;
    for (const Measurement& row : table) {
      const auto found = row_of.find(canonical(row));
      if (found != row_of.end()) matches.push_back({found->second, sign(row) * sign(order[found->second])});
    }
    if (matches.size() == table.size()) return matches;
  }
  throw InputError(
      std::format("{} has {} rows, but the input has {} measurements, or {} without reciprocal ones: give "
                  "sensor.sensitivity_file a row for each",
                  sensor.sensitivity_file, rows, table.size(), reduced.size()));
}

/// For each of the user's pixels, the grid's pixels under the sample points that are nearer to it than to any other.
std::vector<std::vector<int>> territories(const Sensor& sensor, Grid grid) {
  const OwnSensitivity& own = *sensor.own_sensitivity;
  const int count = static_cast<int>(own.x_mm.size());
  const auto place = [&](int i) { return Eigen::Vector2d(sensor.radii(own.x_mm[i]), sensor.radii(own.y_mm[i])); };
  std::vector<int> by_x(count);
  std::ranges::iota(by_x, 0);
  std::ranges::stable_sort(by_x, {}, [&](int i) { return own.x_mm[i]; });
  const auto nearest = [&](const Eigen::Vector2d& point) {
    const auto start =
        std::ranges::lower_bound(by_x, point.x(), {}, [&](int i) { return place(i).x(); }) - by_x.begin();
    std::pair<double, int> best{INFINITY, 0};
    for (const int step : {1, -1}) {
      for (auto i = start + std::min(step, 0); i >= 0 && i < count; i += step) {
        const Eigen::Vector2d offset = place(by_x[i]) - point;
        if (offset.x() * offset.x() > best.first) break;
        best = std::min(best, {offset.squaredNorm(), by_x[i]});
      }
    }
    return best.second;
  };

  const std::vector<int> inside = nearest_inside(grid);
  const auto pixel_at = [&](const Eigen::Vector2d& point) {
    const auto strip = [&](double at) { return std::clamp(static_cast<int>(at * grid.size / 2), 0, grid.size - 1); };
    return inside[strip(1 - point.y()) * grid.size + strip(1 + point.x())];
  };
  constexpr Grid kSamples{256};
  std::vector<std::vector<int>> result(count);
  for (const int sample : kSamples.inside_pixels()) {
    const Eigen::Vector2d point(kSamples.x(sample % kSamples.size), kSamples.y(sample / kSamples.size));
    result[nearest(point)].push_back(pixel_at(point));
  }
  for (int i = 0; i < count; ++i) {
    if (result[i].empty()) result[i].push_back(pixel_at(place(i)));
  }
  return result;
}

void scale_rows(RowMatrix& matrix, const Eigen::VectorXf& wanted, const std::string& file) {
  // Where a row nearly cancels, its sum says nothing of its scale, unless the user has already made it 1.
  const Eigen::ArrayXd sums = matrix.cast<double>().rowwise().sum();
  const Eigen::ArrayXd sizes = matrix.cast<double>().cwiseAbs().rowwise().sum();
  const Eigen::ArrayX<bool> telling = sums.abs() > 0.02 * sizes || (sums.abs() - 1).abs() < 1e-3;
  std::vector<double> scales;
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    if (telling[row]) scales.push_back(wanted[row] / sums[row]);
  }
  if (2 * std::ssize(scales) < matrix.rows()) {
    throw InputError(std::format(
        "most rows of {} sum to nearly 0, so it is no sensitivity matrix: check sensor.sensitivity_file", file));
  }
  const double usual = median(scales);
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    matrix.row(row) *= static_cast<float>(telling[row] ? wanted[row] / sums[row] : usual);
  }
}

}  // namespace

RowMatrix resample_own_sensitivity(const Sensor& sensor, const MeasurementTable& table, Grid grid,
                                   const Eigen::VectorXf& row_sums) {
  const OwnSensitivity& own = *sensor.own_sensitivity;
  const std::size_t columns = own.x_mm.size();
  const std::vector<SignedRow> rows = match_rows(sensor, table, own.values.size() / columns);
  const std::vector<std::vector<int>> pixels = territories(sensor, grid);
  RowMatrix result = RowMatrix::Zero(std::ssize(table), std::ssize(grid.inside_pixels()));
  for (Eigen::Index row = 0; row < result.rows(); ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const float share = rows[row].sign * own.values[rows[row].row * columns + column] / pixels[column].size();
      for (const int pixel : pixels[column]) result(row, pixel) += share;
    }
  }
  scale_rows(result, row_sums, sensor.sensitivity_file);
  return result;
}

}  // namespace eit
