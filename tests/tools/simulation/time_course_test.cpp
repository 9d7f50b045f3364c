#include "tools/simulation/time_course.h"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

namespace eit {

using Catch::Approx;

TEST_CASE("A spheroid grows exponentially, and a dose lowers its viability and its growth rate") {
  const Inclusion sphere{Inclusion::Shape::kSphere, 0, 0, 0.05, 0.05};
  const Inclusion bead{Inclusion::Shape::kSphere, 0.5, 0, 0.05, 0.05, 0, {0.01}};
  const Inclusion slice{Inclusion::Shape::kBox, -0.5, 0, 0.1, 0.1};
  const TimeCourse course{.frequencies_hz = {1e4},
                          .objects = {{sphere, Tissue{}}, {bead}, {slice, Tissue{}}},
                          .doubling_time_h = 10,
                          .dose = Dose{.time_h = 30, .final_viability = 0.25, .time_constant_h = 40}};
  const Scene dosed = course.compute_scene(30), later = course.compute_scene(70);
  CHECK(dosed.inclusions[0].half_width == Approx(0.1));
  CHECK(dosed.inclusions[0].conductivity[0] == Approx(Tissue{}.compute_admittivity(1e4).real()));
  CHECK(later.inclusions[0].half_width == Approx(0.1 * std::cbrt(2)));
  const std::complex<double> expected = Tissue{.viability = 0.25 + 0.75 * std::exp(-1)}.compute_admittivity(1e4);
  CHECK(later.inclusions[0].conductivity[0] == Approx(expected.real()));
  CHECK(later.inclusions[0].susceptance[0] == Approx(expected.imag()));

  CHECK(later.inclusions[1].half_width == bead.half_width);
  CHECK(later.inclusions[1].conductivity == bead.conductivity);
  CHECK(later.inclusions[2].half_width == slice.half_width);
  CHECK(later.inclusions[2].conductivity == later.inclusions[0].conductivity);
}

TEST_CASE("A medium change steps the conductivity, which recovers, and the depth, which does not") {
  const TimeCourse course{.medium_change = MediumChange{48, -0.2, 0.1, 4}};
  CHECK(course.compute_scene(47.9).medium == 1);
  CHECK(course.compute_scene(47.9).depth == 1);
  CHECK(course.compute_scene(48).medium == Approx(0.8));
  CHECK(course.compute_scene(52).medium == Approx(1 - 0.2 * std::exp(-1)));
  CHECK(course.compute_scene(500).depth == Approx(1.1));
}

}  // namespace eit
