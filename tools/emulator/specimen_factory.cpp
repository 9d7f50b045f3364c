#include "tools/emulator/specimen_factory.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <format>
#include <ranges>
#include <set>

#include "drivers/files/plate_map.h"
#include "drivers/files/plate_wells.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "tools/emulator/baseline_replay.h"
#include "tools/emulator/plate.h"
#include "tools/emulator/replay.h"

namespace eit::emulator {
namespace {

/// How often SIGUSR1 has come.
std::atomic<int> probe_moves = 0;  // NOLINT(*-non-const-global-variables): a signal handler can reach nothing else.

/// Of a plate's directory, the well with the name of `well`, or without `well` its well number `index`.
std::unique_ptr<Input> open_replay(const std::string& path, const InputOptions& options, const Well* well,
                                   std::size_t index) {
  if (!is_plate_directory(path)) return open_input(path, options);
  if (well != nullptr) return open_input(find_well(path, well->treatment.well).path, options);
  const std::vector<WellInput> wells = list_wells(path);
  if (index < wells.size()) return open_input(wells[index].path, options);
  throw InputError(std::format("More wells are driven than the {} of {}.", wells.size(), path));
}

std::unique_ptr<Specimen> make_replay(const SpecimenOptions& options, const Well* well, std::size_t index) {
  auto frames = open_replay(options.replay, options.replay_options, well, index);
  if (options.replay_baseline.empty()) return std::make_unique<Replay>(std::move(frames));
  return std::make_unique<BaselineReplay>(open_replay(options.replay_baseline, options.replay_options, well, index),
                                          std::move(frames), options.culture.empty_period);
}

std::unique_ptr<Specimen> make_culture(Culture::Options culture, const Well* well, int first_channel) {
  // Coprime with every usual electrode count, so that all wells differ.
  constexpr int kRotationStepCountPerGroup = 3;
  culture.noise_seed += first_channel;
  culture.study_well.rotation_step_count = kRotationStepCountPerGroup * (first_channel / 16);
  if (well != nullptr) {
    culture.sensor = well->sensor;
    if (!std::isnan(well->treatment.dose)) culture.study_well.dose = well->treatment.dose;
  }
  return std::make_unique<Culture>(std::move(culture));
}

Culture::Contents choose_contents(const SpecimenOptions& options, bool has_wells) {
  using enum Culture::Contents;
  if (!options.culture.probe.electrodes.empty()) return kProbe;
  if (options.scene == "spheroid") return kGrownSpheroid;
  if (options.scene == "empty") return kEmpty;
  return options.scene == "plate" || (options.scene.empty() && has_wells) ? kStudy : kCycle;
}

}  // namespace

std::vector<Well> select_instrument_wells(const Settings& settings, const std::string& listen) {
  std::vector<Well> wells = settings.wells;
  apply_configured_plate_map(settings.plate_map, wells);
  const auto ports = wells | std::views::transform(&Well::port) | std::ranges::to<std::set>();
  if (ports.size() <= 1) return wells;
  const std::string port = listen.starts_with("pty:") ? listen.substr(4) : listen;
  std::erase_if(wells, [&](const Well& well) { return well.port != port; });
  if (!wells.empty()) return wells;
  throw InputError(std::format("--listen is {}, but the wells of --config have the ports {}. Listen at one of those.",
                               listen, comma_list(ports)));
}

std::unique_ptr<Specimen> make_plate(SpecimenOptions options, std::vector<Well> wells) {
  Culture::Options& culture = options.culture;
  if (!options.replay.empty() && options.replay_baseline.empty() && culture.empty_period.total_frame_count) {
    throw InputError("--appear-at with --replay requires --replay-baseline. Add it, or remove --appear-at.");
  }
  if (options.ideal) culture.well_seed.reset();
  culture.contents = choose_contents(options, !wells.empty());
  culture.study_well.clock = std::make_shared<StudyClock>(options.study_duration_s, options.seeding_time_s);
  if (culture.contents == Culture::Contents::kProbe) {
    culture.probe.move_count = &probe_moves;
    std::ignore = std::signal(SIGUSR1, [](int) { ++probe_moves; });
  }
  const int first_well_channel = wells.empty() ? 0 : wells.front().first_channel - 1;
  const auto make_specimen = [options = std::move(options), wells = std::move(wells)](int first_channel,
                                                                                      std::size_t index) {
    const auto found = std::ranges::find(wells, first_channel + 1, &Well::first_channel);
    const Well* well = found == wells.end() ? nullptr : &*found;
    return options.replay.empty() ? make_culture(options.culture, well, first_channel)
                                  : make_replay(options, well, index);
  };
  return std::make_unique<Plate>(make_specimen, first_well_channel);
}

}  // namespace eit::emulator
