#include "recon/preprocess/health/survey.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "recon/math/median.h"
#include "recon/preprocess/health/diagnosis.h"
#include "recon/preprocess/health/faults.h"
#include "recon/preprocess/health/inspector.h"
#include "recon/preprocess/health/wiring.h"

namespace eit {
namespace {

/// Times the median electrode's impedance.
constexpr double kPoorContact = 5;

FrameSet mean_of(const FourTerminal& four_terminal, std::span<const FrameSet> frames) {
  std::vector<std::complex<double>> sum(frames[0].volts.size());
  for (const FrameSet& reported : frames) {
    const FrameSet frame = four_terminal.restored(reported);
    for (std::size_t i = 0; i < sum.size(); ++i)
      sum[i] += std::complex<double>(frame.volts[i]) / static_cast<double>(frames.size());
  }
  return {.volts = {sum.begin(), sum.end()}};
}

/// Each electrode's commonest fault, unless it showed only once: a loose wire comes and goes.
Faults recurring_faults(const Inspector& inspector, std::span<const FrameSet> frames, int electrodes) {
  std::vector<std::array<int, kFaultNames.size()>> votes(electrodes);
  for (std::size_t k = 0; k < frames.size(); ++k) {
    const Faults faults = inspector.inspect(frames[k], {.earlier = &frames[k == 0 ? 1 : k - 1]}).faults;
    for (int electrode = 0; electrode < electrodes; ++electrode)
      ++votes[electrode][static_cast<std::size_t>(faults[electrode])];
  }
  Faults faults(electrodes);
  for (int electrode = 0; electrode < electrodes; ++electrode) {
    const auto& own = votes[electrode];
    if (own[0] + 1 < std::ssize(frames))
      faults[electrode] = static_cast<Fault>(std::max_element(own.begin() + 1, own.end()) - own.begin());
  }
  return faults;
}

/// One frequency's readings against the bulk of the medium: the median of the electrodes that are not driven.
std::vector<std::complex<double>> against_bulk(const MeasurementTable& table, const std::complex<float>* volts) {
  std::map<std::pair<int, int>, std::array<std::vector<double>, 2>> idle;
  for (std::size_t index = 0; index < table.size(); ++index) {
    const Measurement& row = table[index];
    if (row.plus == row.source || row.plus == row.sink) continue;
    auto& [real, imaginary] = idle[{row.source, row.sink}];
    real.push_back(volts[index].real());
    imaginary.push_back(volts[index].imag());
  }
  std::map<std::pair<int, int>, std::complex<double>> bulk;
  for (const auto& [drive, parts] : idle) bulk[drive] = {median(parts[0]), median(parts[1])};
  std::vector<std::complex<double>> result(volts, volts + table.size());
  for (std::size_t index = 0; index < table.size(); ++index)
    result[index] -= bulk[{table[index].source, table[index].sink}];
  return result;
}

/// By row, from the steps between frame sets, which a slow drift hardly affects. What a drive's readings have in
/// common drops out of the measurements, and does not count.
std::vector<double> noise_variances(const MeasurementTable& table, std::span<const FrameSet> frames,
                                    std::size_t offset) {
  std::vector<double> variances(table.size());
  std::vector<std::complex<float>> step(table.size());
  for (std::size_t k = 1; k < frames.size(); ++k) {
    for (std::size_t row = 0; row < step.size(); ++row)
      step[row] = frames[k].volts[offset + row] - frames[k - 1].volts[offset + row];
    const auto own = against_bulk(table, step.data());
    for (std::size_t row = 0; row < own.size(); ++row)
      variances[row] += std::norm(own[row]) / (4.0 * static_cast<double>(frames.size() - 1));
  }
  return variances;
}

void measure_electrodes(const Sensor& sensor, const MeasurementTable& table, double current_a, double typical_v,
                        std::span<const FrameSet> frames, Survey& result) {
  const std::size_t offset = result.best_frequency * table.size();
  const auto readings = against_bulk(table, &result.mean.volts[offset]);
  const std::vector<double> variances = noise_variances(table, frames, offset);
  std::vector<std::vector<double>> noises(sensor.electrodes);
  for (std::size_t index = 0; index < table.size(); ++index) {
    const Measurement row = sensor.wired(table[index]);
    Survey::Electrode& electrode = result.electrodes[row.plus];
    if (row.plus == row.source || row.plus == row.sink) {
      // The larger, since a drive with a lifted partner carries no current.
      electrode.ohms = std::max(electrode.ohms, std::abs(readings[index]) / current_a);
      electrode.driven_v = std::max<double>(electrode.driven_v, std::abs(result.mean.volts[offset + index]));
      continue;
    }
    noises[row.plus].push_back(variances[index]);
    if (is_bad(result.faults[row.plus]) && result.faults[row.plus] != Fault::kClipped) continue;
    for (std::size_t i = index; i < result.mean.volts.size(); i += table.size()) {
      result.peak_v = std::max<double>(result.peak_v, std::abs(result.mean.volts[i]));
    }
  }
  std::vector<double> ohms;
  ohms.reserve(result.electrodes.size());
  for (const Survey::Electrode& electrode : result.electrodes) ohms.push_back(electrode.ohms);
  const double usual_ohms = median(ohms);
  for (int index = 0; index < sensor.electrodes; ++index) {
    Survey::Electrode& electrode = result.electrodes[index];
    electrode.poor_contact = electrode.ohms > kPoorContact * usual_ohms;
    electrode.snr_db = 10 * std::log10(typical_v * typical_v / (2 * median(noises[index])));
  }
}

/// Where only differences are reported, an electrode's noise is that of the measurements that it reads.
void measure_differences(const FourTerminal& four_terminal, double typical_v, std::span<const FrameSet> frames,
                         Survey& result) {
  Eigen::VectorXd variances = Eigen::VectorXd::Zero(std::ssize(four_terminal.table()));
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const Eigen::MatrixXcd step = four_terminal.values(frames[k]) - four_terminal.values(frames[k - 1]);
    variances += step.col(result.best_frequency).real().cwiseAbs2() / (2.0 * static_cast<double>(frames.size() - 1));
  }
  for (int electrode = 0; electrode < std::ssize(result.electrodes); ++electrode) {
    std::vector<double> own;
    for (Eigen::Index index = 0; index < variances.size(); ++index) {
      const Measurement& row = four_terminal.table()[index];
      if (row.plus == electrode || row.minus == electrode) own.push_back(variances[index]);
    }
    result.electrodes[electrode].snr_db = 10 * std::log10(typical_v * typical_v / (own.empty() ? 0 : median(own)));
  }
}

}  // namespace

Survey survey(const Sensor& sensor, const Layout& layout, double current_a, std::span<const FrameSet> frames) {
  const Inspector inspector(sensor, layout);
  Survey result{.electrodes = std::vector<Survey::Electrode>(sensor.electrodes),
                .mean = mean_of(inspector.four_terminal(), frames)};
  const Findings findings =
      inspector.inspect(result.mean, {.known = recurring_faults(inspector, frames, sensor.electrodes)});
  result.faults = findings.faults;
  result.unusable = diagnose_unusable(inspector, result.mean, findings);
  result.misfit = findings.misfit;
  if (result.misfit.empty()) return result;

  result.best_frequency = static_cast<int>(std::ranges::min_element(result.misfit) - result.misfit.begin());
  const Eigen::VectorXd sizes = inspector.four_terminal().values(result.mean).col(result.best_frequency).cwiseAbs();
  result.single_ended = layout.table[0].minus == kGround;
  if (result.single_ended) {
    measure_electrodes(sensor, layout.table, current_a, median(sizes), frames, result);
  } else {
    measure_differences(inspector.four_terminal(), median(sizes), frames, result);
  }
  for (int electrode = 0; electrode < sensor.electrodes; ++electrode)
    result.electrodes[electrode].reciprocity = findings.reciprocity[electrode];
  if (count_bad(result.faults) == 0 && result.unusable.empty()) {
    result.better_channel_map = better_channel_map(inspector, sensor, layout, result.mean, result.best_frequency);
  }
  return result;
}

}  // namespace eit
