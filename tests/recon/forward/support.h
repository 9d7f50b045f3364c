#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <format>
#include <random>
#include <span>
#include <vector>

#include "protocol/util/directory_cache.h"
#include "recon/forward/forward_operator.h"
#include "recon/forward/four_terminal.h"
#include "recon/forward/simulator.h"

namespace eit::test {

/// 15 mm across, with the default floor electrodes and liquid.
inline const Sensor kWell{.electrode_width_mm = 0.6, .shape = Sensor::Shape::kWell};

/// The same with electrodes that reach 1.2 mm up the wall.
inline const Sensor kWallWell{
    .electrode_width_mm = 1, .shape = Sensor::Shape::kWell, .electrodes_on = Sensor::Surface::kWall};

/// Nothing in it changes with height.
inline const Sensor kDiscLikeWell{
    .shape = Sensor::Shape::kWell, .layer_mm = 3, .electrodes_on = Sensor::Surface::kWall, .electrode_length_mm = 3};

inline MeasurementTable four_terminal_table(const Sensor& sensor, int skip = 0) {
  return FourTerminal(sensor, single_ended_table(sensor.electrodes, skip)).table();
}

inline double distance(const Eigen::VectorXd& values, const Eigen::VectorXd& expected) {
  return (values - expected).norm() / expected.norm();
}

inline Eigen::VectorXd change(const Eigen::VectorXd& values, const Eigen::VectorXd& reference) {
  return values.array() / reference.array() - 1;
}

inline std::span<const double> as_span(const Eigen::VectorXd& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

/// `at(x, y)` for each inside pixel.
template <class Function>
std::vector<float> pixels_of(Grid grid, Function at) {
  std::vector<float> values;
  for (const int pixel : grid.inside_pixels())
    values.push_back(at(grid.x(pixel % grid.size), grid.y(pixel / grid.size)));
  return values;
}

/// The conductivity of each inside pixel, from an image of its change.
inline std::vector<float> conductivity(std::span<const float> image, Grid grid = {}) {
  std::vector<float> values;
  for (const int pixel : grid.inside_pixels()) values.push_back(1 + image[pixel]);
  return values;
}

/// A simulator of one frequency under adjacent drive.
struct Bench {
  explicit Bench(const Sensor& sensor, double contact = 0.1)
      : layout{single_ended_table(sensor.electrodes, 0), {1e4}},
        four_terminal(sensor, layout.table),
        simulator(sensor, layout, 1e-4, contact) {}

  [[nodiscard]] Eigen::VectorXd measure(const Scene& scene) const {
    return four_terminal.values(simulator.measure(scene)).real();
  }

  Layout layout;
  FourTerminal four_terminal;
  Simulator simulator;
};

/// An empty directory for a test's files, which lasts as long as this does.
struct ScratchDirectory {
  ScratchDirectory() { std::filesystem::create_directory(path); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / std::format("eitd-{:x}", std::random_device{}());
};

/// The tests of one program share their wells' models.
inline std::shared_ptr<const ByteCache> get_shared_cache() {
  static const ScratchDirectory directory;
  return std::make_shared<DirectoryCache>(directory.path);
}

}  // namespace eit::test
