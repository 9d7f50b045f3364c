#include "recon/preprocess/channel_gains.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace eit {

ChannelGains::Identities ChannelGains::list_identities(const Exclusions& exclusions) const {
  const MeasurementTable& table = inspector_.get_wired_table();
  Identities identities = exclusions.noisy_pairs.empty() && exclusions.missing_rows.empty()
                              ? inspector_.get_reciprocity().get_identities(faults_)
                              : Reciprocity(table, electrode_count_, exclusions).get_identities(faults_);
  std::erase_if(identities, [&](const auto& terms) {
    return std::ranges::any_of(terms, [&](const auto& term) { return table[term.row].minus != kGround; });
  });
  // Without redundancy the gains cannot be told from noise.
  if (std::ssize(identities) < 2 * electrode_count_) identities.clear();
  return identities;
}

void ChannelGains::select_checks(const Exclusions& exclusions) {
  faults_ = exclusions.faults;
  electrode_count_ = static_cast<int>(faults_.size());
  identities_ = list_identities({.missing_rows = exclusions.missing_rows});
  quiet_identities_ = exclusions.noisy_pairs.empty() ? identities_ : list_identities(exclusions);
}

FrameSet ChannelGains::apply(FrameSet frame, const Eigen::MatrixXcd& corrections) const {
  const MeasurementTable& table = inspector_.get_wired_table();
  auto value = frame.volts.begin();
  for (const auto& correction : corrections.colwise()) {
    for (const Measurement& row : table) {
      if (row.minus == kGround && row.plus < electrode_count_)
        *value += *value * std::complex<float>(correction[row.plus]);
      ++value;
    }
  }
  return frame;
}

ChannelGains::Estimate ChannelGains::estimate(const FrameSet& frame, const FrameSet& reference) const {
  const MeasurementTable& table = inspector_.get_wired_table();
  const Eigen::Index frequency_count = std::ssize(frame.volts) / std::ssize(table);
  Estimate result{Eigen::MatrixXcd::Zero(electrode_count_, frequency_count),
                  Eigen::MatrixXd::Zero(electrode_count_, frequency_count)};
  const Identities& identities = reference.volts.empty() ? identities_ : quiet_identities_;
  const auto identity_count = static_cast<double>(identities.size());
  std::vector<std::pair<int, std::complex<double>>> readings;
  for (Eigen::Index f = 0; f < frequency_count && !identities.empty(); ++f) {
    const auto read = [&](const FrameSet& from, const Reciprocity::Term& term) {
      return from.volts.empty() ? 0.0 : term.sign * std::complex<double>(from.volts[f * table.size() + term.row]);
    };
    // Each identity's first two terms are one measurement, in which the common mode cancels.
    std::complex<double> overlap = 0;
    double energy = 1e-60;
    for (const auto& terms : identities) {
      const std::complex<double> earlier = read(reference, terms[0]) + read(reference, terms[1]);
      overlap += std::conj(earlier) * (read(frame, terms[0]) + read(frame, terms[1]));
      energy += std::norm(earlier);
    }
    Eigen::MatrixXcd normal = Eigen::MatrixXcd::Zero(electrode_count_, electrode_count_);
    Eigen::VectorXcd gradient = Eigen::VectorXcd::Zero(electrode_count_);
    double total = 0;
    const std::complex<double> scale = overlap / energy;
    for (const auto& terms : identities) {
      std::complex<double> error = 0;
      readings.clear();
      for (const auto& term : terms) {
        error += readings.emplace_back(table[term.row].plus, read(frame, term)).second - scale * read(reference, term);
      }
      total += std::norm(error);
      for (const auto& [electrode, value] : readings) {
        gradient[electrode] += std::conj(value) * error;
        // The factorisation reads only the lower triangle.
        for (const auto& [other, other_value] : readings) {
          if (other <= electrode) normal(electrode, other) += std::conj(value) * other_value;
        }
      }
    }
    // The first pass is all but unregularised, and gives the residual variance.
    const double min_variance = 1e-16 * normal.trace().real() / identity_count + 1e-60;
    // Reciprocity cannot show a common gain, and a gain of 0 would satisfy it. So the corrections sum to 0.
    const Eigen::VectorXd information = normal.diagonal().real();
    // That is over the channels in use, since an unused one could take up any sum.
    const Eigen::VectorXd is_used = (information.array() > 0).cast<double>();
    normal.real() += 1e3 * information.mean() * is_used * is_used.transpose();
    double variance = min_variance, explained = 0, prior_variance = options_.prior_sd * options_.prior_sd;
    Eigen::VectorXcd correction;
    for (int pass = 0; pass < 2; ++pass) {
      Eigen::MatrixXcd regularized = normal;
      regularized.diagonal().array() += variance / prior_variance;
      correction = -regularized.llt().solve(gradient);
      result.variances.col(f) = (information.array() / variance + 1 / prior_variance).inverse();
      if (pass > 0) break;
      explained = -gradient.dot(correction).real();
      variance = std::max(min_variance, (total - explained) / (identity_count - electrode_count_));
      if (identities.size() < identities_.size()) {
        const double excess = std::max(explained - variance * (electrode_count_ - 1), variance);
        prior_variance = std::min(prior_variance, excess / information.sum());
      }
    }
    const double chance = variance * (electrode_count_ - 1);
    if (explained > chance) result.corrections.col(f) = correction * (1 - chance / explained);
  }
  return result;
}

std::vector<FrameSet> ChannelGains::split_reference() const {
  std::vector<FrameSet> parts;
  for (int electrode = 0; electrode < electrode_count_ && !identities_.empty(); ++electrode) {
    if (faults_[electrode] != Fault::kNone) continue;
    Eigen::MatrixXcd corrections = -Eigen::MatrixXcd::Ones(electrode_count_, reference_corrections_.cols());
    corrections.row(electrode).setZero();
    parts.push_back(apply(reference_, corrections));
  }
  return parts;
}

FrameSet ChannelGains::calibrate_reference(const FrameSet& frame) {
  previous_ = estimate(frame, {});
  reference_corrections_ = previous_.corrections;
  previous_.corrections.setZero();
  reference_ = apply(frame, reference_corrections_);
  return reference_;
}

FrameSet ChannelGains::calibrate(const FrameSet& frame, double& step) {
  FrameSet calibrated = apply_reference_gains(frame);
  const Estimate current = estimate(calibrated, reference_);
  step = 0;
  if (previous_.corrections.size() > 0) {
    // A channel's gain changes at every frequency, and stray capacitance only at the high ones.
    const Eigen::ArrayXd squares = (current.corrections - previous_.corrections).cwiseAbs2().rowwise().minCoeff();
    const Eigen::ArrayXd variances = (current.variances + previous_.variances).rowwise().mean();
    const Eigen::ArrayXd sizes = squares.sqrt();
    step = (sizes > options_.min_step && squares > std::pow(options_.min_step_sds, 2) * variances)
               .select(sizes, 0)
               .maxCoeff();
  }
  previous_ = current;
  return apply(std::move(calibrated), current.corrections);
}

}  // namespace eit
