#pragma once

#include <Eigen/Core>
#include <functional>
#include <string>
#include <vector>

#include "protocol/types/sensor.h"
#include "protocol/util/byte_cache.h"

namespace eit {

using MatrixList = std::vector<Eigen::MatrixXf>;

/// What `build` returned for `key` before, if `cache` has it; otherwise builds and stores. `cache` may be null.
MatrixList load_or_build(const ByteCache* cache, const std::string& key, const std::function<MatrixList()>& build);

/// Identifies a well's geometry, a table and the version of the code that builds models from them.
std::string make_cache_key(const Sensor& sensor, const MeasurementTable& table);

}  // namespace eit
