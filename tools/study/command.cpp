#include "tools/study/command.h"

#include <CLI/CLI.hpp>
#include <format>
#include <iostream>
#include <limits>
#include <memory>
#include <set>

#include "config/imaging_section.h"
#include "protocol/util/error.h"
#include "recon/nn/device.h"
#include "tools/eitlab/options.h"
#include "tools/eitlab/output_options.h"
#include "tools/number_range.h"
#include "tools/study/report.h"
#include "tools/study/runs/runner.h"
#include "tools/study/scene_file.h"
#include "tools/study/simulate.h"

namespace eit {
namespace {

constexpr int kMaxSeeds = 100;
constexpr int kMaxScenes = 100;

struct StudyOptions {
  Study study;
  std::vector<std::string> scenes;
  std::filesystem::path output = "study";
  std::optional<Device> device;
  std::optional<int> grid;
  bool report_only = false;
};

/// Whether anything differs from what it is compared with.
bool shows_something(const Case& subject) {
  return std::ranges::any_of(subject.scene.inclusions, [&](const Inclusion& object) {
    const double base = subject.imaging.mode == Mode::kTimeDifference ? 1 : object.conductivity.front();
    return std::ranges::count(object.conductivity, base) < std::ssize(object.conductivity);
  });
}

std::vector<Case> load_cases(const std::vector<std::string>& files) {
  std::vector<Case> cases;
  std::set<std::string> names;
  for (const std::string& file : files) {
    const Case& subject = cases.emplace_back(load_scene(file).subject);
    if (!names.insert(subject.name).second) {
      throw InputError(std::format("{} is the second scene named {}. Rename one.", file, subject.name));
    }
    if (!shows_something(subject)) {
      throw InputError(
          std::format("{} has blank true images, so nothing can be scored. Give an object a conductivity "
                      "that differs from its reference.",
                      file));
    }
  }
  return cases;
}

void run_study(StudyOptions& options) {
  Study& study = options.study;
  if (!options.scenes.empty()) study.cases = load_cases(options.scenes);
  for (Case& subject : study.cases) subject.imaging.grid = options.grid.value_or(subject.imaging.grid);
  std::set<std::string> listed;
  std::erase_if(study.methods, [&](const std::string& method) { return !listed.insert(method).second; });
  study.device = options.device.value_or(study.device);
  const Device device = choose_device({.method = "paper", .device = study.device});

  const Results results(options.output);
  if (!options.report_only) {
    const std::vector<Run> runs = plan(study);
    std::size_t left = 0, slow = 0;
    for (const Run& run : runs) {
      if (results.find(run.key)) continue;
      ++left;
      slow += fits_from_scratch(run.imaging.method) && !run.imaging.cold_iterations ? 1 : 0;
    }
    std::println(std::cout, "{} of {} runs are still to do.", left, runs.size());
    if (slow > 0 && device == Device::kCpu && study.width >= NetworkOptions{}.width) {
      std::println(std::cout,
                   "Without a GPU, {} of them take minutes each; --width 8 is quicker. You can stop at any "
                   "time, and go on later with the same command.",
                   slow);
    }
    std::cout.flush();
    complete(study, results, [](const std::string& line) { std::cout << line << '\n' << std::flush; });
  }
  write_study_report(study, results, options.output);
  std::println(std::cout, "Wrote {}, with study.csv and study-figures/.", (options.output / "study.md").string());
}

void add_simulate_command(CLI::App& app) {
  const auto options = std::make_shared<SimulateOptions>();
  CLI::App& command = *app.add_subcommand("simulate", "Make a recording, and its true images, from a scene file");
  command.add_option("SCENE", options->scene, "A JSON file with the sensor, the frequencies and the objects")
      ->required();
  add_output_option(command, "--output", options->output, kRecordingOutput,
                    "The recording to write, NAME.h5, instead of SCENE.h5 here");
  add_output_option(command, "--truth", options->truth, kHdf5Output,
                    "The true images to write, instead of NAME.truth.h5");
  command.add_option("--seed", options->seed, "Instead of the scene's")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()));
  command.add_option("--snr-db", options->snr_db, "Instead of the scene's")->check(between(kSnrDb.low, kSnrDb.high));
  command.callback([options] { simulate(*options); });
}

void add_study_command(CLI::App& app) {
  const auto options = std::make_shared<StudyOptions>();
  Study& study = options->study;
  CLI::App& command = *app.add_subcommand("study", "Repeat the MAIP paper's comparison, noise sweep and ablations");
  command.add_option("SCENE", options->scenes, "Scene files, instead of the paper's three cases")
      ->expected(0, kMaxScenes);
  add_output_directory_option(command, "--output", options->output,
                              "The folder of results, tables and figures; a study in it is resumed")
      ->capture_default_str();
  command.add_option("--seeds", study.seeds, "How many times each run is made")
      ->check(CLI::Range(1, kMaxSeeds))
      ->capture_default_str();
  command.add_option("--methods", study.methods, "NAME,NAME,...: only these")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(CLI::IsMember(Study{}.methods, CLI::ignore_case));
  command.add_option("--width", study.width, "Of the networks of paper and deep-eit")
      ->check(CLI::Range(static_cast<int>(kNetworkWidth.low), static_cast<int>(kNetworkWidth.high)))
      ->capture_default_str();
  command.add_option("--paper-iterations", study.paper_iterations, "Instead of 900")
      ->check(CLI::Range(1, kMaxIterations));
  command.add_option("--deep-eit-iterations", study.deep_eit_iterations, "Instead of 8000")
      ->check(CLI::Range(1, kMaxIterations));
  command.add_option("--paper-rate", study.paper_rate, "Adam's, instead of 0.00012")
      ->check(between(kLearningRate.low, kLearningRate.high));
  command.add_option("--grid", options->grid, "Pixels across, instead of each scene's")
      ->check(CLI::IsMember({32, 64, 128}));
  command.add_flag("!--no-sweep", study.sweep, "Leave out the noise sweep");
  command.add_flag("!--no-ablations", study.ablations, "Leave out the ablations");
  add_choice(command, "--device", options->device,
             {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}}, "Where the networks run");
  command.add_flag("--report", options->report_only, "Run nothing: make tables and figures of the runs that are there");
  command.callback([options] { run_study(*options); });
}

}  // namespace

void add_study_commands(CLI::App& app) {
  add_simulate_command(app);
  add_study_command(app);
}

}  // namespace eit
