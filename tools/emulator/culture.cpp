#include "tools/emulator/culture.h"

#include <spdlog/spdlog.h>

#include <format>
#include <span>
#include <utility>

#include "protocol/util/error.h"
#include "tools/emulator/study_frames.h"

namespace eit::emulator {
namespace {

/// The most that one frame set advances the cycle, so that all of it is seen at low frame rates too.
constexpr double kMaxStepSeconds = 5;

constexpr double kIdealSensorContact = 0.1;

/// `electrode` counts from 1.
Inclusion make_probe(const Sensor& sensor, int electrode, std::size_t frequency_count) {
  constexpr double kRadius = 0.12;
  const double ring = sensor.floor_electrodes() ? sensor.electrode_ring_mm / sensor.diameter_mm : 1;
  const std::complex<double> center = std::polar(ring - 2 * kRadius, sensor.electrode_angle_rad(electrode - 1));
  return {Inclusion::Shape::kEllipse,        center.real(), center.imag(), kRadius, kRadius, 0,
          std::vector(frequency_count, 0.01)};
}

}  // namespace

Culture::Culture(Options options) : options_(std::move(options)), random_(options_.noise_seed) {}

Sensor Culture::get_sensor(int driven) const {
  const int electrodes = driven < 8 ? 16 : driven;
  return options_.sensor.value_or(Sensor{
      .electrodes = electrodes, .electrode_width_mm = std::min(0.6, 19.2 / electrodes), .shape = Sensor::Shape::kWell});
}

void Culture::prepare(const Layout& layout, double current_a, double frame_rate) {
  int driven = 0;
  for (const Measurement& row : layout.table) driven = std::max({driven, row.source + 1, row.sink + 1});
  const Sensor sensor = get_sensor(driven);
  if (driven > sensor.electrodes) {
    throw InputError(
        std::format("Electrode {} is driven, but the sensor of --config has {}. Give it the daemon's settings.", driven,
                    sensor.electrodes));
  }
  if (options_.contents == Contents::kProbe && std::ranges::max(options_.probe.electrodes) > sensor.electrodes) {
    throw InputError(std::format("--probe names an electrode beyond the sensor's {}.", sensor.electrodes));
  }
  frame_rate_ = frame_rate;
  const KeyFrameSolver::Setup setup{sensor, layout, current_a,
                                    options_.well_seed ? kRealisticWellContact : kIdealSensorContact};
  if (solver_ && solver_->setup() == setup) return;
  cycle_seconds_ = 0;
  rotated_rows_ = find_rotated_rows(layout.table, sensor, options_.study_well.rotation_step_count);
  solver_ = options_.solvers->get_solver(setup, make_keys(setup));
}

std::vector<KeyFrame> Culture::make_keys(const KeyFrameSolver::Setup& setup) const {
  const std::vector<double>& frequencies_hz = setup.layout.frequencies_hz;
  const TimeCourse course = make_time_course(setup.sensor, frequencies_hz, options_.well_seed);
  if (options_.contents == Contents::kStudy) return make_study_keys(course);
  if (options_.contents == Contents::kCycle) return make_cycle(course);
  const KeyFrame empty{.scene = course.compute_empty_scene(0)};
  std::vector keys{empty};
  if (options_.contents == Contents::kGrownSpheroid) keys.push_back({.scene = make_grown_scene(course)});
  for (const int electrode : options_.probe.electrodes) {
    keys.emplace_back(empty).scene.inclusions = {make_probe(setup.sensor, electrode, frequencies_hz.size())};
  }
  return keys;
}

bool Culture::ready() const {
  return solver_->get_solutions().size() > (options_.contents == Contents::kGrownSpheroid ? 1 : 0);
}

FrameSet Culture::measure_contents(std::uint64_t frame) {
  if (options_.contents == Contents::kProbe) return measure_probe();
  const bool is_empty_period = options_.empty_period.contains(frame, measured_count_, frame_rate_);
  if (options_.contents == Contents::kStudy) return measure_study(is_empty_period);
  if (is_empty_period) {
    cycle_seconds_ = 0;
    return solver_->get_solutions().front();
  }
  return options_.contents == Contents::kCycle ? advance_cycle() : solver_->get_solutions().back();
}

FrameSet Culture::advance_cycle() {
  const std::vector<KeyFrame>& keys = solver_->keys();
  const std::span solutions = solver_->get_solutions();
  const std::span solved = std::span(keys).first(solutions.size());
  cycle_seconds_ += std::min(1 / frame_rate_, kMaxStepSeconds);
  cycle_seconds_ = solved.size() < keys.size() ? std::min(cycle_seconds_, solved.back().seconds)
                                               : std::fmod(cycle_seconds_, kCycleSeconds);

  const std::size_t next = std::ranges::upper_bound(solved, cycle_seconds_, {}, &KeyFrame::seconds) - solved.begin();
  const double start_seconds = keys[next - 1].seconds;
  FrameSet result = solutions[next - 1];
  if (cycle_seconds_ == start_seconds) return result;
  const double end_seconds = next < keys.size() ? keys[next].seconds : kCycleSeconds;
  const auto weight = static_cast<float>((cycle_seconds_ - start_seconds) / (end_seconds - start_seconds));
  const FrameSet& end = solutions[next % keys.size()];
  for (std::size_t i = 0; i < result.volts.size(); ++i) result.volts[i] += weight * (end.volts[i] - result.volts[i]);
  return result;
}

FrameSet Culture::measure_probe() {
  const Probe& probe = options_.probe;
  const std::span solutions = solver_->get_solutions();
  const std::size_t key = *probe.move_count % solver_->keys().size();
  if (key >= solutions.size()) return solutions.front();
  if (std::exchange(probe_key_, key) != key) {
    spdlog::info("The probe is {}.", key == 0 ? "out" : std::format("at electrode {}", probe.electrodes[key - 1]));
  }
  return solutions[key];
}

FrameSet Culture::measure_study(bool is_empty_period) {
  const StudyWell& well = options_.study_well;
  const std::span solutions = solver_->get_solutions();
  std::optional<double> hours;
  if (solutions.size() == solver_->keys().size() && (well.clock->has_seeding_time() || !is_empty_period)) {
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    hours = well.clock->advance(now.count());
  }
  const FrameSet unrotated = hours ? interpolate_study(solutions, solver_->setup().sensor, *hours,
                                                       well.study.compute_volume_ratio(well.dose, *hours))
                                   : solutions.front();
  FrameSet result;
  result.volts.reserve(unrotated.volts.size());
  for (std::size_t first = 0; first < unrotated.volts.size(); first += rotated_rows_.size()) {
    for (const std::size_t row : rotated_rows_) result.volts.push_back(unrotated.volts[first + row]);
  }
  return result;
}

std::vector<std::complex<float>> Culture::measure(std::uint64_t frame) {
  FrameSet result = measure_contents(frame);
  const auto now = std::chrono::steady_clock::now();
  if (measured_count_++ == 0) first_measurement_time_ = now;
  const double elapsed_s = std::chrono::duration<double>(now - first_measurement_time_).count();
  const double drift_minutes = std::min(elapsed_s, options_.drift_duration_s) / 60;
  // Bounded, so that a long run still gives voltages that an instrument could.
  const auto factor =
      static_cast<float>(std::clamp(std::pow(1 + options_.drift_per_minute, -drift_minutes), 0.1, 10.0));
  for (auto& volts : result.volts) volts *= factor;
  solver_->simulator().add_noise(result, options_.snr_db, random_);
  return std::move(result.volts);
}

}  // namespace eit::emulator
