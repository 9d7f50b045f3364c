#include "tools/study/scene_file.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <utility>

#include "config/imaging_section.h"
#include "config/sensor_section.h"
#include "config/source_section.h"
#include "protocol/util/error.h"
#include "tools/study/time_course_section.h"

namespace eit {
namespace {

constexpr std::size_t kMaxObjects = 100;
constexpr Range kSusceptance{-kConductivity.high, kConductivity.high};

std::string safe_name(const std::filesystem::path& file) {
  std::string name = file.stem().string().substr(0, 100);
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
    if (!letter && (c < '0' || c > '9') && (c != '-' || i == 0)) name[i] = '_';
  }
  return name;
}

/// One number for all frequencies, or a list.
std::vector<double> read_spectrum(const Section& section, std::string_view key, Range range, std::size_t frequencies) {
  std::vector<double> values;
  try {
    values = {section.number(key, range)};
  } catch (const InputError&) {
    values = section.numbers(key, range);
  }
  if (values.size() == 1) values.resize(frequencies, values.front());
  if (values.size() != frequencies) {
    section.fail(key, std::format("has {} entries, but needs {}: one for each of frequencies_hz. A single "
                                  "number stands for all.",
                                  values.size(), frequencies));
  }
  return values;
}

/// Adds the admittivity to a shape: explicit values, or tissue.
CultureObject read_material(const Section& section, Inclusion inclusion, std::size_t frequency_count) {
  if (section.has("tissue")) {
    for (const std::string_view key : {"conductivity", "susceptance"}) {
      if (section.has(key)) section.fail(key, "and tissue are both set. Remove one.");
    }
    return {std::move(inclusion), read_tissue(section.section("tissue"))};
  }
  inclusion.conductivity = read_spectrum(section, "conductivity", kConductivity, frequency_count);
  if (section.has("susceptance")) {
    inclusion.susceptance = read_spectrum(section, "susceptance", kSusceptance, frequency_count);
  }
  return {std::move(inclusion)};
}

CultureObject read_object(const Section& section, const Case& subject) {
  using enum Inclusion::Shape;
  section.allow({"shape", "x_mm", "y_mm", "radius_mm", "width_mm", "height_mm", "angle_deg", "conductivity",
                 "susceptance", "tissue"});
  const Sensor& sensor = subject.sensor;
  const std::string shape = section.choice("shape", {"disc", "sphere", "ellipse", "rectangle", "triangle"});
  const bool round = shape == "disc" || shape == "sphere";
  for (const std::string_view key : {"radius_mm", "width_mm", "height_mm", "angle_deg"}) {
    if (!section.has(key) || round == (key == "radius_mm")) continue;
    section.fail(key, std::format("does not apply to the shape \"{}\", whose size is {}. Remove it.", shape,
                                  round ? "radius_mm" : "width_mm by height_mm"));
  }
  const Range place{-sensor.diameter_mm / 2, sensor.diameter_mm / 2};
  const auto length = [&](std::string_view key) {
    return sensor.radii(section.number(key, {sensor.diameter_mm / 1000, sensor.diameter_mm}));
  };
  Inclusion object{.x = sensor.radii(section.number("x_mm", place)),
                   .y = sensor.radii(section.number("y_mm", place)),
                   .half_width = round ? length("radius_mm") : length("width_mm") / 2,
                   .half_height = round ? length("radius_mm") : length("height_mm") / 2,
                   .angle_rad = section.number("angle_deg", {-360, 360}, 0) * std::numbers::pi / 180};
  if (shape == "sphere") object.shape = kSphere;
  if (shape == "rectangle") object.shape = kBox;
  if (shape == "triangle") object.shape = kTriangle;
  if (std::hypot(object.x, object.y) > 1) {
    section.fail("x_mm", std::format("and y_mm lie outside the sensor, whose radius is {:g} mm. They count from its "
                                     "centre.",
                                     place.high));
  }
  return read_material(section, std::move(object), subject.frequencies_hz.size());
}

Imaging read_scene_imaging(const Section& section, const std::vector<double>& frequencies_hz) {
  const Imaging imaging = read_imaging(section, std::nullopt);
  for (const std::string_view key : {"part", "model_file"}) {
    if (section.has(key)) section.fail(key, "does not apply to a scene. Remove it.");
  }
  if (imaging.mode == Mode::kFrequencyDifference &&
      (frequencies_hz.size() < 2 || !std::ranges::contains(frequencies_hz, imaging.reference_hz))) {
    section.fail("reference_hz", std::format("is {:.10g}, but frequencies_hz must list it and at least one other.",
                                             imaging.reference_hz));
  }
  return imaging;
}

}  // namespace

Scene SceneFile::compute_scene(int frame) const {
  Scene scene = course.compute_scene(get_hours(frame));
  scene.medium *= medium;
  return scene;
}

SceneFile load_scene(const std::filesystem::path& file) {
  const Section root = Section::load(file);
  root.allow({"sensor", "frequencies_hz", "imaging", "objects", "drive_skip", "current_a", "contact", "medium",
              "snr_db", "same_noise", "seed", "frames", "mesh", "imperfections", "time_course"});
  const Section sensor = root.section("sensor");
  SceneFile scene{.subject = {.name = safe_name(file), .sensor = read_sensor(sensor)}};
  Case& subject = scene.subject;
  if (sensor.has("sensitivity_file")) {
    sensor.fail("sensitivity_file", "does not apply to a scene, which is solved in full. Remove it and pixels_file.");
  }
  subject.frequencies_hz = read_frequencies(root);
  if (root.has("imaging")) subject.imaging = read_scene_imaging(root.section("imaging"), subject.frequencies_hz);
  subject.drive_skip = root.integer("drive_skip", {0, subject.sensor.electrodes - 2.0}, subject.drive_skip);
  subject.current_a = root.number("current_a", kCurrentA, subject.current_a);
  subject.contact =
      root.number("contact", {1e-3, 10}, root.has("imperfections") ? kRealisticWellContact : subject.contact);
  if (root.choice("mesh", {"fine", "medium"}, "fine") == "medium")
    subject.mesh_density = Simulator::MeshDensity::kMedium;
  scene.medium = root.number("medium", {0.1, 10}, scene.medium);
  subject.snr_db = root.number("snr_db", kSnrDb, subject.snr_db);
  subject.same_noise = root.boolean("same_noise", subject.same_noise);
  scene.seed = root.integer("seed", kSeed, scene.seed);
  scene.frames = root.integer("frames", {1, kMaxFrameCount}, scene.frames);

  const std::vector<Section> objects = root.sections("objects");
  if (objects.size() > kMaxObjects) {
    root.fail("objects", std::format("has {} entries, but may have at most {}.", objects.size(), kMaxObjects));
  }
  TimeCourse& course = scene.course;
  course.frequencies_hz = subject.frequencies_hz;
  for (const Section& object : objects) course.objects.push_back(read_object(object, subject));
  if (root.has("imperfections")) {
    course.well = read_imperfections(root.section("imperfections"), subject.sensor, subject.frequencies_hz.size());
    subject.baseline_scene = course.well->get_scene(0);
  }
  if (root.has("time_course")) {
    scene.hours = read_time_course(root, subject.sensor, scene.frames, course);
    scene.frames = static_cast<int>(scene.hours.size());
  }
  subject.scene = scene.compute_scene(scene.frames - 1);
  scene.settings_json = std::format("{{\n  \"sensor\": {},\n  \"imaging\": {}\n}}\n", sensor.dump(),
                                    root.has("imaging") ? root.section("imaging").dump() : "{}");
  return scene;
}

}  // namespace eit
