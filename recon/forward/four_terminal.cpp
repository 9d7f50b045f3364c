#include "recon/forward/four_terminal.h"

#include <cmath>
#include <format>
#include <map>

#include "protocol/util/error.h"
#include "recon/forward/electrode_model.h"
#include "recon/math/median.h"

namespace eit {
namespace {

void check_electrodes(const Sensor& sensor, const MeasurementTable& reported) {
  int used = 0;
  for (const Measurement& row : reported) {
    if (std::min({row.source, row.sink, row.plus}) < 0 || row.minus < kGround) {
      throw InputError("the measurement table names an electrode below 1: number the electrodes from 1");
    }
    // Instruments report unconnected single-ended channels too, so those prove nothing.
    used = std::max({used, row.source + 1, row.sink + 1, row.minus == kGround ? 0 : std::max(row.plus, row.minus) + 1});
  }
  // Some patterns drive only every second or fourth electrode.
  if (used > sensor.electrodes || used < sensor.electrodes - sensor.electrodes / 8) {
    throw InputError(
        std::format("the measurements use {} electrodes, but sensor.electrodes is {}: describe the sensor that "
                    "they were made with",
                    used, sensor.electrodes));
  }
}

bool four_electrodes(const Measurement& row) {
  const auto driven = [&](int electrode) { return electrode == row.source || electrode == row.sink; };
  return row.source != row.sink && row.plus != row.minus && !driven(row.plus) && !driven(row.minus);
}

}  // namespace

FourTerminal::FourTerminal(const Sensor& sensor, const MeasurementTable& reported)
    : reported_rows_(std::ssize(reported)) {
  check_electrodes(sensor, reported);
  MeasurementTable wired;
  std::map<Measurement, int> row_of;
  for (const Measurement& row : reported) {
    wired.push_back(sensor.wired(row));
    row_of.emplace(wired.back(), static_cast<int>(wired.size()) - 1);
  }
  for (int index = 0; index < reported_rows_; ++index) {
    Measurement row = wired[index];
    Rows rows{index, kGround};
    if (row.minus == kGround) {
      row.minus = (row.plus + 1) % sensor.electrodes;
      const auto neighbour = row_of.find({row.source, row.sink, row.minus, kGround});
      if (row.plus >= sensor.electrodes || neighbour == row_of.end()) continue;
      rows.minus = neighbour->second;
    }
    if (!four_electrodes(row)) continue;
    table_.push_back(row);
    rows_.push_back(rows);
  }
  if (table_.empty()) {
    throw InputError(
        "no measurement is between two electrodes that carry no current: measure every electrode under each drive");
  }
}

FourTerminal::FourTerminal(const Sensor& sensor, const Layout& layout, const Eigen::MatrixXd& impedance)
    : FourTerminal(sensor, layout.table) {
  if (!layout.magnitudes) return;
  constexpr double kNearZero = 0.1;
  const Eigen::VectorXd all = measurements(impedance, table_);
  const double least = kNearZero * median(all.cwiseAbs());
  std::size_t kept = 0;
  for (std::size_t index = 0; index < table_.size(); ++index) {
    if (rows_[index].minus != kGround)
      throw InputError("magnitudes against ground cannot be imaged: measure differences");
    if (std::abs(all[static_cast<Eigen::Index>(index)]) < least) continue;
    table_[kept] = table_[index];
    rows_[kept++] = rows_[index];
  }
  table_.resize(kept);
  rows_.resize(kept);
  expected_ = measurements(impedance, table_);
  std::map<Measurement, int> first_of;
  for (int index = 0; index < std::ssize(table_); ++index) {
    const auto [first, fresh] = first_of.emplace(canonical(table_[index]), index);
    if (!fresh) twins_.emplace_back(first->second, index);
  }
}

FrameSet FourTerminal::restored(FrameSet frame) const {
  if (!magnitudes()) return frame;
  const Eigen::MatrixXd all = differences(frame).cwiseAbs();
  for (Eigen::Index frequency = 0; frequency < all.cols(); ++frequency) {
    Eigen::VectorXd sizes = all.col(frequency);
    for (const auto& [one, other] : twins_) {
      if (sizes[one] == 0 || sizes[other] == 0) sizes[one] = sizes[other] = sizes[one] + sizes[other];
    }
    for (Eigen::Index row = 0; row < sizes.size(); ++row) {
      frame.volts[frequency * reported_rows_ + rows_[row].plus] =
          static_cast<float>(std::copysign(sizes[row], expected_[row]));
    }
  }
  return frame;
}

FrameSet FourTerminal::fill_missing(FrameSet frame, const FrameSet& reference) const {
  if (frame.volts.size() != reference.volts.size()) return frame;
  for (Eigen::Index first = 0; first + reported_rows_ <= std::ssize(frame.volts); first += reported_rows_) {
    const auto fill = [&](int row, int twin_row) {
      const Eigen::Index index = first + rows_[row].plus;
      const Eigen::Index twin = first + rows_[twin_row].plus;
      if (frame.volts[index] != 0.0F || reference.volts[twin] == 0.0F) return;
      frame.volts[index] = std::abs(frame.volts[twin] * reference.volts[index] / reference.volts[twin]);
    };
    for (const auto& [one, other] : twins_) {
      fill(one, other);
      fill(other, one);
    }
  }
  return frame;
}

const MeasurementTable& FourTerminal::table() const { return table_; }

Eigen::MatrixXcd FourTerminal::values(const FrameSet& frame) const {
  return magnitudes() ? differences(restored(frame)) : differences(frame);
}

Eigen::MatrixXcd FourTerminal::differences(const FrameSet& frame) const {
  const Eigen::Map<const Eigen::MatrixXcf> volts(frame.volts.data(), reported_rows_,
                                                 std::ssize(frame.volts) / reported_rows_);
  Eigen::MatrixXcd result(rows_.size(), volts.cols());
  for (Eigen::Index frequency = 0; frequency < volts.cols(); ++frequency) {
    const auto at = [&](int row) { return row == kGround ? 0.0 : std::complex<double>(volts(row, frequency)); };
    for (Eigen::Index i = 0; i < result.rows(); ++i) result(i, frequency) = at(rows_[i].plus) - at(rows_[i].minus);
  }
  return result;
}

}  // namespace eit
