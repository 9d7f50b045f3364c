#include "recon/pipeline.h"

#include <algorithm>
#include <format>
#include <utility>

#include "protocol/util/error.h"
#include "recon/imager.h"
#include "recon/preprocess/health/baseline.h"
#include "recon/preprocess/health/diagnosis.h"
#include "recon/preprocess/health/fault_debouncer.h"
#include "recon/preprocess/health/faults.h"
#include "recon/preprocess/health/trust.h"
#include "recon/preprocess/measurement_gains.h"

namespace eit {
namespace {

/// Healthy frame sets have a misfit near or below 1.
constexpr double kMaxReliableMisfit = 3;

struct BuildCancelled : std::exception {};

/// Files round their frequencies, so the nearest one counts if it is within 1%.
Eigen::Index reference_index(const std::vector<double>& frequencies_hz, double reference_hz) {
  const auto distance = [&](double hz) { return std::abs(hz - reference_hz); };
  const auto nearest = std::ranges::min_element(frequencies_hz, {}, distance);
  if (frequencies_hz.size() > 1 && distance(*nearest) <= 0.01 * reference_hz) return nearest - frequencies_hz.begin();
  throw InputError(
      std::format("frequency difference needs imaging.reference_hz ({:.0f}) and at least one other frequency, but the "
                  "frames hold {}; set it to one of those, or use time difference",
                  reference_hz, list_frequencies(frequencies_hz)));
}

}  // namespace

struct Pipeline::State {
  const EstimatorDescriptor& estimator;
  Sensor sensor;
  Layout layout;
  Imaging imaging;
  std::shared_ptr<const ByteCache> cache;
  Inspector inspector{sensor, layout};
  FaultDebouncer debouncer{sensor.electrodes};
  NoisyPairDebouncer pair_debouncer;
  BaselineGatherer gatherer{inspector};
  SteadyTrust trust;  // In frequency difference.

  std::optional<Eigen::Index> reference_column;  // In frequency difference.
  std::vector<Eigen::Index> imaged_columns;
  std::vector<double> frequencies_hz;

  std::shared_ptr<const WellStatistics> well;
  std::optional<std::string> device_failure;  // Set if failover is enabled.
  std::optional<Imager> imager;
  std::optional<Baseline> baseline;
  MeasurementGains measurement_gains;
  FrameSet reference;  // Calibrated: the baseline, or in frequency difference the last frame set.
  Findings reference_findings;
  Findings frame_findings;
  Exclusions exclusions;
  bool allows_missing = false;
  std::vector<bool> trusted;  // By column.
  std::vector<float> resumed;
  Health health;
  std::string problem;

  [[nodiscard]] const MeasurementTable& table() const { return inspector.four_terminal().table(); }

  /// False, with `problem` set, for a NaN that is not allowed.
  bool check_missing(const FrameSet& frame) {
    if (allows_missing || std::ranges::none_of(frame.volts, is_missing)) return true;
    problem = kImplausibleFrame;
    return false;
  }

  /// True if an imaged frequency and its reference both fit the model.
  [[nodiscard]] bool is_comparison_trusted() const {
    return (!reference_column || trusted[*reference_column]) &&
           std::ranges::any_of(imaged_columns, [&](Eigen::Index column) { return trusted[column]; });
  }

  /// Notes what a frame set shows. False if it is unusable.
  bool accept(const Findings& findings) {
    problem = findings.unusable;
    health.faults = findings.faults;
    exclusions = findings.get_exclusions();
    if (!problem.empty()) return false;
    debouncer.update(findings.faults);
    health.faults = exclusions.faults = debouncer.faults();
    exclusions.noisy_pairs = pair_debouncer.update(findings.noisy_pairs);
    problem = inspector.check_row_count(exclusions);
    return problem.empty();
  }

  void set_trusted(const std::vector<bool>& columns) {
    trusted = columns;
    health.untrusted_hz.clear();
    for (std::size_t column = 0; column < trusted.size(); ++column) {
      if (!trusted[column]) health.untrusted_hz.push_back(layout.frequencies_hz[column]);
    }
    health.no_frequency_trusted = health.untrusted_hz.size() == trusted.size();
  }

  /// Readies the imager for the good electrodes and these frequencies. The first call fits the model to `sample`.
  void prepare(const Baseline& sample, const std::vector<bool>& columns) {
    if (!imager) {
      const auto first_trusted = std::find(columns.begin(), columns.end(), true) - columns.begin();
      imager.emplace(
          estimator,
          Preprocessor::Setup{inspector, sensor, imaging, well.get(), imaged_columns, reference_column, exclusions},
          frequencies_hz, sample, first_trusted % std::ssize(columns), device_failure ? &*device_failure : nullptr);
    }
    std::vector<bool> images;
    images.reserve(imaged_columns.size());
    for (const Eigen::Index column : imaged_columns) images.push_back(columns[column]);
    imager->select_measurements(exclusions, std::move(images));
  }
};

Pipeline::Pipeline(const EstimatorDescriptor& estimator, const Sensor& sensor, const Layout& layout,
                   const Imaging& imaging, std::shared_ptr<const ByteCache> cache)
    : state_(std::make_unique<State>(estimator, sensor, layout, imaging, std::move(cache))) {
  State& s = *state_;
  const Eigen::Index count = std::ssize(layout.frequencies_hz);
  if (count < 1 || count > kMaxFrequencies) {
    throw InputError(std::format("the frames hold {} frequencies; 1 to {} can be imaged", count, kMaxFrequencies));
  }
  if (layout.magnitudes && imaging.part == Part::kImaginary) {
    throw InputError("the instrument gives magnitudes, which have no imaginary part; remove imaging.part");
  }
  if (imaging.mode == Mode::kFrequencyDifference) {
    s.reference_column = reference_index(layout.frequencies_hz, imaging.reference_hz);
  }
  for (Eigen::Index column = 0; column < count; ++column) {
    if (column == s.reference_column) continue;
    s.imaged_columns.push_back(column);
    s.frequencies_hz.push_back(layout.frequencies_hz[column]);
  }
  if (estimator.validate != nullptr) estimator.validate(sensor, s.table(), imaging);
}

bool Pipeline::build_model(const std::function<void(double)>& report_progress, const std::stop_token& stop) try {
  State& s = *state_;
  if (s.sensor.shape != Sensor::Shape::kWell || s.well) return true;
  s.well = std::make_shared<const WellStatistics>(s.sensor, s.table(), s.layout.frequencies_hz, Grid{s.imaging.grid},
                                                  s.cache.get(), [&](double fraction) {
                                                    if (stop.stop_requested()) throw BuildCancelled();
                                                    if (report_progress) report_progress(fraction);
                                                  });
  return true;
} catch (const BuildCancelled&) {
  return false;
}

bool Pipeline::share_model(const Pipeline& other) {
  State& s = *state_;
  const State& donor = *other.state_;
  if (s.well || !donor.well || s.sensor != donor.sensor || s.layout != donor.layout ||
      s.imaging.grid != donor.imaging.grid) {
    return false;
  }
  s.well = donor.well;
  return true;
}

bool Pipeline::measures_spheroids() const {
  return state_->sensor.shape == Sensor::Shape::kWell && !state_->reference_column;
}

Pipeline::~Pipeline() = default;

void Pipeline::allow_missing_values() { state_->allows_missing = true; }

bool Pipeline::add_to_baseline(const FrameSet& frame) {
  State& s = *state_;
  if (!s.check_missing(frame)) return false;
  const Findings findings = s.gatherer.add(frame);
  s.accept(findings);
  s.problem = findings.unusable;
  return s.problem.empty();
}

void Pipeline::take_baseline() {
  const std::optional<Baseline> baseline = state_->gatherer.take();
  if (!baseline) throw InputError("no usable frame set is there to make a baseline from; check the input");
  set_baseline(*baseline);
}

void Pipeline::set_baseline(const Baseline& baseline) {
  State& s = *state_;
  if (baseline.mean.volts.size() != s.layout.size() || std::ssize(baseline.faults) != s.sensor.electrodes) {
    throw InputError("the baseline was measured with other electrodes or frequencies");
  }
  if (!s.check_missing(baseline.mean)) throw InputError("the frame sets cannot be a baseline. " + s.problem);
  Findings findings = s.inspector.inspect(baseline.mean, {.known = baseline.faults});
  const MeasurementGains gains =
      findings.has_measurement_gains ? MeasurementGains(s.inspector, baseline.mean) : MeasurementGains();
  FrameSet reference = gains.apply(baseline.mean);
  if (findings.has_measurement_gains) findings = s.inspector.inspect(reference, {.known = findings.faults});
  if (!findings.unusable.empty()) throw InputError("the frame sets cannot be a baseline. " + findings.unusable);
  s.measurement_gains = gains;
  s.reference = std::move(reference);
  s.reference_findings = findings;
  s.exclusions = findings.get_exclusions();
  s.set_trusted(trusted_frequencies(findings.misfit));
  s.health.faults = findings.faults;
  // The model is fitted to the baseline alone, so that images do not depend on what came before it.
  s.imager.reset();
  s.resumed.clear();
  s.baseline = {baseline.mean, findings.faults, baseline.frames};
  build_model();
  s.prepare({s.reference, findings.faults, baseline.frames}, s.trusted);
  s.pair_debouncer = {};
  s.debouncer = FaultDebouncer(s.sensor.electrodes);
}

void Pipeline::discard_gathered() { state_->gatherer.take(); }

const Baseline& Pipeline::baseline() const { return state_->baseline.value(); }

std::vector<float> Pipeline::warm_state() {
  State& s = *state_;
  return s.imager && s.resumed.empty() ? s.imager->save_state() : s.resumed;
}

void Pipeline::resume(std::vector<float> warm_state) { state_->resumed = std::move(warm_state); }

bool Pipeline::needs_baseline() const { return !state_->reference_column && !state_->baseline; }

std::optional<ImageSet> Pipeline::image(const FrameSet& frame_set, const MoreTime& more_time,
                                        const std::stop_token& stop) {
  if (needs_baseline()) throw std::logic_error("Pipeline::image was called before take_baseline");
  State& s = *state_;
  if (!s.check_missing(frame_set)) return std::nullopt;
  const FrameSet frame = s.measurement_gains.apply(
      s.baseline ? s.inspector.four_terminal().fill_missing(frame_set, s.baseline->mean) : frame_set);
  Inspector::Context context{.suspects = s.debouncer.faults()};
  if (!s.reference_column) {
    context.earlier = &s.reference;
    context.known = s.baseline->faults;
    context.known_noisy = s.reference_findings.noisy_pairs;
  }
  s.frame_findings = s.inspector.inspect(frame, context);
  s.frame_findings.unusable = diagnose_unusable(s.inspector, frame, s.frame_findings);
  if (!s.accept(s.frame_findings)) return std::nullopt;
  if (s.reference_column) {
    s.set_trusted(s.trust.update(s.frame_findings.misfit));
    s.reference = frame;
    s.reference_findings = s.frame_findings;
  }
  build_model();
  s.prepare({frame, s.health.faults, 1}, s.trusted);
  if (!s.resumed.empty()) s.imager->load_state(std::exchange(s.resumed, {}));
  std::optional<ImageSet> images = s.imager->reconstruct(frame, more_time, stop);
  if (!images) {
    s.problem = "A frequency holds no signal. Check that the sensor is filled and that current flows.";
    return std::nullopt;
  }
  images->health = s.health;
  images->reliable = images->reliable && images->misfit <= kMaxReliableMisfit && s.is_comparison_trusted();
  return images;
}

bool Pipeline::is_slow() const { return state_->estimator.is_published_recipe; }

std::size_t Pipeline::get_lead_in_count() const { return state_->estimator.lead_in_count; }

const Health& Pipeline::health() const { return state_->health; }

const Exclusions& Pipeline::get_exclusions() const { return state_->exclusions; }

std::string Pipeline::diagnose_unreliable() const {
  const State& s = *state_;
  return diagnose_misfit(s.inspector, s.sensor, s.layout,
                         {s.reference, s.reference_findings, s.frame_findings, s.is_comparison_trusted()});
}

const std::string& Pipeline::problem() const { return state_->problem; }

const std::vector<double>& Pipeline::frequencies_hz() const { return state_->frequencies_hz; }

std::string Pipeline::device() const {
  return state_->imaging.device == Device::kCuda && get_device_failure().empty() ? "cuda" : "cpu";
}

bool Pipeline::is_batched() const { return state_->estimator.batches_wells && device() == "cuda"; }

void Pipeline::enable_device_failover() {
  if (device() == "cuda") state_->device_failure.emplace();
}

std::string Pipeline::get_device_failure() const { return state_->device_failure.value_or(""); }

}  // namespace eit
