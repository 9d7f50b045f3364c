#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/section.h"
#include "tools/simulation/time_course.h"
#include "tools/study/runs/case.h"

namespace eit {

inline constexpr Range kSnrDb{0, 200};

struct SceneFile {
  /// Holds the last frame set's scene. Named after the file, in letters that are safe in a file name, a table and a
  /// spreadsheet.
  Case subject;
  TimeCourse course;
  std::vector<double> hours;  ///< Of each frame set; empty without a time course.
  double medium = 1;          ///< Scales every conductivity of the frame sets, but not of the baseline.
  int frames = 1;
  int seed = 1;
  std::string settings_json;  ///< The settings that image it.

  [[nodiscard]] bool has_time_course() const { return !hours.empty(); }
  [[nodiscard]] double get_hours(int frame) const { return has_time_course() ? hours[frame] : 0; }
  [[nodiscard]] Scene compute_scene(int frame) const;
};

/// Reads and checks a scene file, as docs/scenes.md describes it. Throws InputError.
SceneFile load_scene(const std::filesystem::path& file);

}  // namespace eit
