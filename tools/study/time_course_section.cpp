#include "tools/study/time_course_section.h"

#include <algorithm>
#include <format>
#include <functional>

namespace eit {
namespace {

constexpr Range kHours{0, 1000};
constexpr Range kTimeConstantHours{0.01, 10'000};

/// A numeric key, whose default is the member's.
template <typename Struct>
struct NumberKey {
  std::string_view name;
  double Struct::* member;
  Range range;
};

/// Refuses every key but `keys` and `other_keys`.
template <typename Struct>
Struct read_struct(const Section& section, std::initializer_list<NumberKey<Struct>> keys,
                   std::vector<std::string_view> other_keys = {}) {
  for (const auto& key : keys) other_keys.push_back(key.name);
  section.allow(other_keys);
  Struct result;
  for (const auto& key : keys) result.*key.member = section.number(key.name, key.range, result.*key.member);
  return result;
}

/// An event after the last frame set would have no effect, so its time is refused.
double read_event_time(const Section& section, double last_hours) { return section.number("time_h", {0, last_hours}); }

Dose read_dose(const Section& section, double last_hours) {
  auto dose = read_struct<Dose>(section,
                                {{"final_viability", &Dose::final_viability, {0, 1}},
                                 {"time_constant_h", &Dose::time_constant_h, kTimeConstantHours}},
                                {"time_h"});
  dose.time_h = read_event_time(section, last_hours);
  return dose;
}

MediumChange read_medium_change(const Section& section, const Sensor& sensor, double last_hours) {
  auto change = read_struct<MediumChange>(section,
                                          {{"conductivity_step", &MediumChange::conductivity_step, {-0.9, 9}},
                                           {"depth_step", &MediumChange::depth_step, {-0.5, 1}},
                                           {"recovery_h", &MediumChange::recovery_h, kTimeConstantHours}},
                                          {"time_h"});
  change.time_h = read_event_time(section, last_hours);
  if (sensor.shape != Sensor::Shape::kWell) {
    if (section.has("depth_step"))
      section.fail("depth_step", "does not apply to a disc, which has no depth. Remove it.");
    change.depth_step = 0;
  }
  return change;
}

std::vector<double> read_hours(const Section& root, const Section& section, int frame_count) {
  section.allow({"hours", "duration_h", "doubling_time_h", "dose", "medium_change"});
  if (!section.has("hours")) {
    const double duration_h = section.number("duration_h", {0.01, kHours.high});
    std::vector hours(frame_count, duration_h);
    for (int index = 0; index + 1 < frame_count; ++index) hours[index] = duration_h * index / (frame_count - 1);
    return hours;
  }
  if (section.has("duration_h")) section.fail("duration_h", "and hours are both set. Remove one.");
  if (root.has("frames")) root.fail("frames", "does not apply with time_course.hours, which lists them. Remove it.");
  std::vector<double> hours = section.numbers("hours", kHours);
  if (hours.empty() || hours.size() > kMaxFrameCount) {
    section.fail("hours", std::format("has {} entries, but must have 1 to {}.", hours.size(), kMaxFrameCount));
  }
  if (const auto pair = std::ranges::adjacent_find(hours, std::greater_equal()); pair != hours.end()) {
    section.fail("hours", std::format("has {:g} after {:g}, but must be strictly increasing.", pair[1], pair[0]));
  }
  return hours;
}

/// A spheroid that outgrew the liquid would be cut off, and its stated diameter would be false.
void check_final_diameters(const Section& section, const Sensor& sensor, const TimeCourse& course, double last_hours) {
  const bool is_well = sensor.shape == Sensor::Shape::kWell;
  const double limit_mm = is_well ? sensor.height_mm : sensor.diameter_mm;
  const std::vector<CultureObject> objects = course.compute_objects(last_hours);
  for (std::size_t index = 0; index < objects.size(); ++index) {
    const double diameter_mm = objects[index].inclusion.half_width * sensor.diameter_mm;
    if (!objects[index].is_spheroid() || diameter_mm <= limit_mm) continue;
    section.fail("doubling_time_h",
                 std::format("grows objects[{}] to {:.3g} mm by {:g} h, but sensor.{} is {:g}. Increase it, or shorten "
                             "the time course.",
                             index, diameter_mm, last_hours, is_well ? "height_mm" : "diameter_mm", limit_mm));
  }
}

}  // namespace

Tissue read_tissue(const Section& section) {
  // The living fraction is relative to the contrast at low frequency, so that contrast may not vanish or change sign.
  return read_struct<Tissue>(section, {{"low_conductivity", &Tissue::low_conductivity, {kConductivity.low, 0.99}},
                                       {"high_conductivity", &Tissue::high_conductivity, kConductivity},
                                       {"center_hz", &Tissue::center_hz, {1, 1e9}},
                                       {"exponent", &Tissue::exponent, {0.1, 1}},
                                       {"dead_conductivity", &Tissue::dead_conductivity, {kConductivity.low, 1}},
                                       {"viability", &Tissue::viability, {0, 1}}});
}

RealisticWell read_imperfections(const Section& section, const Sensor& sensor, std::size_t frequency_count) {
  using Options = RealisticWell::Options;
  constexpr Range kContactAngleDeg{40, 130};
  const auto options = read_struct<Options>(
      section,
      {{"depth_sd", &Options::depth_sd, {0, 0.2}},
       {"min_contact_angle_deg", &Options::min_contact_angle_deg, kContactAngleDeg},
       {"max_contact_angle_deg", &Options::max_contact_angle_deg, kContactAngleDeg},
       {"capillary_length_mm", &Options::capillary_length_mm, {0.1, 10}},
       {"tilt_sd_rad", &Options::tilt_sd_rad, {0, 0.05}},
       {"electrode_offset_sd_mm", &Options::electrode_offset_sd_mm, {0, sensor.diameter_mm / sensor.electrodes / 8}},
       {"polarization_mm", &Options::polarization_mm, {0, 10}},
       {"polarization_sd", &Options::polarization_sd, {0, 1}},
       {"polarization_exponent", &Options::polarization_exponent, {0, 1}},
       {"channel_gain_sd", &Options::channel_gain_sd, {0, 0.1}},
       {"evaporation_per_day", &Options::evaporation_per_day, {0, 0.2}},
       {"temperature_swing", &Options::temperature_swing, {0, 0.1}},
       {"settling_hours", &Options::settling_hours, kTimeConstantHours},
       {"contact_angle_drop_deg", &Options::contact_angle_drop_deg, {0, 20}},
       {"film_mm", &Options::film_mm, {0, 10}},
       {"polarization_drift_sd", &Options::polarization_drift_sd, {0, 1}},
       {"channel_gain_sd_per_day", &Options::channel_gain_sd_per_day, {0, 0.01}},
       {"frequency_gain_sd_per_day", &Options::frequency_gain_sd_per_day, {0, 0.02}}},
      {"seed"});
  if (options.min_contact_angle_deg > options.max_contact_angle_deg) {
    section.fail("min_contact_angle_deg", std::format("is {:g}, but must not exceed max_contact_angle_deg, {:g}.",
                                                      options.min_contact_angle_deg, options.max_contact_angle_deg));
  }
  return {sensor, frequency_count, section.integer("seed", kSeed, 1), options};
}

std::vector<double> read_time_course(const Section& root, const Sensor& sensor, int frame_count, TimeCourse& course) {
  const Section section = root.section("time_course");
  std::vector<double> hours = read_hours(root, section, frame_count);
  if (section.has("dose")) {
    course.dose = read_dose(section.section("dose"), hours.back());
    if (std::ranges::none_of(course.objects, [](const CultureObject& object) { return object.tissue.has_value(); })) {
      section.fail("dose", "applies to objects with tissue, but there is none. Add one, or remove it.");
    }
  }
  if (section.has("medium_change")) {
    course.medium_change = read_medium_change(section.section("medium_change"), sensor, hours.back());
  }
  if (section.has("doubling_time_h")) {
    course.doubling_time_h = section.number("doubling_time_h", kTimeConstantHours);
    if (std::ranges::none_of(course.objects, &CultureObject::is_spheroid)) {
      section.fail("doubling_time_h", "applies to spheres with tissue, but there is none. Add one, or remove it.");
    }
    check_final_diameters(section, sensor, course, hours.back());
  }
  return hours;
}

}  // namespace eit
