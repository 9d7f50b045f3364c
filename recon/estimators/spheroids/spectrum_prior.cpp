#include "recon/estimators/spheroids/spectrum_prior.h"

#include <cmath>

#include "recon/forward/tissue.h"
#include "recon/math/random_generator.h"
#include "recon/math/symmetric.h"

namespace eit {
namespace {

Eigen::VectorXd compute_polarization(const Tissue& tissue, const std::vector<double>& frequencies_hz) {
  const Eigen::Index count = std::ssize(frequencies_hz);
  Eigen::VectorXd spectrum(2 * count);
  for (Eigen::Index f = 0; f < count; ++f) {
    const std::complex<double> value = polarisation(tissue.compute_admittivity(frequencies_hz[f]), 3);
    spectrum[f] = value.real();
    spectrum[count + f] = value.imag();
  }
  return spectrum;
}

}  // namespace

SpectrumPrior::SpectrumPrior(const std::vector<double>& frequencies_hz, Eigen::Index amplitude_channel,
                             const Options& options)
    : amplitude_channel(amplitude_channel) {
  constexpr int kSampleCount = 400;
  RandomGenerator random(RandomGenerator::Use::kTissuePrior, 0);
  Eigen::MatrixXd samples(2 * frequencies_hz.size(), kSampleCount);
  mean.setZero(samples.rows());
  Eigen::ArrayXd amplitudes(kSampleCount);
  for (int index = 0; index < kSampleCount; ++index) {
    Tissue tissue{.low_conductivity = random.draw_uniform(options.min_low_conductivity, options.max_low_conductivity),
                  .high_conductivity = random.draw_uniform(0.55, 0.85),
                  .center_hz = random.draw_log_uniform(options.min_center_hz, options.max_center_hz),
                  .exponent = random.draw_uniform(options.min_exponent, options.max_exponent)};
    const Eigen::VectorXd living = compute_polarization(tissue, frequencies_hz);
    amplitudes[index] = living[amplitude_channel];
    mean += living / (amplitudes[index] * kSampleCount);
    // Dying tissue loses its dispersion.
    if (index % 2 == 1) tissue.viability = random.draw_log_uniform(options.min_viability, 1);
    samples.col(index) = compute_polarization(tissue, frequencies_hz);
    samples.col(index) /= double{samples(amplitude_channel, index)};
  }
  living_polarization = amplitudes.mean();
  living_relative_sd = std::sqrt((amplitudes / living_polarization - 1).square().mean());
  weakest = compute_polarization({.center_hz = 0.8 * options.max_center_hz}, frequencies_hz);
  weakest /= weakest[amplitude_channel];

  samples.colwise() -= mean;
  Eigen::MatrixXd covariance = samples * samples.transpose() / kSampleCount;
  covariance.diagonal().array() += options.residual_sd * options.residual_sd;
  Eigen::MatrixXd deviation = Eigen::MatrixXd::Identity(mean.size(), mean.size());
  deviation.col(amplitude_channel) -= mean;
  precision = deviation.transpose() * solve_symmetric(covariance, deviation);
}

}  // namespace eit
