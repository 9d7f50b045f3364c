#include "tools/study/truth_file.h"

#include <cerrno>
#include <cmath>
#include <highfive/highfive.hpp>
#include <map>

#include "protocol/recording/dimension_scales.h"
#include "tools/eitlab/image_file.h"

namespace eit {
namespace {

void write_true_images(const StagedFile& file, const SceneFile& scene, const SimulatedCase& simulated) {
  const Case& subject = scene.subject;
  Imaging imaging = subject.imaging;
  imaging.method = "truth";
  imaging.seed = scene.seed;
  ImageWriter writer(file, scene.frames, subject.imaged_hz(), imaging, subject.sensor);
  std::optional<ImageSet> truth;
  for (int frame = 0; frame < scene.frames; ++frame) {
    if (frame == 0 || scene.has_time_course()) {
      const Scene state = scene.compute_scene(frame);
      truth = ImageSet{.pixels = simulated.compute_truth(state),
                       .medium = imaging.mode == Mode::kTimeDifference ? state.medium : 1};
    }
    writer.append(truth, Faults(subject.sensor.electrodes));
  }
  writer.close({});
}

/// By dataset name, each [frame, spheroid]. Empty if the scene has no spheroid.
std::map<std::string, std::vector<double>> tabulate_spheroids(const SceneFile& scene) {
  const double radius_mm = scene.subject.sensor.diameter_mm / 2;
  std::map<std::string, std::vector<double>> columns;
  for (int frame = 0; frame < scene.frames; ++frame) {
    for (const CultureObject& object : scene.course.compute_objects(scene.get_hours(frame))) {
      if (!object.tissue || !object.is_spheroid()) continue;
      const double diameter_mm = 2 * object.inclusion.half_width * radius_mm;
      columns["x_mm"].push_back(object.inclusion.x * radius_mm);
      columns["y_mm"].push_back(object.inclusion.y * radius_mm);
      columns["diameter_mm"].push_back(diameter_mm);
      columns["living_diameter_mm"].push_back(diameter_mm * std::cbrt(object.tissue->compute_living_fraction()));
      columns["viability"].push_back(object.tissue->viability);
    }
  }
  return columns;
}

}  // namespace

void write_truth(const StagedFile& file, const SceneFile& scene, const SimulatedCase& simulated) {
  write_true_images(file, scene, simulated);
  const auto columns = tabulate_spheroids(scene);
  if (columns.empty() && !scene.has_time_course()) return;
  try {
    errno = 0;
    HighFive::FileAccessProps access;
    H5Pset_file_locking(access.getId(), false, true);  // The staged name is private, and NFS may have no locks.
    HighFive::File output(file.path().string(), HighFive::File::ReadWrite, access);
    if (scene.has_time_course()) {
      output.createDataSet("hours", scene.hours).createAttribute("units", std::string("h"));
      attach_scale(output.getDataSet("hours"), 0, output.getDataSet("frame"));
    }
    const auto frame_count = static_cast<std::size_t>(scene.frames);
    for (const auto& [name, values] : columns) {
      const HighFive::DataSpace shape{frame_count, values.size() / frame_count};
      output.createDataSet<double>("true_spheroids/" + name, shape).write_raw(values.data());
    }
    if (!columns.empty()) {
      HighFive::Group group = output.getGroup("true_spheroids");
      create_index_scale(group, "spheroid", 0, columns.begin()->second.size() / frame_count);
      AxisScales axes;
      for (const auto& [name, values] : columns) {
        group.getDataSet(name).createAttribute("units", get_unit_suffix(name));
        axes[name] = {"/frame", "spheroid"};
      }
      attach_scales(group, "/frame", axes);
    }
    output.flush();
  } catch (const HighFive::Exception&) {
    file.fail(errno != 0 ? errno : EIO);
  }
}

}  // namespace eit
