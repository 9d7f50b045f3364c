#include "tools/emulator/defects/injection.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <vector>

#include "recon/math/median.h"

namespace eit {
namespace {

/// One frequency of a frame set. Its matrices are [channel, drive].
class Circuit {
 public:
  Circuit(const MeasurementTable& table, std::complex<float>* volts) : table_(table), volts_(volts) {
    int channels = 0;
    for (const Measurement& row : table) {
      if (drives_.empty() || drives_.back() != std::pair(row.source, row.sink))
        drives_.emplace_back(row.source, row.sink);
      drive_of_.push_back(static_cast<int>(drives_.size()) - 1);
      channels = std::max({channels, row.source + 1, row.sink + 1});
    }
    potentials_.setZero(channels, std::ssize(drives_));
    currents_.setZero(channels, std::ssize(drives_));
    for (std::size_t row = 0; row < table.size(); ++row) {
      if (table[row].plus < channels) potentials_(table[row].plus, drive_of_[row]) = volts[row];
      currents_(table[row].source, drive_of_[row]) = 1;
      currents_(table[row].sink, drive_of_[row]) = -1;
    }
  }

  void apply(Defect defect, int channel, std::mt19937& random) {
    if (channel >= potentials_.rows()) return;
    const double step = typical_step();
    switch (defect) {
      case Defect::kLifted:
      case Defect::kFloating:
        scale_drives(channel, 0);
        potentials_.row(channel).setZero();
        if (defect == Defect::kFloating) add_noise(channel, 10 * step, random);
        break;
      case Defect::kWeak:
        scale_drives(channel, 0.25);
        break;
      case Defect::kShorted:
        for (int drive = 0; drive < potentials_.cols(); ++drive)
          join(channel, (channel + 1) % static_cast<int>(potentials_.rows()), drive);
        break;
      case Defect::kGrounded:
        for (int drive = 0; drive < potentials_.cols(); ++drive) {
          if (drives_[drive].second != channel) join(channel, drives_[drive].second, drive);
          potentials_.col(drive).array() -= std::complex(potentials_(channel, drive));
        }
        break;
      case Defect::kNoisy:
        add_noise(channel, step / 4, random);
        break;
      case Defect::kClipped:
        clip(channel);
        break;
    }
    for (std::size_t row = 0; row < table_.size(); ++row) {
      if (table_[row].plus < potentials_.rows())
        volts_[row] = std::complex<float>(potentials_(table_[row].plus, drive_of_[row]));
    }
  }

 private:
  [[nodiscard]] double typical_step() const {
    const Eigen::Index steps = potentials_.rows() - 1;
    const Eigen::MatrixXd sizes = (potentials_.topRows(steps) - potentials_.bottomRows(steps)).cwiseAbs();
    return median({sizes.data(), sizes.data() + sizes.size()});
  }

  void scale_drives(int channel, double factor) {
    for (int drive = 0; drive < currents_.cols(); ++drive) {
      if (currents_(channel, drive) != 0) potentials_.col(drive) *= factor;
    }
  }

  void add_noise(int channel, double volts, std::mt19937& random) {
    std::normal_distribution<double> noise;
    for (auto& value : potentials_.row(channel)) value += volts * std::complex<double>{noise(random), noise(random)};
  }

  void clip(int channel) {
    const double limit =
        (potentials_.row(channel).array().abs() * (1 - currents_.row(channel).array().abs())).maxCoeff() / 2;
    for (auto& value : potentials_.row(channel)) {
      if (std::abs(value) > limit) value *= limit / std::abs(value);
    }
  }

  /// The potentials for any currents. What the drives do not reach follows from reciprocity, or else is given the
  /// impedance of a typical electrode.
  [[nodiscard]] Eigen::MatrixXcd impedance() const {
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(currents_.rows(), currents_.rows());
    const Eigen::MatrixXd inverse =
        currents_.transpose() * (currents_ * currents_.transpose() + 1e-8 * identity).inverse();
    const Eigen::MatrixXd rest = identity - currents_ * inverse;
    const Eigen::MatrixXcd reached = potentials_.lazyProduct(inverse);
    const std::complex<double> own =
        potentials_.cwiseProduct(currents_).sum() / (2.0 * static_cast<double>(currents_.cols()));
    return reached + reached.transpose().lazyProduct(rest) + own * rest;
  }

  /// Passes the current between two channels that brings them to one potential.
  void join(int one, int other, int drive) {
    if (impedance_.size() == 0) impedance_ = impedance();
    const Eigen::VectorXcd field = impedance_.col(one) - impedance_.col(other);
    const std::complex<double> across = field[one] - field[other];
    if (across == 0.0) return;
    potentials_.col(drive) -= field * ((potentials_(one, drive) - potentials_(other, drive)) / across);
  }

  const MeasurementTable& table_;
  std::complex<float>* volts_;
  std::vector<std::pair<int, int>> drives_;
  std::vector<int> drive_of_;
  Eigen::MatrixXcd potentials_;
  Eigen::MatrixXd currents_;
  Eigen::MatrixXcd impedance_;  // Of the healthy circuit.
};

}  // namespace

void inject(Defect defect, int channel, const MeasurementTable& table, FrameSet& frame, std::mt19937& random) {
  for (std::size_t first = 0; first < frame.volts.size(); first += table.size()) {
    Circuit(table, &frame.volts[first]).apply(defect, channel, random);
  }
}

}  // namespace eit
