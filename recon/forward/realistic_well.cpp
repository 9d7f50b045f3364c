#include "recon/forward/realistic_well.h"

#include <cmath>
#include <numbers>

#include "recon/math/random_generator.h"

namespace eit {

RealisticWell::RealisticWell(const Sensor& sensor, std::size_t frequency_count, int seed, const Options& options)
    : options_(options), is_well_(sensor.shape == Sensor::Shape::kWell) {
  RandomGenerator random(RandomGenerator::Use::kWell, seed);
  const auto draw_complex = [&](double sd) {
    return sd * std::complex<double>{random.draw_normal(), random.draw_normal() / 2};
  };
  contact_angle_deg_ = random.draw_uniform(options.min_contact_angle_deg, options.max_contact_angle_deg);
  temperature_phase_rad_ = random.draw_uniform(0, 2 * std::numbers::pi);
  initial_.depth = std::exp(options.depth_sd * random.draw_normal());
  Imperfections& state = initial_.imperfections;
  state = {.capillary_length_mm = options.capillary_length_mm,
           .tilt_x_rad = options.tilt_sd_rad * random.draw_normal(),
           .tilt_y_rad = options.tilt_sd_rad * random.draw_normal(),
           .polarization_exponent = options.polarization_exponent};
  for (int electrode = 0; electrode < sensor.electrodes; ++electrode) {
    state.electrodes.push_back(
        {.tangential_offset_mm = options.electrode_offset_sd_mm * random.draw_normal(),
         .normal_offset_mm = options.electrode_offset_sd_mm * random.draw_normal(),
         .polarization_mm = options.polarization_mm * std::exp(options.polarization_sd * random.draw_normal()),
         .gain = 1.0 + draw_complex(options.channel_gain_sd)});
    electrode_drifts_.push_back({options.film_mm * random.draw_uniform(0.4, 1.6),
                                 options.polarization_drift_sd * random.draw_normal(),
                                 draw_complex(options.channel_gain_sd_per_day)});
  }
  for (std::size_t f = 0; f < frequency_count; ++f) {
    frequency_gains_per_day_.push_back(draw_complex(options.frequency_gain_sd_per_day));
  }
}

Scene RealisticWell::get_scene(double hours) const {
  constexpr double kThermostatRadPerHour = 2.3;
  const double days = hours / 24, settled = -std::expm1(-hours / options_.settling_hours);
  const double remaining = std::exp(-options_.evaporation_per_day * days);
  const double swing = std::sin(temperature_phase_rad_ + kThermostatRadPerHour * hours);
  Scene scene = initial_;
  scene.depth = is_well_ ? initial_.depth * remaining : 1;
  scene.medium = (1 + options_.temperature_swing * (swing - std::sin(temperature_phase_rad_))) / remaining;
  Imperfections& state = scene.imperfections;
  const double angle_deg = contact_angle_deg_ - options_.contact_angle_drop_deg * settled;
  state.meniscus = std::tan((90 - angle_deg) * std::numbers::pi / 180);
  for (std::size_t index = 0; index < state.electrodes.size(); ++index) {
    const ElectrodeDrift& drift = electrode_drifts_[index];
    state.electrodes[index].film_mm = drift.film_mm * settled;
    state.electrodes[index].polarization_mm *= std::exp(drift.log_polarization * settled);
    state.electrodes[index].gain *= 1.0 + drift.gain_per_day * days;
  }
  for (const std::complex<double> rate : frequency_gains_per_day_) state.frequency_gains.push_back(1.0 + rate * days);
  return scene;
}

}  // namespace eit
