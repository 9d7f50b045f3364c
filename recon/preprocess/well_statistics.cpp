#include "recon/preprocess/well_statistics.h"

#include <cmath>
#include <format>

#include "protocol/util/checksum.h"
#include "recon/preprocess/drift_statistics.h"
#include "recon/preprocess/reference.h"

namespace eit {
namespace {

/// Of the whole build's duration.
constexpr double kWellModelFraction = 0.45;

}  // namespace

WellStatistics::WellStatistics(const Sensor& sensor, const MeasurementTable& table,
                               const std::vector<double>& frequencies_hz, Grid grid, const ByteCache* cache,
                               const std::function<void(double)>& report_progress)
    : forward(sensor, table, grid, {}, cache),
      model(sensor, table, cache, [&](double fraction) { report_progress(kWellModelFraction * fraction); }) {
  const auto build = [&] {
    const DataSubspace subspace(forward, grid, list_all_rows(std::ssize(table)));
    return MatrixList{build_drift_factor(sensor, table, frequencies_hz, model, subspace, {}, [&](double fraction) {
      report_progress(std::lerp(kWellModelFraction, 1, fraction));
    })};
  };
  const std::uint64_t own_matrix = sensor.own_sensitivity ? checksum(bytes_of(sensor.own_sensitivity->values)) : 0;
  std::string key = std::format("drift {} {} {}", grid.size, own_matrix, make_cache_key(sensor, table));
  for (const double hz : frequencies_hz) key += std::format("{:.4g} ", hz);
  drift_factor = std::move(load_or_build(cache, key, build).front());
}

}  // namespace eit
