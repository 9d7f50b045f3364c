#include <CLI/CLI.hpp>
#include <iostream>
#include <limits>

#include "config/command_line.h"
#include "protocol/util/error.h"
#include "tools/dose_response/command.h"
#include "tools/eitlab/info.h"
#include "tools/eitlab/options.h"
#include "tools/eitlab/output_options.h"
#include "tools/eitlab/reanalyze.h"
#include "tools/eitlab/reconstruct.h"
#include "tools/eitlab/repair.h"
#include "tools/eitlab/score.h"
#include "tools/eitlab/well_selection.h"
#include "tools/emulator/command.h"
#include "tools/export/command.h"
#include "tools/learn/command.h"
#include "tools/study/command.h"

namespace eit {
namespace {

void add_reconstruct_command(CLI::App& app, ReconstructOptions& options) {
  constexpr int kLargest = std::numeric_limits<int>::max();
  CLI::App& command = *app.add_subcommand("reconstruct", "Image every frame set of a recording");
  command
      .add_option("INPUT", options.input,
                  "A recording, an experiment's directory, Sciospec .eit frames or HDF5, or a table")
      ->required();
  command.add_option("--config", options.config, "The settings; only `sensor` is needed")->required();
  add_output_option(command, "--output", options.output, kHdf5Output, "The HDF5 file to write")->required();
  command.add_option("--reference", options.reference,
                     "An input whose mean is the baseline, instead of the stored one or the first frames");
  command
      .add_option_function<std::string>(
          "--frames", [&options](const std::string& text) { options.frames = parse_frame_range(text); },
          "Only this part: from 0, and without B, as in Python")
      ->type_name("A:B");
  command.add_option("--lead-in", options.lead_in, "Frame sets before the part that warm the method up")
      ->check(CLI::Range(0, kLargest))
      ->needs("--frames");
  command.add_option("--method", options.method, "Instead of imaging.method")
      ->transform(CLI::IsMember(std::vector<std::string>(kMethodNames.begin(), kMethodNames.end()), CLI::ignore_case));
  add_choice(command, "--device", options.device,
             {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}}, "Instead of imaging.device");
  command.add_option("--seed", options.seed, "Instead of imaging.seed")->check(CLI::Range(0, kLargest));
  add_output_option(command, "--png", options.png, kPngOutput, "Also draw one image set into this file");
  command.add_option("--png-frame", options.png_frame, "The frame to draw, from 1, instead of the strongest")
      ->check(CLI::Range(1, kLargest))
      ->needs("--png");
  add_table_options(command, options.table);
  command.add_option("--reference-variable", options.reference_variable, "As --variable, for --reference")
      ->needs("--reference")
      ->group(command.get_option("--variable")->get_group());
  command.add_option("--well", options.well, "The well to image, if INPUT is a plate's directory");
  command.callback([&options] { reconstruct(select_input_well(options)); });
}

void add_reanalyze_command(CLI::App& app, ReanalyzeOptions& all_options) {
  ReconstructOptions& options = all_options.files;
  CLI::App& command =
      *app.add_subcommand("reanalyze", "Write an experiment again with other settings or another baseline");
  command.add_option("EXPERIMENT", options.input, "Its directory, which is never changed")->required();
  command.add_option("--config", options.config, "The settings; only `sensor` is needed")->required();
  add_output_directory_option(command, "--output", options.output,
                              "A new directory. The same command resumes an interrupted run")
      ->required();
  command.add_option("--reference", options.reference,
                     "An input whose mean is the baseline, instead of the stored ones");
  command.add_option("--well", options.well, "Only this well of a plate, as an experiment of its own");
  command
      .add_option("--threads", all_options.thread_count, "The wells to image at a time (default: one for each core)")
      ->check(CLI::Range(1, 1024));
  CLI::Option* job_count =
      command.add_option("--job-count", all_options.job_count, "Share out a plate's wells among this many jobs")
          ->check(CLI::Range(1, 100'000));
  job_count->needs(command.add_option("--job-index", all_options.job_index, "This job's index, from 0")
                       ->check(CLI::Range(0, 100'000))
                       ->needs(job_count));
  command.callback([&all_options] { reanalyze(all_options); });
}

void add_repair_command(CLI::App& app, std::vector<std::filesystem::path>& paths) {
  CLI::App& command = *app.add_subcommand("repair", "Complete the recordings that a crash or a power cut interrupted");
  command.add_option("RECORDING_OR_FOLDER", paths, "Files or folders from STATE_DIR/recordings")->required();
  command.callback([&paths] { repair_recordings(paths); });
}

void add_info_command(CLI::App& app) {
  app.add_subcommand("info", "Describe an experiment, or list those of a state directory")
      ->add_option_function<std::filesystem::path>("PATH", print_info, "A recording, or either directory")
      ->required();
}

void add_score_command(CLI::App& app, ScoreOptions& options) {
  CLI::App& command = *app.add_subcommand("score", "Compare images with the truth, by five scores");
  command.add_option("IMAGES", options.images, "An HDF5 file that reconstruct wrote")->required();
  command.add_option("TRUTH", options.truth, "An HDF5 file with /images of the same shape, and /mask")->required();
  command.add_flag("--json", options.json, "Print one JSON object");
  command.callback([&options] { print_scores(options); });
}

int run(int argc, char** argv) {
  CLI::App app("Offline work on multi-frequency EIT data, and an emulated instrument", "eitlab");
  app.set_version_flag("--version", "eitlab " EITD_VERSION);
  app.require_subcommand(0, 1);
  ReconstructOptions reconstruct_options;
  ReanalyzeOptions reanalyze_options;
  ScoreOptions score_options;
  std::vector<std::filesystem::path> repair_paths;
  add_reconstruct_command(app, reconstruct_options);
  add_reanalyze_command(app, reanalyze_options);
  add_repair_command(app, repair_paths);
  add_score_command(app, score_options);
  add_info_command(app);
  add_export_commands(app);
  add_dose_response_command(app);
  add_emulate_command(app);
  add_study_commands(app);
  add_learn_commands(app);
  app.parse_complete_callback([&app] { reserve_standard_output(app); });
  if (const auto exit_status = parse_command_line(app, argc, argv)) return *exit_status;
  if (app.get_subcommands().empty()) throw InputError("no command was given.\n\n" + app.help());
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output.");
  return 0;
}

}  // namespace
}  // namespace eit

int main(int argc, char** argv) {
  try {
    return eit::run(argc, argv);
  } catch (const eit::InputError& error) {
    std::cerr << "eitlab: " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "eitlab: " << error.what() << '\n';
    return 1;
  }
}
