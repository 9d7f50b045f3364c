// The reconstruction's speed and quality on simulated scenes, with no files and no daemon.

#include <algorithm>
#include <chrono>
#include <format>
#include <functional>
#include <iostream>
#include <map>
#include <string>

#include "recon/nn/torch_module.h"
#include "tests/recon/devices.h"
#include "tests/recon/rig.h"

namespace eit {
namespace {

constexpr int kRecipeIterations = 900;

template <typename... Values>
void row(std::format_string<Values...> format, Values&&... values) {
  std::cout << std::format(format, std::forward<Values>(values)...) << '\n' << std::flush;
}

double seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

const char* name(Device device) { return device == Device::kCuda ? "cuda" : "cpu"; }

/// A spheroid grows, fades and drifts; a second one appears at once in frame set 60.
std::vector<Scene> culture(const Rig& rig) {
  std::vector<Scene> scenes(100);
  for (int k = 0; k < 100; ++k) {
    const double radius = 0.18 + 0.002 * std::min(k, 30), contrast = -0.55 + 0.01 * std::clamp(k - 30, 0, 29);
    scenes[k].inclusions = {rig.spheroid(-0.2 - 0.008 * std::max(k - 80, 0), 0.38, radius, contrast)};
    if (k >= 60) scenes[k].inclusions.push_back(rig.spheroid(0.42, -0.25, 0.19, -0.5));
  }
  return scenes;
}

void recipe() {
  row("| `paper` | Device | ms an iteration | s for 900 |\n|---|---|---|---|");
  const RowMatrix sensitivity = RowMatrix::Random(104, 64 * 64).cwiseAbs() / 2048;
  for (const Device device : usable_devices()) {
    for (const auto execution : {ImagePriorSolver::Execution::kPlain, ImagePriorSolver::Execution::kTuned}) {
      const auto fit = load_torch_module().make_solver({}, sensitivity, device, execution);
      fit->start(RowMatrix::Random(4, 104).cwiseAbs() / 20, 1);
      const auto run = [&](int iterations) {
        return seconds([&] {
          for (int k = 0; k < iterations; ++k) fit->iterate();
          (void)fit->images();
        });
      };
      run(3);
      const int iterations = device == Device::kCuda ? 100 : 12;
      const double each = (run(iterations) - run(0)) / iterations;
      row("| {} | {} | {:.1f} | {:.1f} |",
          execution == ImagePriorSolver::Execution::kPlain ? "plain eager float32" : "tuned", name(device), 1e3 * each,
          kRecipeIterations * each);
    }
  }
}

void speed() {
  row("| `live` | Device | Set-up, s | Cold, s | Warm, ms | Iterations | Frame sets/s "
      "|\n|---|---|---|---|---|---|---|");
  const std::vector<std::pair<const char*, Rig::Setup>> setups = {
      {"default", {}},
      {"one warm iteration", {.imaging = {.warm_iterations = 1}}},
      {"two warm iterations", {.imaging = {.warm_iterations = 2}}},
      {"1 frequency", {.frequencies = 1}},
      {"8 frequencies", {.frequencies = 8}},
      {"16 frequencies", {.frequencies = 16}},
      {"32 electrodes", {.sensor = {.electrodes = 32, .electrode_width_mm = 0.75}}},
      {"128 x 128", {.imaging = {.grid = 128}}}};
  for (auto [label, setup] : setups) {
    Rig rig(setup);
    std::vector<FrameSet> frames(300, rig.exact(rig.random_scene(1)));
    for (FrameSet& frame : frames) frame = rig.noisy(frame);
    for (const Device device : usable_devices()) {
      setup.imaging.device = device;
      std::unique_ptr<Pipeline> pipeline;
      int iterations = 0;
      const double set_up = seconds([&] { pipeline = rig.pipeline(setup.imaging); });
      const double cold = seconds([&] { pipeline->image(frames.front()); });
      const double all = seconds([&] {
        for (const FrameSet& frame : frames) iterations = pipeline->image(frame)->iterations;
      });
      const double warm = all / static_cast<double>(frames.size());
      row("| {} | {} | {:.2f} | {:.2f} | {:.2f} | {} | {:.0f} |", label, name(device), set_up, cold, 1e3 * warm,
          iterations, 1 / warm);
    }
  }
}

/// Twelve scenes that no tuning has seen, each from a cold start.
void cold_scores(const Imaging& imaging, const char* label, double contrast, bool mixed, double snr_db) {
  constexpr int kScenes = 12;
  Scores mean{};
  double worst = 1;
  for (int k = 0; k < kScenes; ++k) {
    Rig rig({.snr_db = snr_db, .contact = k % 2 == 0 ? 0.03 : 0.3, .imaging = imaging});
    const Scene scene = rig.random_scene(1000 + k, contrast, mixed);
    const Scores scores = rig.score(*rig.pipeline()->image(rig.measure(scene)), scene);
    mean = {mean.rie + scores.rie / kScenes, mean.cc + scores.cc / kScenes};
    worst = std::min(worst, scores.cc);
  }
  row("| {} | `{}` | {} | {:.3f} | {:.3f} | {:.3f} |", label, imaging.method, name(imaging.device), mean.rie, mean.cc,
      worst);
}

void scores_header() {
  row("| Fresh scenes | Method | Device | Mean RIE | Mean CC | Worst CC |\n|---|---|---|---|---|---|");
}

void quality() {
  scores_header();
  std::vector<Imaging> methods{{.method = "linear", .device = Device::kCpu}};
  for (const Device device : usable_devices()) methods.push_back({.device = device});
  for (const Imaging& imaging : methods) {
    cold_scores(imaging, "resistive", 0.7, false, 60);
    cold_scores(imaging, "mixed", 0.7, true, 60);
    cold_scores(imaging, "5% at 80 dB", 0.05, false, 80);
  }

  Rig rig({});
  const std::vector<Scene> scenes = culture(rig);
  std::vector<FrameSet> frames(scenes.size());
  std::ranges::transform(scenes, frames.begin(), [&](const Scene& scene) { return rig.measure(scene); });
  for (const int iterations : {4, 1, 0}) methods.push_back({.device = Device::kCpu, .warm_iterations = iterations});
  for (const Imaging& imaging : methods) {
    const auto pipeline = rig.pipeline(imaging);
    Scores mean{};
    double worst = 1;
    for (std::size_t k = 0; k < scenes.size(); ++k) {
      const ImageSet image = *pipeline->image(frames[k]);
      const Scores scores = rig.score(image, scenes[k]);
      mean = {mean.rie + scores.rie / std::ssize(scenes), mean.cc + scores.cc / std::ssize(scenes)};
      worst = std::min(worst, scores.cc);
    }
    const std::string label =
        imaging.warm_iterations ? std::format(", warm_iterations {}", *imaging.warm_iterations) : "";
    row("| culture{} | `{}` | {} | {:.3f} | {:.3f} | {:.3f} |", label, imaging.method, name(imaging.device), mean.rie,
        mean.cc, worst);
  }
}

void paper() {
  scores_header();
  cold_scores({.method = "paper", .device = usable_devices().back()}, "resistive", 0.7, false, 60);
}

void endurance() {
  row("| One scene, after | RIE | CC | Restarts |\n|---|---|---|---|");
  Rig rig({});
  Scene scene{{rig.spheroid(0.35, 0.3, 0.22, -0.5), rig.spheroid(-0.4, 0.2, 0.18, -0.4)}};
  const FrameSet exact = rig.exact(scene);
  // With no more iterations for the new object than for any other frame set.
  const auto pipeline = rig.pipeline({.warm_iterations = 4});
  int restarts = 0;
  for (int k = 1; k <= 100'000; ++k) {
    const ImageSet image = *pipeline->image(rig.noisy(exact));
    restarts += image.restarted ? 1 : 0;
    if (k != 1'000 && k != 10'000 && k != 100'000) continue;
    const Scores scores = rig.score(image, scene);
    row("| {} frame sets | {:.3f} | {:.3f} | {} |", k, scores.rie, scores.cc, restarts);
  }
  scene.inclusions.push_back(rig.spheroid(0, -0.45, 0.2, -0.5));
  const Scores scores = rig.score(*pipeline->image(rig.measure(scene)), scene);
  row("| one more, with a new object | {:.3f} | {:.3f} | {} |", scores.rie, scores.cc, restarts);
}

}  // namespace
}  // namespace eit

int main(int count, char** arguments) try {
  const std::map<std::string, void (*)()> tables = {{"recipe", eit::recipe},
                                                    {"speed", eit::speed},
                                                    {"quality", eit::quality},
                                                    {"paper", eit::paper},
                                                    {"endurance", eit::endurance}};
  const std::vector<std::string> names(arguments + 1, arguments + count);
  if (names.empty() || !std::ranges::all_of(names, [&](const auto& name) { return tables.contains(name); })) {
    std::cerr << "usage: recon_benchmark [recipe] [speed] [quality] [paper] [endurance]\n";
    return 2;
  }
  for (const std::string& name : names) {
    tables.at(name)();
    std::cout << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
