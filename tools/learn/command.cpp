#include "tools/learn/command.h"

#include <CLI/CLI.hpp>
#include <format>
#include <limits>
#include <memory>

#include "tools/eitlab/options.h"
#include "tools/eitlab/output_options.h"
#include "tools/learn/fmt.h"
#include "tools/learn/train_direct.h"
#include "tools/number_range.h"

namespace eit {
namespace {

constexpr int kLargest = std::numeric_limits<int>::max();

void add_device(CLI::App& command, std::optional<Device>& device) {
  add_choice(command, "--device", device, {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}},
             "Where the network runs");
}

void add_training_options(CLI::App& command, TrainingOptions& options) {
  using enum redn::Architecture;
  add_output_option(command, "--output", options.output, kModelOutput, "The model file to write, or to go on with")
      ->required();
  command.add_option("--steps", options.steps, std::format("Each learns from {} new examples", redn::kBatchSize))
      ->check(CLI::Range(1, 10'000'000))
      ->capture_default_str();
  command.add_option("--channels", options.channels, "The network's width")
      ->check(CLI::Range(2, redn::kMaxChannels))
      ->capture_default_str();
  command.add_option("--rate", options.rate, "The largest learning rate")
      ->check(between(1e-5, 0.1))
      ->capture_default_str();
  add_choice(command, "--network", options.architecture, {{"map-redn", kMapRedn}, {"u-net", kUNet}, {"plain", kPlain}},
             "Instead of map-redn");
  command.add_option("--seed", options.seed, "Of the weights and the examples")->check(CLI::Range(0, kLargest));
  command.add_option("--seconds", options.seconds, "Stop after this long; the same command goes on from there")
      ->check(between(0, 1e9));
  add_device(command, options.device);
}

void add_train_command(CLI::App& app) {
  const auto options = std::make_shared<DirectOptions>();
  CLI::App& command = *app.add_subcommand("train", "Train the method `direct` on simulations of a sensor");
  command.add_option("INPUT", options->input, "Frames whose drive pattern to train for, instead of the source's");
  command.add_option("--config", options->config, "The settings")->required();
  add_training_options(command, options->training);
  add_table_options(command, options->table);
  command.callback([options] { train_direct(*options); });
}

void add_setup_options(CLI::App& command, FmtOptions& options) {
  FmtSetupOptions& setup = options.setup;
  CLI::Option* weights = command.add_option("--weights", setup.weights, "Your own W, in place of the cylinder's");
  CLI::Option* grid = command.add_option("--grid", setup.sides, "NX,NY,NZ: the voxels of that W, x fastest")
                          ->delimiter(',')
                          ->expected(3)
                          ->allow_extra_args(false)
                          ->check(CLI::Range(4, redn::kMaxSide));
  CLI::Option* voxel = command.add_option("--voxel-mm", setup.voxel_mm, "Their side")->check(between(0.001, 1000));
  for (CLI::Option* option : {
           weights->needs(grid, voxel),
           grid->needs(weights),
           voxel->needs(weights),
           command.add_option("--weights-variable", setup.weights_variable, "W's name in a MATLAB file")
               ->needs(weights),
           command.add_option("--absorption", setup.optics.absorption_per_mm, "The cylinder's, per mm")
               ->check(between(0, 0.05))
               ->capture_default_str()
               ->excludes(weights),
           command.add_option("--scattering", setup.optics.scattering_per_mm, "The cylinder's, reduced, per mm")
               ->check(between(0.3, 3))
               ->capture_default_str()
               ->excludes(weights),
       }) {
    option->group("The set-up");
  }
  command.add_option("--target-mm", options.phantoms.target_mm, "A small target's diameter")
      ->check(between(0.001, 1000))
      ->capture_default_str()
      ->group("Phantoms");
  command.add_option("--noise", options.phantoms.noise, "As a share of each measurement")
      ->check(between(0, 1))
      ->capture_default_str()
      ->group("Phantoms");
}

void add_input_options(CLI::App& command, FmtOptions& options) {
  command.add_option("INPUT", options.input, "A file from simulate, or a table with a row for each case")->required();
  command.add_option("--variable", options.variable, "The measurements' name in a MATLAB file");
  command.add_option("--model", options.models, "A file from train")->allow_extra_args(false);
  add_device(command, options.device);
}

void add_fmt_commands(CLI::App& app) {
  const auto options = std::make_shared<FmtOptions>();
  CLI::App& fmt = *app.add_subcommand("fmt", "Fluorescence molecular tomography, by MAP-REDN and its comparators");
  fmt.require_subcommand(1);
  const auto add = [&](const char* name, const char* help, void (*run)(const FmtOptions&)) -> CLI::App& {
    CLI::App& command = *fmt.add_subcommand(name, help);
    add_setup_options(command, *options);
    return *command.callback([options, run] { run(*options); });
  };

  CLI::App& simulate = add("simulate", "Make phantoms and their measurements, to test on", fmt_simulate);
  add_output_option(simulate, "--output", options->output, kHdf5Output, "The HDF5 file to write")->required();
  simulate.add_option("--phantoms", options->count, "How many")->check(CLI::Range(1, kLargest))->capture_default_str();
  simulate.add_flag("--pairs", options->phantoms.pairs, "The paper's two targets, and not one to three of any size");
  simulate.add_option("--seed", options->seed, "Of the phantoms and the noise")->check(CLI::Range(0, kLargest));
  simulate.add_flag("--with-weights", options->with_weights, "Store W as well");

  add_training_options(add("train", "Train a network on endless new phantoms", fmt_train), options->training);

  CLI::App& reconstruct = add("reconstruct", "Turn measurements into volumes", fmt_reconstruct);
  add_input_options(reconstruct, *options);
  reconstruct.get_option("--model")->expected(1);
  reconstruct.add_option("--method", options->method, "Non-negative least squares with this penalty, and no model")
      ->transform(CLI::IsMember({"l2", "l1"}, CLI::ignore_case));
  reconstruct.add_option("--penalty", options->penalty, "Its weight, instead of a tuned one")
      ->check(between(1e-12, 1))
      ->needs("--method");
  add_output_option(reconstruct, "--output", options->output, kHdf5Output, "The HDF5 file to write")->required();
  add_output_option(reconstruct, "--png", options->png, kPngOutput, "Also draw the first cases, seen from above");

  CLI::App& evaluate = add("evaluate", "Score each --model, and both kinds of least squares", fmt_evaluate);
  add_input_options(evaluate, *options);
  evaluate.add_option("--truth", options->truth, "A table of true volumes, if INPUT has none");
  evaluate.add_option("--truth-variable", options->truth_variable, "Their name in a MATLAB file")->needs("--truth");
  add_output_option(evaluate, "--png", options->png, kPngOutput,
                    "Also draw the first case from above: its truth, and then each method");
  evaluate.add_flag("--json", options->json, "Print one JSON object");
}

}  // namespace

void add_learn_commands(CLI::App& app) {
  add_train_command(app);
  add_fmt_commands(app);
}

}  // namespace eit
