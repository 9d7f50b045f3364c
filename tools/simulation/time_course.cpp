#include "tools/simulation/time_course.h"

#include <cmath>
#include <utility>

namespace eit {

std::vector<CultureObject> TimeCourse::compute_objects(double hours) const {
  double growth_hours = hours;
  double survival = 1;
  if (dose && hours > dose->time_h) {
    const double exposure_hours = hours - dose->time_h;
    growth_hours = dose->time_h + dose->final_viability * exposure_hours;
    survival = std::lerp(dose->final_viability, 1.0, std::exp(-exposure_hours / dose->time_constant_h));
  }
  const double diameter_ratio = doubling_time_h ? std::exp2(growth_hours / *doubling_time_h / 3) : 1;

  std::vector<CultureObject> result = objects;
  for (CultureObject& object : result) {
    if (!object.tissue) continue;
    object.tissue->viability *= survival;
    object.inclusion.set_admittivity(object.tissue->compute_spectrum(frequencies_hz));
    if (!object.is_spheroid()) continue;
    object.inclusion.half_width *= diameter_ratio;
    object.inclusion.half_height *= diameter_ratio;
  }
  return result;
}

Scene TimeCourse::compute_empty_scene(double hours) const {
  Scene scene = well ? well->get_scene(hours) : Scene{};
  if (medium_change && hours >= medium_change->time_h) {
    const double remaining_fraction = std::exp((medium_change->time_h - hours) / medium_change->recovery_h);
    scene.medium *= 1 + medium_change->conductivity_step * remaining_fraction;
    scene.depth *= 1 + medium_change->depth_step;
  }
  return scene;
}

Scene TimeCourse::compute_scene(double hours) const {
  Scene scene = compute_empty_scene(hours);
  for (CultureObject& object : compute_objects(hours)) scene.inclusions.push_back(std::move(object.inclusion));
  return scene;
}

}  // namespace eit
