#include "tools/study/scene_file.h"

#include <cmath>

#include "tests/scratch.h"

namespace eit {

TEST_CASE("the shipped scene files are the study's own cases") {
  for (const Case& subject : paper_cases()) {
    const SceneFile scene = load_scene(std::filesystem::path(EITD_SCENES) / (subject.name + ".json"));
    CHECK(scene.subject.name == subject.name);
    CHECK(describe(scene.subject) == describe(subject));
  }
}

TEST_CASE("a bad scene file is refused, with the key at fault") {
  const std::string good = R"({"sensor": {"diameter_mm": 15, "electrodes": 16, "electrode_width_mm": 1},
    "frequencies_hz": [1000, 2000], "imaging": {"mode": "frequency-difference", "reference_hz": 1000},
    "objects": [{"shape": "disc", "x_mm": 6, "y_mm": 1, "radius_mm": 2, "conductivity": [0.5, 0.7]}]})";
  test::Scratch folder;
  const auto refusal = [&](std::string_view from, std::string_view to) {
    return test::refusal([&] { load_scene(folder.write("scene.json", test::replaced(good, from, to))); });
  };
  using test::ContainsSubstring;
  CHECK(refusal("[0.5, 0.7]", "0.5") == "(accepted)");
  CHECK_THAT(refusal("[0.5, 0.7]", "[0.5, 0.7, 1]"), ContainsSubstring("objects[0].conductivity has 3 entries"));
  CHECK_THAT(refusal("[0.5, 0.7]", "[0.5, -1]"), ContainsSubstring("objects[0].conductivity[1] is -1"));
  CHECK_THAT(refusal("\"y_mm\": 1", "\"y_mm\": 6"), ContainsSubstring("outside the sensor"));
  CHECK_THAT(refusal("radius_mm", "radius"), ContainsSubstring("Did you mean \"radius_mm\""));
  CHECK_THAT(refusal("disc", "triangle"), ContainsSubstring("objects[0].radius_mm does not apply"));
  CHECK_THAT(refusal("[1000, 2000]", "[3000, 2000]"), ContainsSubstring("imaging.reference_hz is 1000"));
  CHECK(load_scene(folder.write("=a|b, c.json", good)).subject.name == "_a_b__c");
}

namespace {

constexpr std::string_view kCultureScene = R"({
  "sensor": {"shape": "well", "diameter_mm": 15, "height_mm": 3, "layer_mm": 2, "electrodes": 16,
             "electrodes_on": "floor", "electrode_ring_mm": 12.6, "electrode_width_mm": 0.6, "electrode_length_mm": 1.2},
  "frequencies_hz": [1000, 2000], "imperfections": {"seed": 3, "film_mm": 0.1},
  "objects": [{"shape": "sphere", "x_mm": 2, "y_mm": 1, "radius_mm": 0.3, "tissue": {"center_hz": 2000}}],
  "time_course": {"hours": [1, 24, 48], "doubling_time_h": 24, "dose": {"time_h": 30, "final_viability": 0.5},
                  "medium_change": {"time_h": 40, "depth_step": 0.1}}})";

SceneFile load_culture_scene(std::string_view from, std::string_view to) {
  test::Scratch directory;
  return load_scene(directory.write("scene.json", test::replaced(std::string(kCultureScene), from, to)));
}

}  // namespace

TEST_CASE("a scene file's case is its last frame set, against the empty well at 0 h") {
  const SceneFile scene = load_culture_scene("[1, 24, 48]", "[1, 24, 48]");
  const Case& subject = scene.subject;
  CHECK(scene.frames == 3);
  CHECK(subject.contact == kRealisticWellContact);
  const RealisticWell well(subject.sensor, 2, 3, {.film_mm = 0.1});
  CHECK(subject.baseline_scene.inclusions.empty());
  CHECK(subject.baseline_scene.imperfections == well.get_scene(0).imperfections);
  CHECK(subject.scene.imperfections == well.get_scene(48).imperfections);
  CHECK(std::abs(subject.scene.depth / well.get_scene(48).depth - 1.1) < 1e-12);
  CHECK(scene.compute_scene(0).inclusions[0].susceptance[1] ==
        Tissue{.center_hz = 2000}.compute_admittivity(2000).imag());

  // The description is the key of a study's stored runs.
  CHECK(describe(subject) != describe(load_culture_scene("\"seed\": 3", "\"seed\": 4").subject));
  CHECK(describe(subject) != describe(load_culture_scene("\"film_mm\": 0.1", "\"film_mm\": 0.2").subject));
  CHECK(describe(subject) != describe(load_culture_scene("\"objects\"", R"("mesh": "medium", "objects")").subject));
}

TEST_CASE("duration_h spaces the frame sets evenly, and a single one is at its end") {
  CHECK(load_culture_scene("\"hours\": [1, 24, 48]", "\"duration_h\": 48").hours == std::vector{48.0});
  CHECK(
      load_culture_scene(R"("time_course": {"hours": [1, 24, 48])", R"("frames": 3, "time_course": {"duration_h": 48)")
          .hours == std::vector{0.0, 24.0, 48.0});
}

TEST_CASE("bad tissue, imperfections and time courses are refused, with the key at fault") {
  const auto check_error = [](std::string_view from, std::string_view to, const std::string& expected) {
    CHECK_THAT(test::refusal([&] { load_culture_scene(from, to); }), test::ContainsSubstring(expected));
  };
  constexpr std::string_view kTissue = R"("tissue": {"center_hz": 2000})";
  check_error("center_hz", "centre_hz", "Did you mean \"center_hz\"");
  check_error("\"center_hz\": 2000", "\"viability\": 2", "objects[0].tissue.viability is 2");
  check_error("\"tissue\"", R"("conductivity": 0.5, "tissue")", "objects[0].conductivity and tissue are both set");
  check_error(kTissue, R"("conductivity": 0.5, "susceptance": [0, 0, 0])", "objects[0].susceptance has 3 entries");
  check_error(kTissue, "\"conductivity\": 0.5", "time_course.dose applies to objects with tissue");
  check_error("\"sphere\"", "\"disc\"", "time_course.doubling_time_h applies to spheres");
  check_error("\"film_mm\": 0.1", "\"film_mm\": -1", "imperfections.film_mm is -1");
  check_error("\"film_mm\": 0.1", "\"max_contact_angle_deg\": 58", "min_contact_angle_deg is 66, but must not exceed");
  check_error("[1, 24, 48]", "[]", "time_course.hours has 0 entries");
  check_error("[1, 24, 48]", "[24, 1, 48]", "time_course.hours has 1 after 24");
  check_error("\"hours\": [1, 24, 48],", "", "time_course.duration_h is missing");
  check_error("\"hours\"", R"("duration_h": 48, "hours")", "duration_h and hours are both set");
  check_error("\"objects\"", R"("frames": 2, "objects")", "frames does not apply");
  check_error("\"time_h\": 30", "\"time_h\": 50", "time_course.dose.time_h is 50, but must be a number from 0 to 48");
  check_error("\"time_h\": 40,", "", "time_course.medium_change.time_h is missing");
  check_error("\"doubling_time_h\": 24", "\"doubling_time_h\": 2", "but sensor.height_mm is 3");
}

}  // namespace eit
