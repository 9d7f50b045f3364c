#include "tools/emulator/command.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <format>

#include "config/settings.h"
#include "protocol/types/driver_descriptor.h"
#include "protocol/util/error.h"
#include "protocol/util/stop_signal.h"
#include "tools/emulator/faulty.h"
#include "tools/emulator/sciospec_unit.h"
#include "tools/emulator/serve.h"
#include "tools/emulator/specimen_factory.h"
#include "tools/emulator/spectra_unit.h"
#include "tools/number_range.h"

namespace eit {
namespace {

using namespace emulator;

struct Options {
  std::string listen;
  std::string config;
  SpecimenOptions specimen;
  std::vector<std::string> faults;
  std::vector<std::string> glitches;
  unsigned seed = 1;
  bool unpaced = false;

  Model model{.channels = 0};
  std::string order = "pair";
  bool streaming = false;

  std::optional<double> frame_rate;
  std::string firmware = spectra::format_version(spectra::kMinFirmware);
  std::string mode = "d";
};

std::unique_ptr<Unit> make_sciospec(const Options& options, Specimen& specimen, const std::vector<Well>& wells) {
  if (!specimen.single_ended()) {
    throw InputError("--replay holds differences between electrodes. Give it a single-ended recording.");
  }
  Model model = options.model;
  model.frequency_outermost = options.order == "frequency";
  model.unpaced = options.unpaced;
  model.ethernet = options.listen.starts_with("tcp://");
  if (model.channels == 0) {
    int channel_count = std::max(32, specimen.electrodes(0));
    for (const Well& well : wells) {
      channel_count = std::max(channel_count, well.first_channel - 1 + well.sensor.electrodes);
    }
    model.channels = static_cast<int>(std::bit_ceil<unsigned>(channel_count));
  }
  auto unit = std::make_unique<SciospecUnit>(specimen, model);
  if (options.streaming) unit->run_abandoned(std::chrono::steady_clock::now().time_since_epoch());
  return unit;
}

SpectraUnit::Options make_spectra_options(const Options& options, const Settings& settings) {
  SpectraUnit::Options result{.firmware = spectra::parse_version(options.firmware),
                              .initial_mode = options.mode.front(),
                              .frame_rate = options.frame_rate,
                              .unpaced = options.unpaced,
                              .has_board_errors = options.specimen.replay.empty() && !options.specimen.ideal};
  if (!result.firmware && options.firmware != "original") {
    throw InputError(std::format("--firmware is \"{}\". Write it like 2.16.0, or as original.", options.firmware));
  }
  if (settings.source && find_driver(settings.source->driver).id == DriverDescriptor::Id::kSpectra) {
    result.frequencies_hz = settings.source->frequencies_hz;
  }
  return result;
}

void emulate(const std::string& instrument, const Options& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("emulator"));
  spdlog::set_pattern("%T.%e emulator: %v");
  stop_signal();

  Schedule schedule(options.glitches, instrument, options.seed);
  const Settings settings = options.config.empty() ? Settings{} : load_settings(options.config);
  const bool is_spectra = find_driver(instrument).id == DriverDescriptor::Id::kSpectra;
  const SpectraUnit::Options spectra_options = make_spectra_options(options, settings);
  const int frames_per_set = is_spectra ? spectra::count_frames_per_set(spectra_options.frequencies_hz.size()) : 1;
  SpecimenOptions specimen_options = options.specimen;
  specimen_options.culture.empty_period.min_frame_count = 2 * frames_per_set * settings.imaging.baseline_frames;
  if (!options.config.empty()) specimen_options.culture.sensor = settings.sensor;
  const std::vector<Well> wells = select_instrument_wells(settings, options.listen);
  Faulty specimen(make_plate(std::move(specimen_options), wells), options.faults);
  const std::unique_ptr<Unit> unit =
      is_spectra ? std::make_unique<SpectraUnit>(specimen, spectra_options) : make_sciospec(options, specimen, wells);
  serve(*unit, options.listen, std::move(schedule), options.unpaced);
}

void add_culture_options(CLI::App& command, Options& options) {
  command.add_option("--config", options.config, "Settings with the culture's sensor (default: a 15 mm well)");
  command.add_option("--snr-db", options.specimen.culture.snr_db, "The culture's signal-to-noise ratio")
      ->check(between(0.0, 200.0))
      ->capture_default_str();
  command
      .add_option("--scene", options.specimen.scene,
                  "A spheroid that grows and dies (the default), one that stays, none, or one that responds to its "
                  "well's dose (the default if --config has wells)")
      ->check(CLI::IsMember({"culture", "spheroid", "empty", "plate"}))
      ->excludes("--replay");
  command
      .add_option("--appear-at", options.specimen.culture.empty_period.total_frame_count,
                  "The frames, over all runs, before the spheroid appears")
      ->check(CLI::NonNegativeNumber);
  command
      .add_flag("--ideal", options.specimen.ideal,
                "Simulate an ideal sensor, without imperfections, drift or a medium change")
      ->excludes("--replay");
  command
      .add_option("--well-seed", options.specimen.culture.well_seed,
                  "Selects the well's random imperfections (default: 1)")
      ->check(CLI::NonNegativeNumber)
      ->excludes("--replay", "--ideal");
  command
      .add_option("--drift", options.specimen.culture.drift_per_minute,
                  "The share by which every conductivity changes in a minute")
      ->check(between(-0.9, 10.0))
      ->excludes("--replay");
  command
      .add_option("--drift-for", options.specimen.culture.drift_duration_s, "The seconds after which the drift ends")
      ->check(between(0, 1e9))
      ->needs("--drift");
  command
      .add_option("--probe", options.specimen.culture.probe.electrodes,
                  "In place of the culture, a probe that each SIGUSR1 moves to the next of these electrodes, or out")
      ->delimiter(',')
      ->check(CLI::Range(1, 256))
      ->excludes("--replay", "--scene", "--appear-at");
}

void add_study_options(CLI::App& command, SpecimenOptions& options) {
  DoseStudy& study = options.culture.study_well.study;
  for (CLI::Option* option : {
           command.add_option("--duration-s", options.study_duration_s, "The seconds that its 72 hours take")
               ->check(between(1.0, 1e7)),
           command.add_option("--ic50", study.ic50, "In the unit of the doses")->check(between(1e-12, 1e12)),
           command.add_option("--hill", study.hill, "The Hill slope")->check(between(0.1, 10.0)),
           command
               .add_option("--seeding-time", options.seeding_time_s,
                           "A Unix time in seconds (default: once there was time for a baseline)")
               ->check(between(0.0, 1e10))
               ->excludes("--appear-at"),
       }) {
    option->capture_default_str()->excludes("--replay")->group("For the scene `plate`");
  }
}

CLI::App& add_instrument(CLI::App& parent, const std::string& name, const std::string& description,
                         const std::shared_ptr<Options>& options) {
  CLI::App& command = *parent.add_subcommand(name, description + ", with a simulated culture or a recording");
  command.add_option("--listen", options->listen, "tcp://HOST:PORT, or pty:LINK for a pseudo-terminal")->required();
  command.add_option("--replay", options->specimen.replay, "Stream this recording in a loop, in place of the culture");
  command
      .add_option("--replay-baseline", options->specimen.replay_baseline,
                  "Stream this recording of the empty sensor first, for the daemon's baseline")
      ->needs("--replay");
  add_culture_options(command, *options);
  add_study_options(command, options->specimen);
  command
      .add_option("--fault", options->faults,
                  "Break a channel for a span of seconds: lifted, floating, weak, shorted, grounded, noisy or clipped; "
                  "or dry, for its whole well")
      ->type_name("KIND:CHANNEL[:FROM[:TO]]");
  command
      .add_option("--glitch", options->glitches,
                  "Upset the unit or its link after so many frames, or with ~FRAME about that often: unplug, reboot, "
                  "lose and others")
      ->type_name("KIND:FRAME[:SECONDS]");
  command.add_option("--seed", options->seed, "For the times of random glitches")->capture_default_str();
  command.add_flag("--unpaced", options->unpaced, "Send as fast as the client reads");
  command.callback([name, options] { emulate(name, *options); });
  return command;
}

void add_sciospec_options(CLI::App& command, Options& options) {
  Model& model = options.model;
  command.add_option("--serial", model.serial, "The number within its serial number")->capture_default_str();
  command.add_flag("--streaming", options.streaming, "Begin as a unit that another program has left measuring");
  command.add_option("--channels", model.channels, "The unit's size (default: 32, or what the wells need)")
      ->check(CLI::IsMember({16, 32, 64, 128}));
  command.add_option("--order", options.order, "What is outermost in a frame")
      ->check(CLI::IsMember({"pair", "frequency"}))
      ->capture_default_str();
  command.add_flag("--wide-pairs,!--narrow-pairs", model.wide_pairs,
                   "List the pairs with two bytes for an electrode (the default), or with one");
  command.add_flag("--old-firmware", model.old_firmware, "Refuse every read-back but that of the current");
  command.add_flag("!--no-rate-limit", model.rate_limit, "Give any frame rate, also one that no real unit reaches");
  command.add_option("--stretch", model.stretch, "Take this many times the reported period over a frame")
      ->check(between(1.0, 1000.0));
  command.add_option("--current-limit-a", model.current_limit_a, "Silently clamp the current to this")
      ->check(between(100e-9, 0.01));
}

void add_spectra_options(CLI::App& command, Options& options) {
  command.add_option("--frame-rate", options.frame_rate, "Frames a second (default: that of a real board)")
      ->check(between(0.01, 1000.0));
  command.add_option("--firmware", options.firmware, "Its version, or `original` for the firmware that reports none")
      ->capture_default_str();
  command.add_option("--mode", options.mode, "The mode that it begins in; h is silent")
      ->check(CLI::IsMember({"a", "c", "d", "e", "h"}))
      ->capture_default_str();
  command.add_option("--spectra-firmware", options.specimen.replay_options.spectra_firmware,
                     "The firmware's version, for a --replay log that states none");
}

}  // namespace

void add_emulate_command(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand("emulate", "Stand in for an instrument")->require_subcommand(1);
  add_sciospec_options(add_instrument(command, "sciospec", "A Sciospec EIT unit", options), *options);
  add_spectra_options(add_instrument(command, "spectra", "An OpenEIT Spectra", options), *options);
}

}  // namespace eit
