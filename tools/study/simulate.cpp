#include "tools/study/simulate.h"

#include <cmath>
#include <format>
#include <iostream>
#include <memory>
#include <system_error>

#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"
#include "protocol/recording/writer.h"
#include "protocol/util/durable.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "tools/eitlab/progress.h"
#include "tools/study/scene_file.h"
#include "tools/study/truth_file.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInstrument = "simulated";
constexpr std::size_t kBatchBytes = 8 << 20;

/// The settings that a file was simulated with, if it was.
std::optional<std::string> simulated_settings(const fs::path& file) {
  if (!is_recording(file)) return std::nullopt;
  const Description description = RecordingFile(file).description();
  return description.instrument == kInstrument ? std::optional(description.settings) : std::nullopt;
}

/// True if `file` is neither `wanted` nor what an `earlier` simulation wrote. Throws InputError if it is then out of
/// date too.
bool is_edited(const fs::path& file, const std::string& wanted, const std::optional<std::string>& earlier) {
  std::error_code ignored;
  if (!fs::exists(file, ignored)) return false;
  const std::string present = read_bytes(file, std::max(wanted.size(), earlier.value_or("").size()) + 1);
  if (present == wanted || present == earlier) return false;
  if (wanted == earlier) return true;
  throw InputError(std::format(
      "{} is not as simulate wrote it, and is never overwritten. Move it, or choose another output.", file.string()));
}

/// A writer wants a folder to itself until its first batch, after which its file may move.
std::unique_ptr<RecordingWriter> start_recording(const StagedFile& file, const Description& description,
                                                 const Batch& first) {
  const fs::path folder = fs::path(file.path()).replace_extension("folder"), inside = folder / "recording.h5";
  const auto remove = [](const fs::path* path) {
    std::error_code ignored;
    fs::remove_all(*path, ignored);
  };
  fs::create_directory(folder);
  const std::unique_ptr<const fs::path, decltype(remove)> removed(&folder);
  auto writer = std::make_unique<RecordingWriter>(inside, description);
  writer->write(first);
  fs::rename(inside, file.path());
  return writer;
}

/// Without a time course, frame sets are 1 s apart.
double get_elapsed_s(const SceneFile& scene, int frame) {
  return scene.has_time_course() ? 3600 * scene.hours[frame] : frame;
}

/// The mean over the recording.
double compute_frame_rate(const SceneFile& scene) {
  const int last = scene.frames - 1;
  return last > 0 ? last / (get_elapsed_s(scene, last) - get_elapsed_s(scene, 0)) : 1;
}

void write_recording(const StagedFile& file, const SceneFile& scene, const SimulatedCase& simulated) {
  const Case& subject = scene.subject;
  const Description description{.experiment = {.name = subject.name},
                                .instrument = std::string(kInstrument),
                                .settings = scene.settings_json,
                                .sensor = subject.sensor,
                                .layout = subject.layout(),
                                .current_a = subject.current_a,
                                .frame_rate = compute_frame_rate(scene)};
  const std::size_t frame_bytes = description.layout.size() * sizeof(std::complex<float>);
  file.require_space(scene.frames * frame_bytes);
  std::mt19937 random(scene.seed);
  const auto writer = start_recording(
      file, description, {.baselines = {{.id = "empty", .baseline = simulated.baseline(subject.snr_db, random)}}});
  Progress progress(scene.frames);
  Batch batch;
  for (int k = 0; k < scene.frames; ++k) {
    const double elapsed_s = get_elapsed_s(scene, k);
    const Moment moment{static_cast<std::uint64_t>(k), std::llround(1e9 * elapsed_s), elapsed_s};
    // `simulated` has already solved the last frame set's scene.
    const bool needs_solve = scene.has_time_course() && k + 1 < scene.frames;
    FrameSet frame = needs_solve
                         ? simulated.add_noise(simulated.measure_scene(scene.compute_scene(k)), subject.snr_db, random)
                         : simulated.frame(subject.snr_db, random);
    batch.frames.push_back({moment, std::move(frame.volts)});
    progress.show(k + 1);
    if (batch.frames.size() * frame_bytes < kBatchBytes && k + 1 < scene.frames) continue;
    writer->write(batch);
    batch.frames.clear();
  }
}

}  // namespace

void simulate(const SimulateOptions& options) {
  SceneFile scene = load_scene(options.scene);
  scene.seed = options.seed.value_or(scene.seed);
  scene.subject.snr_db = options.snr_db.value_or(scene.subject.snr_db);

  const fs::path output = options.output.value_or(options.scene.filename().replace_extension("h5"));
  const fs::path truth = options.truth.value_or(fs::path(output).replace_extension("truth.h5"));
  const fs::path settings = fs::path(output).replace_extension("settings.json");
  std::error_code ignored;
  if (fs::equivalent(settings, options.scene, ignored)) {
    throw InputError(
        std::format("the settings would overwrite the scene, {}. Choose another output.", settings.string()));
  }
  const std::optional<std::string> earlier = simulated_settings(output);
  const bool keep_settings = is_edited(settings, scene.settings_json, earlier);
  StagedFile truth_file(truth, {options.scene});
  // A StagedFile replaces no recording, but one that was simulated can be made again.
  if (earlier) fs::remove(output, ignored);
  StagedFile output_file(output, {options.scene});
  if (output_file.target() == truth_file.target()) {
    throw InputError("--output and --truth name one file. Give each its own.");
  }

  const SimulatedCase simulated(scene.subject);
  write_truth(truth_file, scene, simulated);
  try {
    write_recording(output_file, scene, simulated);
    if (!keep_settings) write_durably(settings, scene.settings_json);
  } catch (const std::system_error& error) {
    throw InputError(std::format("{}. Check that the folder may be written to and has room.", error.what()));
  }
  truth_file.commit();
  output_file.commit();
  std::println(std::cout, "Wrote the recording {} and its truth {}. {} {} for eitlab reconstruct --config.",
               output.string(), truth.string(), keep_settings ? "Kept your" : "Wrote", settings.string());
}

}  // namespace eit
