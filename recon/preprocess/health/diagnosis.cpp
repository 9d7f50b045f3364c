#include "recon/preprocess/health/diagnosis.h"

#include <Eigen/LU>
#include <algorithm>
#include <format>

#include "protocol/util/text.h"
#include "recon/forward/electrode_model.h"
#include "recon/preprocess/health/faults.h"
#include "recon/preprocess/health/trust.h"
#include "recon/preprocess/health/wiring.h"

namespace eit {
namespace {

/// Empty real tanks miss the model by up to 0.19.
constexpr double kMaxRewiredMisfit = 0.2;
/// Of Findings::asymmetry and Findings::change_asymmetry.
constexpr double kBrokenAsymmetry = 0.3;

/// Empty unless a channel map explains the reference's misfit.
std::string diagnose_wiring(const Inspector& inspector, Sensor sensor, const Layout& layout, const Symptoms& symptoms) {
  const Findings& findings = symptoms.reference_findings;
  if (count_bad(findings.faults) > 0 || !findings.missing_rows.empty()) return {};
  const auto frequency = static_cast<int>(std::ranges::min_element(findings.misfit) - findings.misfit.begin());
  const auto channel_map = better_channel_map(inspector, sensor, layout, symptoms.reference, frequency);
  if (!channel_map) return {};
  sensor.channel_map = *channel_map;
  const Findings rewired = Inspector(sensor, layout).inspect(symptoms.reference);
  if (!rewired.unusable.empty() || rewired.misfit[frequency] > kMaxRewiredMisfit) return {};
  return std::format("The wiring differs from the settings: the data fits the model with sensor.channel_map [{}].",
                     comma_list(*channel_map, [](int electrode) { return std::to_string(electrode + 1); }));
}

/// True if the voltages, at any frequency, are those of the empty sensor with a large common-mode current:
/// one that enters at the drive pair, and leaves evenly through all electrodes. Such a current breaks reciprocity.
bool shows_current_leakage(const Inspector& inspector, const FrameSet& frame, const Findings& findings) {
  // Fractions of the voltages' power. The leakage of a real tank at 223 kHz explains 0.71, and leaves 0.03.
  constexpr double kMinLeakageFraction = 0.25;
  constexpr double kMaxResidualFraction = 0.25;
  const std::vector<int> rows = inspector.select_rows(findings.get_exclusions());
  const Eigen::MatrixXcd values = inspector.four_terminal().values(frame);
  const MeasurementTable& table = inspector.four_terminal().table();
  const Eigen::MatrixXd& impedance = inspector.impedance();
  const Eigen::MatrixXd centred = impedance.colwise() - impedance.rowwise().mean();
  Eigen::MatrixX2cd basis(std::ssize(rows), 2);
  basis.col(0) = measurements(impedance, table)(rows);
  for (Eigen::Index index = 0; index < basis.rows(); ++index) {
    const auto [source, sink, plus, minus] = table[rows[index]];
    basis(index, 1) = centred(plus, source) + centred(plus, sink) - centred(minus, source) - centred(minus, sink);
  }
  const Eigen::Matrix2cd inverse_gram = (basis.adjoint().lazyProduct(basis)).eval().inverse();
  for (const auto column : values.colwise()) {
    const Eigen::VectorXcd measured = column(rows);
    const Eigen::Vector2cd currents = inverse_gram * basis.adjoint().lazyProduct(measured);
    const double power = measured.squaredNorm();
    if ((currents[1] * basis.col(1)).squaredNorm() > kMinLeakageFraction * power &&
        (measured - basis.lazyProduct(currents)).squaredNorm() < kMaxResidualFraction * power) {
      return true;
    }
  }
  return false;
}

constexpr const char* kLeakageDiagnosis =
    "The measurements are far from reciprocal, because much of the current leaks to ground instead of returning "
    "through the drive pair. Stray capacitance does that at high frequencies: use lower frequencies, or shorter "
    "cables.";

}  // namespace

std::string diagnose_unusable(const Inspector& inspector, const FrameSet& frame, const Findings& findings) {
  if (findings.unusable.empty() || findings.asymmetry <= kBrokenAsymmetry || count_bad(findings.faults) > 0) {
    return findings.unusable;
  }
  return shows_current_leakage(inspector, frame, findings) ? kLeakageDiagnosis : findings.unusable;
}

std::string diagnose_misfit(const Inspector& inspector, const Sensor& sensor, const Layout& layout,
                            const Symptoms& symptoms) {
  if (std::string wiring = diagnose_wiring(inspector, sensor, layout, symptoms); !wiring.empty()) return wiring;
  if (symptoms.is_comparison_trusted) {
    if (symptoms.frame_findings.change_asymmetry > kBrokenAsymmetry) {
      return "The change in the voltages breaks reciprocity. Something moved during the frame set, the noise has "
             "risen, "
             "or the drives are in another order than was assumed.";
    }
    return "No conductivity image explains the change in the voltages. The sensor's geometry or the liquid's level may "
           "have changed.";
  }
  if (std::ranges::min(symptoms.reference_findings.misfit) <= kTrustedMisfit) {
    return "Each image rests on a frequency that does not fit the model, probably because of stray capacitance. Use "
           "lower frequencies.";
  }
  if (symptoms.reference_findings.asymmetry > kBrokenAsymmetry) {
    if (shows_current_leakage(inspector, symptoms.reference, symptoms.reference_findings)) return kLeakageDiagnosis;
    return "The data does not fit the model, and breaks reciprocity throughout. The drives may be in another order "
           "than "
           "was assumed, or the instrument's errors exceed the voltages.";
  }
  return "The data does not fit the model of a round sensor with evenly spaced electrodes. The sensor's shape probably "
         "differs from the settings.";
}

}  // namespace eit
