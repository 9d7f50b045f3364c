#pragma once

#include <Eigen/Core>
#include <vector>

namespace eit {

/// The Gaussian prior of a living spheroid's polarisation, from a family of Cole-Cole tissues. A *spectrum* is by
/// channel: the real parts at all frequencies, then the imaginary ones.
struct SpectrumPrior {
  struct Options {
    /// Ranges for packed cells in culture medium; see Tissue.
    double min_low_conductivity = 0.08;
    double max_low_conductivity = 0.26;
    double min_center_hz = 1e5;
    double max_center_hz = 1e6;
    double min_exponent = 0.7;
    double max_exponent = 0.95;
    double min_viability = 0.1;
    /// What the family leaves out, in each channel, relative to the amplitude.
    double residual_sd = 0.02;
  };

  /// The *amplitude* of a spectrum is its value in `amplitude_channel`: the real part at the lowest usable frequency.
  SpectrumPrior(const std::vector<double>& frequencies_hz, Eigen::Index amplitude_channel, const Options& options);

  Eigen::Index amplitude_channel;
  Eigen::VectorXd mean;        ///< For an amplitude of 1.
  Eigen::VectorXd weakest;     ///< The same, for the least dispersive tissue.
  Eigen::MatrixXd precision;   ///< m^T precision m / amplitude^2 is chi-square distributed. It is 0 for `mean`.
  double living_polarization;  ///< The mean amplitude of a unit volume; negative.
  double living_relative_sd;
};

}  // namespace eit
