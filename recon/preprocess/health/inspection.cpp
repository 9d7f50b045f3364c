// The tests of one frame set, and their order.

#include <algorithm>
#include <format>

#include "recon/forward/electrode_model.h"
#include "recon/math/median.h"
#include "recon/preprocess/channel_gains.h"
#include "recon/preprocess/health/faults.h"
#include "recon/preprocess/health/inspector.h"
#include "recon/preprocess/health/noisy_pairs.h"
#include "recon/preprocess/health/trust.h"

namespace eit {
namespace {

// Errors of reciprocity that a healthy electrode may have, as shares of the voltage.
constexpr double kAllowedAlone = 0.05;
constexpr double kAllowedOverTime = 0.001;
constexpr double kAllowedOverFrequency = 0.005;
/// Of the change itself: an object that moves during a frame set breaks reciprocity too.
constexpr double kAllowedOfChange = 0.12;
/// How many times the others' error a bad electrode's is. Small errors have more innocent causes than large ones.
constexpr double kContrastAlone = 5;
constexpr double kContrastCompared = 8;
/// A moving object cannot single out an electrode this sharply, so only the instrument's own share is then allowed.
constexpr double kContrastSharp = 10;
/// How far one channel's gain may be off. Where the whole medium lies far from ground, that is a large error.
constexpr double kChannelGain = 0.04;
constexpr double kChannelDrift = 0.0015;
/// So that one wild reading does not outweigh many wrong ones.
constexpr double kLargestError = 2;
/// See disorder(). Beyond the first, a grounded electrode drains every drive; beyond the second, all is noise.
constexpr double kDrained = 0.15;
constexpr double kOnlyNoise = 0.75;

constexpr double kWeakDrive = 0.35;

/// A fault that only the model shows must explain the misfit: without it, the misfit is below this.
constexpr double kMaxExplainedMisfit = 0.4;
/// Findings::asymmetry beyond the first means a gain for each measurement; beyond the second, it does if the frame set
/// also misses the model.
constexpr double kMeasurementGainAsymmetry = 0.15;
constexpr double kMaxInstrumentAsymmetry = 0.05;
/// Channel gains are calibrated before the tests if the median error exceeds this fraction of the median measurement.
constexpr double kMinCalibratedError = 0.15;
/// A larger correction of a gain would hide a fault.
constexpr double kMaxGainCorrection = 0.1;

double median_error(const Reciprocity::Sides& sides, Eigen::Index frequency) {
  const Eigen::ArrayXd errors = (sides.first.col(frequency) - sides.second.col(frequency)).abs();
  return errors.size() > 0 ? median(errors) : 0;
}

double compute_asymmetry(const Eigen::ArrayXd& first, const Eigen::ArrayXd& second) {
  return first.size() > 0 ? median(2 * (first - second).abs() / (first.abs() + second.abs() + 1e-60)) : 0;
}

}  // namespace

/// The work on one frame set. The plainest signs come first, so that the subtler tests need not see past them.
class Inspector::Inspection {
 public:
  /// `tests` must be without the missing rows and noisy pairs of `exclusions`. `earlier` is empty if there is none.
  Inspection(const Inspector& owner, const Tests& tests, FrameSet frame, FrameSet earlier, const Exclusions& exclusions,
             Faults suspects)
      : owner_(owner),
        tests_(tests),
        exclusions_(exclusions),
        frame_(std::move(frame)),
        earlier_(std::move(earlier)),
        values_(owner.four_terminal_.values(frame_).real()),
        faults_(exclusions.faults),
        suspects_(std::move(suspects)) {
    suspects_.resize(faults_.size());
  }

  /// If `finds_noisy_pairs` and there are any, it returns them alone, since they would mislead the other tests.
  Findings run(bool finds_noisy_pairs) {
    calibrate_channel_gains();
    if (!choose_frequencies()) {
      return {faults_, "The frame set holds no signal. Check that the sensor is filled and that current flows."};
    }
    sides_ = compute_sides(frame_);
    sizes_ = sizes();
    const Eigen::ArrayXd errors = share(sides_.first - sides_.second, sizes_);

    const std::vector<int> stuck = find_stuck(errors);
    tests_.expectation.find_dead(values_.col(columns_[0]), faults_);
    find_clipped();
    gross_faults_ = faults_;
    if (finds_noisy_pairs) {
      if (std::vector<NoisyPair> noisy = find_noise(); !noisy.empty()) return {.noisy_pairs = std::move(noisy)};
    }
    find_strays(errors);
    detect_low_drive_current(errors);
    blame({errors, (kChannelGain * (sides_.common / sizes_).rowwise().mean()).max(kAllowedAlone), kContrastAlone},
          sides_);
    if (!earlier_.volts.empty()) {
      compare(compute_sides(earlier_), kAllowedOverTime);
    } else if (columns_.size() > 1) {
      const Eigen::Index count = std::ssize(columns_);
      const auto best = [&](const Eigen::ArrayXXd& all) { return all.col(0).replicate(1, count); };
      compare({best(sides_.first), best(sides_.second), best(sides_.common)}, kAllowedOverFrequency);
    }
    find_enclosed_faults();
    clear_unexplaining_faults();
    return conclude(errors, stuck);
  }

 private:
  using Volts = Eigen::Map<const Eigen::MatrixXcf>;

  [[nodiscard]] Volts volts_of(const FrameSet& frame) const {
    return {frame.volts.data(), std::ssize(owner_.wired_), owner_.frequencies_};
  }

  [[nodiscard]] Reciprocity::Sides compute_sides(const FrameSet& frame) const {
    return tests_.reciprocity.sides(volts_of(frame)(Eigen::placeholders::all, columns_).real().cast<double>());
  }

  [[nodiscard]] std::vector<int> select_rows() const {
    return owner_.select_rows({faults_, exclusions_.noisy_pairs, exclusions_.missing_rows});
  }

  [[nodiscard]] bool is_single_ended() const { return owner_.wired_.front().minus == kGround; }

  /// Under a large common mode, gains that differ by 1% hide the voltages. So they are taken out at each frequency at
  /// which that halves the median error with plausible gains.
  void calibrate_channel_gains() {
    const std::vector<int> rows = select_rows();
    if (!is_single_ended() || rows.empty()) return;
    const auto compute_errors = [&](const FrameSet& frame) {
      const Reciprocity::Sides sides = tests_.reciprocity.sides(volts_of(frame).real().cast<double>());
      Eigen::ArrayXd errors(owner_.frequencies_);
      for (Eigen::Index f = 0; f < errors.size(); ++f) errors[f] = median_error(sides, f);
      return errors;
    };
    Eigen::ArrayXd errors = compute_errors(frame_);
    for (Eigen::Index f = 0; f < errors.size(); ++f) {
      if (errors[f] < kMinCalibratedError * tests_.expectation.typical(values_.col(f), rows)) errors[f] = 0;
    }
    if ((errors == 0).all()) return;

    Faults excluded = faults_;
    tests_.expectation.find_dead(values_.col(0), excluded);
    for (const int electrode : tests_.channels.stuck(volts_of(frame_).col(0))) excluded[electrode] = Fault::kLifted;
    ChannelGains gains(owner_, {});
    gains.select_checks({.faults = excluded, .missing_rows = exclusions_.missing_rows});
    const Eigen::ArrayXd calibrated_errors = compute_errors(gains.calibrate_reference(frame_));
    const Eigen::Index row_count = std::ssize(owner_.wired_);
    for (FrameSet* frame : {&frame_, &earlier_}) {
      if (frame->volts.empty()) continue;
      const FrameSet calibrated = gains.apply_reference_gains(*frame);
      for (Eigen::Index f = 0; f < errors.size(); ++f) {
        if (2 * calibrated_errors[f] < errors[f] &&
            gains.get_reference_corrections().col(f).cwiseAbs().maxCoeff() < kMaxGainCorrection)
          std::copy_n(&calibrated.volts[f * row_count], row_count, &frame->volts[f * row_count]);
      }
    }
    values_ = owner_.four_terminal_.values(frame_).real();
  }

  /// By check, over the frequencies.
  static Eigen::ArrayXd share(const Eigen::ArrayXXd& errors, const Eigen::ArrayXXd& sizes) {
    return (errors.abs() / sizes).min(kLargestError).rowwise().mean();
  }

  [[nodiscard]] std::vector<double> misfits(const std::vector<int>& rows) const {
    std::vector<double> result;
    for (const auto column : values_.colwise()) result.push_back(tests_.expectation.misfit(column, rows));
    return result;
  }

  /// Stray capacitance makes good electrodes look bad, so only those frequencies count that fit the model about as
  /// well as the best one, which comes first. False if one has no signal.
  bool choose_frequencies() {
    const std::vector<int> rows = select_rows();
    if (rows.empty()) return false;
    const std::vector<double> misfit = misfits(rows);
    std::vector<std::pair<int, double>> heard;
    for (int column = 0; column < values_.cols(); ++column) {
      const double typical = tests_.expectation.typical(values_.col(column), rows);
      if (typical == 0) return false;
      heard.emplace_back(column, typical);
    }
    // A fault spoils the fit of all frequencies alike; reciprocity's median error then still tells them apart.
    const Reciprocity::Sides all = tests_.reciprocity.sides(volts_of(frame_).real().cast<double>());
    std::vector<double> flaw(misfit.size());
    for (const auto& [column, typical] : heard) {
      flaw[column] = misfit[column] + std::min(1.0, median_error(all, column) / typical);
    }
    std::ranges::stable_sort(heard, {}, [&](const auto& one) { return flaw[one.first]; });
    constexpr double kAsWell = 0.1;
    const double limit = flaw[heard[0].first] + kAsWell;
    std::erase_if(heard, [&](const auto& one) { return flaw[one.first] > limit; });
    for (const auto& [column, typical] : heard) {
      typical_.push_back(typical);
      columns_.push_back(column);
    }
    return true;
  }

  /// What each check's error is a share of: its voltage, within bounds that keep the noise of all checks alike.
  [[nodiscard]] Eigen::ArrayXXd sizes() const {
    constexpr double kAboveNoise = 5;
    constexpr double kRange = 5;
    Eigen::ArrayXXd result = sides_.first.abs().min(sides_.second.abs());
    for (Eigen::Index f = 0; f < result.cols(); ++f) {
      const double least = std::max(typical_[f], kAboveNoise * median_error(sides_, f));
      result.col(f) = (result.col(f).square() + least * least).sqrt().min(kRange * least);
    }
    return result;
  }

  /// One less the correlation between the two sides of the good electrodes' checks.
  [[nodiscard]] double disorder() const {
    const auto first = sides_.first.col(0);
    const auto second = sides_.second.col(0);
    const double power = tests_.reciprocity.mean(first.square() + second.square(), faults_);
    return power > 0 ? tests_.reciprocity.mean((first - second).square(), faults_) / power : 0;
  }

  /// The closer the electrodes, the smaller the voltages between them, and the more an instrument's own errors weigh.
  [[nodiscard]] double stray_limit() const { return std::clamp(owner_.electrodes_ / 16.0, 1.2, 2.0); }

  /// An electrode that is the instrument's ground reads 0 too, and does no harm.
  std::vector<int> find_stuck(const Eigen::ArrayXd& errors) {
    std::vector<int> stuck = tests_.channels.stuck(volts_of(frame_).col(columns_[0]));
    std::erase_if(stuck, [&](int electrode) {
      if (tests_.reciprocity.singles_out(electrode))
        return tests_.reciprocity.mean(errors, electrode, faults_) < kAllowedAlone;
      return tests_.expectation.stray(values_.col(columns_[0]), typical_[0], electrode, faults_) < stray_limit() / 2;
    });
    for (const int electrode : stuck) faults_[electrode] = Fault::kLifted;
    return stuck;
  }

  void find_clipped() {
    for (const int column : columns_) {
      for (const int electrode : tests_.channels.clipped(volts_of(frame_).col(column), faults_))
        faults_[electrode] = Fault::kClipped;
    }
  }

  /// Against the model, and then against the earlier frame set, in which the instrument's fixed errors cancel.
  [[nodiscard]] std::vector<NoisyPair> find_noise() const {
    const std::vector<int> rows = select_rows();
    if (sizes_.rows() == 0 || rows.empty()) return {};
    std::vector<NoisyPair> noisy;
    const auto test = [&](const Eigen::ArrayXd& first, const Eigen::ArrayXd& second) {
      std::ranges::copy(find_noisy_pairs(tests_.reciprocity, (sides_.first.col(0) - first) / sizes_.col(0),
                                         (sides_.second.col(0) - second) / sizes_.col(0), faults_),
                        std::back_inserter(noisy));
    };
    const Eigen::ArrayXd model = tests_.expectation.fit_scale(values_.col(columns_[0]), rows) *
                                 measurements(owner_.impedance_, tests_.reciprocity.list_measurements());
    test(model, model);
    if (!earlier_.volts.empty()) {
      const Reciprocity::Sides earlier = scale_to_frame(compute_sides(earlier_));
      test(earlier.first.col(0), earlier.second.col(0));
    }
    std::erase_if(noisy, [&](const NoisyPair& pair) {
      return std::ranges::none_of(owner_.four_terminal_.table(), [&](const auto& row) { return pair.affects(row); });
    });
    return noisy;
  }

  /// The model must stand in where the drive pattern gives reciprocity no hold on an electrode. One that passes its
  /// checks is good, however far it is from the model.
  void find_strays(const Eigen::ArrayXd& errors) {
    const auto stray = [&](int electrode) {
      return tests_.expectation.stray(values_.col(columns_[0]), typical_[0], electrode, faults_);
    };
    std::vector<std::pair<double, int>> strays;
    for (int electrode = 0; electrode < owner_.electrodes_; ++electrode) {
      if (!tests_.reciprocity.singles_out(electrode) && !is_bad(faults_[electrode]) &&
          !passes_checks(errors, electrode))
        strays.emplace_back(stray(electrode), electrode);
    }
    std::ranges::sort(strays, std::greater{});
    for (const auto& [first_look, electrode] : strays) {
      if (first_look > stray_limit() && stray(electrode) > stray_limit()) faults_[electrode] = Fault::kLifted;
    }
  }

  /// Metal next to an electrode weakens its drives too, but keeps them reciprocal.
  void detect_low_drive_current(const Eigen::ArrayXd& errors) {
    const std::vector<int> weak = tests_.expectation.weak_drivers(values_.col(columns_[0]), kWeakDrive, faults_);
    for (const int electrode : weak) {
      const bool checked = tests_.reciprocity.singles_out(electrode);
      // Several that are weak together are left to reciprocity, which can tell which of them are to blame.
      if (checked && (weak.size() > 1 || tests_.reciprocity.mean(errors, electrode, faults_) < kWeakDrive)) continue;
      if (!passes_checks(errors, electrode)) faults_[electrode] = Fault::kLifted;
    }
  }

  [[nodiscard]] bool passes_checks(const Eigen::ArrayXd& errors, int electrode) const {
    return tests_.reciprocity.has_checks(electrode) &&
           tests_.reciprocity.mean(errors, electrode, gross_faults_) < kAllowedAlone;
  }

  /// An electrode between two bad ones has no good check, so only its own readings tell.
  void find_enclosed_faults() {
    const int count = owner_.electrodes_;
    for (int electrode = 0; electrode < count; ++electrode) {
      if (is_bad(faults_[electrode]) || !is_bad(faults_[(electrode + 1) % count]) ||
          !is_bad(faults_[(electrode + count - 1) % count]))
        continue;
      const Eigen::VectorXcf volts = volts_of(frame_).col(columns_[0]);
      if (std::ranges::contains(tests_.channels.stuck(volts), electrode) ||
          tests_.channels.is_outside_neighbours(volts, electrode, faults_, kChannelGain))
        faults_[electrode] = Fault::kLifted;
    }
  }

  /// A sensor of another shape has weak and stray electrodes too, and misses the model without them as well.
  void clear_unexplaining_faults() {
    const std::vector<int> rows = select_rows();
    if (faults_ == exclusions_.faults || rows.empty()) return;
    if (tests_.expectation.misfit(values_.col(columns_[0]), rows) < kMaxExplainedMisfit) return;
    for (int electrode = 0; electrode < owner_.electrodes_; ++electrode) {
      const bool is_model_only = is_bad(gross_faults_[electrode]) ? faults_[electrode] == Fault::kShorted
                                                                  : !tests_.reciprocity.has_checks(electrode);
      if (is_model_only) faults_[electrode] = exclusions_.faults[electrode];
    }
  }

  /// `other`, after any common factor.
  [[nodiscard]] Reciprocity::Sides scale_to_frame(const Reciprocity::Sides& other) const {
    Reciprocity::Sides scaled = other;
    for (Eigen::Index f = 0; f < sizes_.cols(); ++f) {
      const Eigen::ArrayXd ratios = sides_.first.col(f) * other.first.col(f) / (other.first.col(f).square() + 1e-60);
      const double factor = median({ratios.begin(), ratios.end()});
      scaled.first.col(f) *= factor;
      scaled.second.col(f) *= factor;
      scaled.common.col(f) *= std::abs(factor);
    }
    return scaled;
  }

  /// Tests the reciprocity of the change from `other`.
  void compare(const Reciprocity::Sides& other, double allowed) {
    if (sizes_.rows() == 0) return;
    const Reciprocity::Sides scaled = scale_to_frame(other);
    const Eigen::ArrayXXd first = sides_.first - scaled.first;
    const Eigen::ArrayXXd second = sides_.second - scaled.second;
    const Eigen::ArrayXd change = share((first * second).max(0).sqrt().min(2 * first.abs().min(second.abs())), sizes_);
    // What the channels' gains did to the other frame set grows with the readings.
    const Eigen::ArrayXXd gains =
        (2 * (scaled.first - scaled.second).abs() / (scaled.common + 1e-30)).min(kChannelGain);
    const Eigen::ArrayXd shift =
        ((gains * (sides_.common - scaled.common).abs() + kChannelDrift * sides_.common) / sizes_).rowwise().mean();
    const Eigen::ArrayXd errors = share(first - second, sizes_);
    const Reciprocity::Sides apart{sides_.first, sides_.first - (first - second)};
    blame({errors, allowed + kAllowedOfChange * change + shift, kContrastCompared}, apart);
    blame({errors, allowed + 2 * share(scaled.first - scaled.second, sizes_) * change + shift, kContrastSharp}, apart);
    const std::vector<int> checks = tests_.reciprocity.select_checks(faults_);
    change_asymmetry_ = compute_asymmetry(first.rightCols<1>()(checks), second.rightCols<1>()(checks));
  }

  void blame(const Reciprocity::Errors& errors, const Reciprocity::Sides& sides) {
    const std::vector<int> faulty = tests_.reciprocity.find_faulty_electrodes(errors, faults_, suspects_);
    if (faulty.empty()) return;
    for (const int electrode : faulty) faults_[electrode] = Fault::kNoisy;
    const std::vector<int> weak =
        tests_.expectation.weak_drivers(values_.col(columns_[0]), kWeakDrive, Faults(faults_.size()));
    for (const int electrode : faulty) {
      const bool starved = std::ranges::contains(weak, electrode);
      if (!starved && tests_.channels.flat_topped(volts_of(frame_).col(columns_[0]), electrode)) {
        faults_[electrode] = Fault::kClipped;
      } else if (starved || tests_.reciprocity.systematic(sides, electrode, faults_)) {
        faults_[electrode] = Fault::kLifted;
      }
    }
  }

  [[nodiscard]] bool detect_measurement_gains(double asymmetry) const {
    if (is_single_ended() || owner_.four_terminal_.magnitudes() || asymmetry < kMaxInstrumentAsymmetry) return false;
    const std::vector<int> rows = select_rows();
    const auto values = values_.col(columns_[0]);
    return tests_.expectation.has_model_signs(values, rows) &&
           (asymmetry > kMeasurementGainAsymmetry || tests_.expectation.misfit(values, rows) > kTrustedMisfit);
  }

  Findings conclude(const Eigen::ArrayXd& errors, const std::vector<int>& stuck) {
    const std::vector<int> checks = tests_.reciprocity.select_checks(faults_);
    Findings findings{.asymmetry = compute_asymmetry(sides_.first.col(0)(checks), sides_.second.col(0)(checks)),
                      .change_asymmetry = change_asymmetry_};
    findings.has_measurement_gains = detect_measurement_gains(findings.asymmetry);
    if (findings.has_measurement_gains) faults_ = gross_faults_;
    findings.unusable = owner_.check_row_count({faults_, exclusions_.noisy_pairs, exclusions_.missing_rows});
    findings.misfit = misfits(select_rows());
    const double rest = findings.has_measurement_gains ? 0 : disorder();
    if (!stuck.empty() && rest > kDrained) {
      std::ranges::fill(faults_, Fault::kNone);
      for (const int electrode : stuck) faults_[electrode] = Fault::kShorted;
      findings.unusable = std::format(
          "Electrode {} is shorted to ground, and drains the current of every drive. Find the short, or unplug that "
          "electrode.",
          stuck[0] + 1);
    } else if (rest > kOnlyNoise) {
      std::ranges::fill(faults_, Fault::kNone);
      findings.unusable =
          "The measurements are far from reciprocal, as those of a dry or unplugged sensor are. Check the liquid, the "
          "cable and the current.";
    }
    findings.faults = faults_;
    for (int electrode = 0; electrode < owner_.electrodes_; ++electrode) {
      findings.reciprocity.push_back(tests_.reciprocity.mean(errors, electrode, faults_));
    }
    return findings;
  }

  const Inspector& owner_;
  const Tests& tests_;
  const Exclusions& exclusions_;
  FrameSet frame_;
  FrameSet earlier_;
  Eigen::MatrixXd values_;  // Four-terminal.
  Faults faults_;
  Faults gross_faults_;  // Known, stuck, dead or clipped.
  Faults suspects_;
  double change_asymmetry_ = 0;
  std::vector<int> columns_;  // The frequencies that count; the members below have only those.
  std::vector<double> typical_;
  Reciprocity::Sides sides_;
  Eigen::ArrayXXd sizes_;
};

Findings Inspector::run_inspection(const Tests& tests, const FrameSet& frame, const FrameSet& earlier,
                                   const Exclusions& exclusions, const Faults& suspects, bool finds_noisy_pairs) const {
  return Inspection(*this, tests, frame, earlier, exclusions, suspects).run(finds_noisy_pairs);
}

}  // namespace eit
