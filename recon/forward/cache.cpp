#include "recon/forward/cache.h"

#include <array>
#include <cstring>
#include <format>

#include "protocol/util/checksum.h"

namespace eit {
namespace {

/// Raise it with any change to the meshes, the elements, the drift prior or what is stored.
constexpr int kCacheVersion = 6;

using MatrixShape = std::array<Eigen::Index, 2>;

/// The cache guarantees that `bytes` are those that were stored.
MatrixList deserialize_matrices(std::string_view bytes) {
  const auto read = [&](void* target, std::size_t size) {
    std::memcpy(target, bytes.data(), size);
    bytes.remove_prefix(size);
  };
  MatrixList matrices;
  while (!bytes.empty()) {
    MatrixShape shape{};
    read(shape.data(), sizeof shape);
    Eigen::MatrixXf& matrix = matrices.emplace_back(shape[0], shape[1]);
    read(matrix.data(), bytes_of(matrix).size());
  }
  return matrices;
}

}  // namespace

MatrixList load_or_build(const ByteCache* cache, const std::string& key, const std::function<MatrixList()>& build) {
  if (cache == nullptr) return build();
  if (const std::optional<std::string> bytes = cache->load(key)) return deserialize_matrices(*bytes);
  MatrixList matrices = build();
  std::string bytes;
  for (const Eigen::MatrixXf& matrix : matrices) {
    bytes.append(bytes_of(MatrixShape{matrix.rows(), matrix.cols()})).append(bytes_of(matrix));
  }
  cache->store(key, bytes);
  return matrices;
}

std::string make_cache_key(const Sensor& sensor, const MeasurementTable& table) {
  std::string key;
  const auto add = [&](auto... values) { ((key += std::format("{} ", values)), ...); };
  add(kCacheVersion, sensor.diameter_mm, sensor.electrodes, sensor.electrode_width_mm, sensor.first_electrode_deg);
  add(sensor.clockwise, sensor.height_mm, sensor.layer_mm, sensor.floor_electrodes(), sensor.electrode_ring_mm);
  add(sensor.electrode_length_mm, checksum(bytes_of(table)));
  return key;
}

}  // namespace eit
