#include "recon/preprocess/health/expectation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "recon/forward/contact.h"
#include "recon/forward/electrode_model.h"
#include "recon/math/median.h"
#include "recon/preprocess/health/faults.h"

namespace eit {
namespace {

constexpr Resolution kCoarse{.core = 0.15, .edge = 0.4, .growth = 0.8, .rise = 0.2};

/// Against the median pair. An object that touches both electrodes must conduct 50 times as well as the medium for it.
constexpr double kDead = 0.04;

/// A pair with fewer rows, or only ones that the model puts near 0, proves nothing.
constexpr std::size_t kFewestRows = 3;
constexpr double kNearZero = 0.2;

}  // namespace

Eigen::MatrixXd empty_impedance(const Sensor& sensor) {
  const ElectrodeModel model{Mesh(sensor, kCoarse)};
  return model.impedance(Eigen::VectorXd::Ones(model.mesh().cells()), kTypicalContact);
}

Expectation::Expectation(const Eigen::MatrixXd& impedance, MeasurementTable table, const std::vector<int>& rows)
    : electrodes_(static_cast<int>(impedance.rows())),
      table_(std::move(table)),
      corners_(electrodes_),
      readings_(electrodes_) {
  uniform_ = measurements(impedance, table_);
  const Eigen::VectorXd sizes = uniform_.cwiseAbs();
  typical_ = median(sizes);
  weights_ = sizes.cwiseMax(typical_).cwiseInverse();

  std::map<std::pair<int, int>, std::vector<int>> drives;
  std::map<std::pair<int, int>, std::vector<int>> senses;
  std::map<std::array<int, 3>, int> first_row;
  for (const int index : rows) {
    const Measurement& row = table_[index];
    drives[std::minmax(row.source, row.sink)].push_back(index);
    senses[std::minmax(row.plus, row.minus)].push_back(index);
    for (const int electrode : {row.plus, row.minus}) {
      readings_[electrode].push_back(index);
      const auto [first, fresh] = first_row.try_emplace({row.source, row.sink, electrode}, index);
      // A pattern may repeat a drive.
      if (!fresh && table_[first->second] != row) corners_[electrode].push_back({first->second, index});
    }
  }
  for (auto& [pair, own] : drives) drives_.push_back({pair.first, pair.second, std::move(own)});
  for (auto& [pair, own] : senses) senses_.push_back({pair.first, pair.second, std::move(own)});
}

double Expectation::typical(const Values& values, const std::vector<int>& rows) const {
  std::vector<double> sizes;
  sizes.reserve(rows.size());
  for (const int row : rows)
    sizes.push_back(std::abs(values[row]) / std::max(std::abs(uniform_[row]) / typical_, kNearZero));
  return median(std::move(sizes));
}

double Expectation::fit_scale(const Values& values, const std::vector<int>& rows) const {
  std::vector<double> ratios;
  ratios.reserve(rows.size());
  for (const int row : rows) {
    if (std::abs(uniform_[row]) >= typical_) ratios.push_back(values[row] / uniform_[row]);
  }
  return ratios.empty() ? 0 : median(std::move(ratios));
}

bool Expectation::has_model_signs(const Values& values, const std::vector<int>& rows) const {
  constexpr double kMinNetAgreement = 0.95;
  int net_agreement = 0;
  int count = 0;
  for (const int row : rows) {
    if (std::abs(uniform_[row]) <= kNearZero * typical_) continue;
    net_agreement += values[row] * uniform_[row] > 0 ? 1 : -1;
    ++count;
  }
  return std::abs(net_agreement) > kMinNetAgreement * count;
}

double Expectation::misfit(const Values& values, const std::vector<int>& rows) const {
  const double scale = fit_scale(values, rows);
  if (scale == 0) return 1;
  double total = 0;
  for (const int row : rows) total += std::min(1.0, weights_[row] * std::abs(values[row] / scale - uniform_[row]));
  return total / static_cast<double>(rows.size());
}

std::vector<double> Expectation::strengths(const Values& values, const std::vector<Pair>& pairs) const {
  std::vector<double> result;
  std::vector<double> known;
  std::vector<double> ratios;
  for (const Pair& pair : pairs) {
    ratios.clear();
    for (const int row : pair.rows) {
      if (std::abs(uniform_[row]) > kNearZero * typical_) ratios.push_back(std::abs(values[row] / uniform_[row]));
    }
    result.push_back(ratios.size() < kFewestRows ? -1 : median(ratios));
    if (result.back() > 0) known.push_back(result.back());
  }
  const double usual = known.empty() ? 1 : median(std::move(known));
  for (double& strength : result) strength = strength < 0 ? 1 : strength / usual;
  return result;
}

void Expectation::blame(const std::vector<Pair>& pairs, const std::vector<double>& strengths, Faults& faults) const {
  if (std::ranges::min(strengths) >= kDead) return;
  std::vector<std::vector<int>> dead_partners(electrodes_);
  std::vector<int> alive(electrodes_);
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const Pair& pair = pairs[index];
    for (const auto& [one, other] : {std::pair{pair.one, pair.other}, std::pair{pair.other, pair.one}}) {
      // Noise can lift one of a lifted electrode's pairs a little over the limit.
      if (strengths[index] < 3 * kDead) {
        dead_partners[one].push_back(other);
      } else {
        ++alive[one];
      }
    }
  }
  std::vector<int> lifted;
  for (int electrode = 0; electrode < electrodes_; ++electrode) {
    if (is_bad(faults[electrode]) || alive[electrode] > 0 || dead_partners[electrode].size() < 2) continue;
    faults[electrode] = Fault::kLifted;
    lifted.push_back(electrode);
  }
  const auto bad = [&](int electrode) { return is_bad(faults[electrode]); };
  for (const int electrode : lifted) {
    // It may just lie between two lifted ones.
    if (std::ranges::all_of(dead_partners[electrode], bad) && count_bad(faults) < electrodes_) {
      faults[electrode] = Fault::kNone;
    }
  }
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    const Pair& pair = pairs[index];
    if (strengths[index] >= kDead || bad(pair.one) || bad(pair.other)) continue;
    const bool neighbours = pair.other - pair.one == 1 || pair.other - pair.one == electrodes_ - 1;
    faults[pair.one] = faults[pair.other] = neighbours ? Fault::kShorted : Fault::kLifted;
  }
}

void Expectation::find_dead(const Values& values, Faults& faults) const {
  blame(senses_, strengths(values, senses_), faults);
  blame(drives_, strengths(values, drives_), faults);
}

std::vector<int> Expectation::weak_drivers(const Values& values, double share, const Faults& faults) const {
  const std::vector<double> all = strengths(values, drives_);
  std::vector<double> strongest(electrodes_, -1);
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Pair& pair = drives_[index];
    if (is_bad(faults[pair.one]) || is_bad(faults[pair.other])) continue;
    for (const int electrode : {pair.one, pair.other})
      strongest[electrode] = std::max(strongest[electrode], all[index]);
  }
  std::vector<int> weak;
  for (int electrode = 0; electrode < electrodes_; ++electrode) {
    if (strongest[electrode] >= 0 && strongest[electrode] < share) weak.push_back(electrode);
  }
  return weak;
}

double Expectation::stray(const Values& values, double typical, int electrode, const Faults& faults) const {
  constexpr double kCap = 3;
  double total = 0;
  int count = 0;
  const auto bad = [&](int other) { return other != electrode && is_bad(faults[other]); };
  const double scale = typical / typical_;
  for (const auto [first, second] : corners_[electrode]) {
    const Measurement& a = table_[first];
    const Measurement& b = table_[second];
    if (std::ranges::any_of(std::array{a.source, a.sink, a.plus, a.minus, b.plus, b.minus}, bad)) continue;
    // Its potential less that of each neighbour: the sum shows where it lies, and the difference does not depend on it.
    const auto above = [&](const auto& vector, int row) {
      return table_[row].plus == electrode ? vector[row] : -vector[row];
    };
    const double expected_slope = std::abs(above(uniform_, first) - above(uniform_, second));
    if (std::abs(above(uniform_, first) + above(uniform_, second)) > expected_slope) continue;
    const double slope = std::abs(above(values, first) - above(values, second));
    const double offset = std::abs(above(values, first) + above(values, second));
    total += std::fmin(kCap, offset / std::max(slope, scale * expected_slope / 2));
    ++count;
  }
  // At the end of a chain of measurements it has one neighbour, and only a reading many times too large tells.
  for (const int row : corners_[electrode].empty() ? std::span(readings_[electrode]) : std::span<const int>()) {
    constexpr double kManyTimes = 3;
    if (std::ranges::any_of(std::array{table_[row].source, table_[row].sink, table_[row].plus, table_[row].minus}, bad))
      continue;
    total += std::fmin(kCap, weights_[row] * std::abs(values[row]) / (kManyTimes * scale));
    ++count;
  }
  return count > 2 ? total / count : 0;
}

}  // namespace eit
