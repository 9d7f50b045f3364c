#include "recon/preprocess/health/wiring.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "recon/forward/forward_operator.h"
#include "recon/math/median.h"
#include "recon/preprocess/health/faults.h"

namespace eit {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

double wrapped(double angle_rad) { return std::remainder(angle_rad, kTurn); }

}  // namespace

std::optional<std::vector<int>> better_channel_map(const Inspector& inspector, const Sensor& sensor,
                                                   const Layout& layout, const FrameSet& frame, int frequency) {
  constexpr int kMostElectrodes = 32;
  constexpr int kMostSwaps = 4;
  constexpr double kGoodFit = 0.05;
  if (sensor.electrodes > kMostElectrodes) return std::nullopt;
  Sensor trial = sensor;
  trial.channel_map.resize(sensor.electrodes);
  for (int channel = 0; channel < sensor.electrodes; ++channel)
    trial.channel_map[channel] = sensor.electrode_of(channel);
  const auto misfit = [&] {
    const FourTerminal four_terminal(trial, layout, inspector.impedance());
    std::vector<int> rows(four_terminal.table().size());
    std::ranges::iota(rows, 0);
    return Expectation(inspector.impedance(), four_terminal.table(), {})
        .misfit(four_terminal.values(frame).col(frequency).real(), rows);
  };

  std::vector<int>& map = trial.channel_map;
  const double first = misfit();
  double least = first;
  for (int swaps = 0; swaps < kMostSwaps && least > kGoodFit; ++swaps) {
    std::vector<int> best = map;
    constexpr double kClearlyBetter = 0.9;
    double bar = kClearlyBetter * least;
    for (int one = 0; one < sensor.electrodes; ++one) {
      for (int other = 0; other < one; ++other) {
        std::swap(map[one], map[other]);
        if (const double error = misfit(); error < bar) {
          least = bar = error;
          best = map;
        }
        std::swap(map[one], map[other]);
      }
    }
    if (best == map) break;
    map = best;
  }
  constexpr double kFarBetter = 0.6;
  return least < kFarBetter * first ? std::optional(map) : std::nullopt;
}

Sighting locate_probe(const Sensor& sensor, const Layout& layout, const Faults& faults, const FrameSet& without,
                      const FrameSet& with, int frequency) {
  const Grid grid{32};
  const FourTerminal four_terminal(sensor, layout, empty_impedance(sensor));
  Sensor modelled = sensor;
  modelled.sensitivity_file.clear();
  const ForwardOperator model(modelled, four_terminal.table(), grid);
  const std::vector<int> rows = good_rows(four_terminal.table(), faults);
  const Eigen::VectorXd sizes = model.uniform()(rows).cwiseAbs();
  const Eigen::VectorXd weights = sizes.cwiseMax(median(sizes)).cwiseInverse();

  // A probe raises the liquid, and a hand warms it; what is common to all measurements is therefore taken out.
  const auto weighted = [&](const FrameSet& frame) -> Eigen::VectorXd {
    return four_terminal.values(frame).col(frequency)(rows).real().cwiseProduct(weights);
  };
  const auto apart_from = [](const Eigen::VectorXd& common, const Eigen::VectorXd& vector) -> Eigen::VectorXd {
    return (vector - common * common.dot(vector) / common.squaredNorm()).normalized();
  };
  const Eigen::VectorXd change = apart_from(weighted(without), weighted(with));
  const Eigen::VectorXd uniform = model.uniform()(rows).cwiseProduct(weights);

  Sighting best{};
  const std::vector<int> pixels = grid.inside_pixels();
  for (int k = 0; k < std::ssize(pixels); ++k) {
    const Eigen::VectorXd effect = model.sensitivity().col(k)(rows).cast<double>().cwiseProduct(weights);
    const double match = std::abs(apart_from(uniform, effect).dot(change));
    const double x = grid.x(pixels[k] % grid.size);
    const double y = grid.y(pixels[k] / grid.size);
    if (match > best.match) best = {std::atan2(y, x), std::hypot(x, y), match};
  }
  return best;
}

bool tells_mirror(const Sensor& sensor, std::array<int, 2> electrodes) {
  return std::abs(std::sin(sensor.electrode_angle_rad(electrodes[0]) - sensor.electrode_angle_rad(electrodes[1]))) >
         0.7;
}

std::optional<Sensor> reoriented(const Sensor& sensor, std::array<int, 2> electrodes, std::array<double, 2> seen_rad) {
  const double pitch = kTurn / sensor.electrodes;
  // No hand is steadier than this.
  const double slack = std::max(pitch / 2, kTurn / 32);
  for (const int sense : {1, -1}) {
    const double first = sensor.electrode_angle_rad(electrodes[0]) - sense * seen_rad[0];
    const double gap = wrapped(sensor.electrode_angle_rad(electrodes[1]) - sense * seen_rad[1] - first);
    if (std::abs(gap) > 1.5 * slack) continue;
    const double own = sensor.electrode_angle_rad(0);
    const double shift = wrapped(first + gap / 2 + sense * own - own);
    if (sense == 1 && std::abs(shift) < slack) return sensor;
    Sensor real = sensor;
    real.clockwise = sensor.clockwise == (sense == 1);
    real.first_electrode_deg =
        std::fmod(sensor.first_electrode_deg + 360 * (2 + std::round(shift / pitch) / sensor.electrodes), 360);
    return real;
  }
  return std::nullopt;
}

int nearest_electrode(const Sensor& sensor, double angle_rad) {
  const double turns = wrapped(angle_rad - sensor.electrode_angle_rad(0)) / kTurn * (sensor.clockwise ? -1 : 1);
  return static_cast<int>(std::lround((turns + 1) * sensor.electrodes)) % sensor.electrodes;
}

std::vector<int> equivalent_channel_map(const Sensor& sensor, const Sensor& real) {
  std::vector<int> map(sensor.electrodes);
  for (int channel = 0; channel < sensor.electrodes; ++channel) {
    map[channel] = nearest_electrode(sensor, real.electrode_angle_rad(sensor.electrode_of(channel)));
  }
  return map;
}

}  // namespace eit
