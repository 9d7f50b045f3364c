#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "drivers/files/input.h"
#include "protocol/types/sensor.h"

namespace eit::test {

/// Healthy frame sets under $EIT_DATA. The first `empty` of them are of the medium alone.
struct Recording {
  std::string name;
  Sensor sensor;
  Layout layout;
  std::vector<FrameSet> frames;
  std::size_t empty;
};

inline Recording read_recording(const std::filesystem::path& folder, const Sensor& sensor, std::size_t empty,
                                const std::vector<std::string>& names) {
  Recording recording{.name = (folder.filename() / names[0]).string(), .sensor = sensor, .empty = empty};
  for (const std::string& name : names) {
    const auto input = open_input(folder / name, {.electrodes = sensor.electrodes});
    recording.layout = input->layout();
    for (std::size_t index = 0; index < input->size(); ++index) recording.frames.push_back(input->read(index));
  }
  return recording;
}

inline std::vector<Recording> healthy_recordings(const std::filesystem::path& data) {
  const Sensor well{.electrode_width_mm = 0.6, .shape = Sensor::Shape::kWell};
  std::vector<std::string> kit4;
  for (const char* name : {"1_0", "1_1", "1_3", "2_1", "2_4", "3_1", "3_4", "5_2"}) {
    kit4.push_back(std::string("datamat_") + name + ".mat");
  }
  return {
      read_recording(data / "sciospec-tank", {}, 20, {"adjacent"}),
      read_recording(data / "sciospec-10freq-32el", {.electrodes = 32, .electrode_width_mm = 0.5}, 1, {"."}),
      read_recording(data / "kit4", {.diameter_mm = 280, .electrode_width_mm = 25}, 1, kit4),
      read_recording(data / "ktc2023", {.diameter_mm = 230, .electrodes = 32, .electrode_width_mm = 11.3}, 1,
                     {"ref.mat", "data1.mat", "data2.mat", "data3.mat", "data4.mat"}),
      read_recording(data / "simulated", {}, 8, {"empty", "scene1", "scene2", "scene3", "scene4", "mixed", "culture"}),
      read_recording(data / "simulated", {}, 1, {"spectral"}),
      read_recording(data / "simulated", well, 8, {"well-empty", "well"}),
  };
}

}  // namespace eit::test
