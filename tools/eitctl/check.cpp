#include "tools/eitctl/check.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>
#include <numbers>
#include <utility>

#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "recon/preprocess/health/faults.h"
#include "recon/preprocess/health/survey.h"
#include "recon/preprocess/health/trust.h"
#include "recon/preprocess/health/wiring.h"
#include "tools/eitctl/raw_stream.h"

namespace eit {
namespace {

constexpr std::array<std::string_view, kFaultNames.size()> kRemedies{
    "", "look for a bubble on it, too little liquid, or a loose wire",
    "look for a solder bridge, touching wires, or a wet connector", "look for a loose contact or a damaged shield",
    "lower the gain or the current, or raise the ADC range"};

struct InputRange {
  int gain;
  int adc_range_v;

  [[nodiscard]] double volts() const { return 1.0 * adc_range_v / gain; }
};

/// From the narrowest. 10 V comes only last, since units that run on a battery lack it.
constexpr std::array<InputRange, 9> kRanges{
    {{1000, 1}, {1000, 5}, {100, 1}, {100, 5}, {10, 1}, {10, 5}, {1, 1}, {1, 5}, {1, 10}}};

struct Measured {
  RawSample sample;
  Survey survey;
};

Source source_of(const Settings& settings) { return settings.source.value_or(Source{}); }

/// Of `settings.well`.
Measured measure(const Settings& settings) {
  RawSample sample = sample_raw(settings, settings.well.empty() ? WellNames() : WellNames{settings.well}).front();
  Survey result = survey(settings.sensor, sample.layout, sample.current_a, sample.frames);
  return {std::move(sample), std::move(result)};
}

std::string channel_map_text(const std::vector<int>& map) {
  return std::format("\"channel_map\": [{}]", comma_list(map, [](int electrode) { return electrode + 1; }));
}

bool print_electrodes(const Survey& result, InputRange range) {
  bool good = true;
  std::cout << "electrode  contact (ohm)  SNR (dB)  reciprocity  verdict\n";
  for (std::size_t index = 0; index < result.electrodes.size(); ++index) {
    const Survey::Electrode& electrode = result.electrodes[index];
    const Fault fault = result.faults[index];
    std::string verdict = electrode.poor_contact ? "poor contact: look for a bubble or a deposit on it" : "good";
    std::string ohms = std::format("{}{:.0f}", electrode.driven_v > range.volts() ? ">" : "", electrode.ohms);
    if (is_bad(fault)) {
      verdict = std::format("{}: {}", name_of(fault), kRemedies.at(std::to_underlying(fault)));
      if (fault != Fault::kNoisy) ohms = "-";
    }
    good = good && verdict == "good";
    const std::string snr = std::isfinite(electrode.snr_db) ? std::format("{:.0f}", electrode.snr_db) : "-";
    std::string reciprocity = std::format("{:.2f}%", 100 * electrode.reciprocity);
    if (!result.single_ended) ohms = reciprocity = "-";
    std::println(std::cout, "{:>9}  {:>13}  {:>8}  {:>11}  {}", index + 1, ohms, snr, reciprocity, verdict);
  }
  if (!result.single_ended && count_bad(result.faults) > 0) {
    std::cout << "Opposite electrodes always drive together, so only one of such a pair may be at fault.\n";
  }
  return good;
}

bool print_frequencies(const Survey& result, const std::vector<double>& frequencies_hz) {
  constexpr double kLooseFit = 0.2;
  const std::vector<bool> trusted = trusted_frequencies(result.misfit);
  std::cout << "\nfrequency (Hz)  misfit to the model  verdict\n";
  for (std::size_t f = 0; f < trusted.size(); ++f) {
    const char* verdict = result.misfit[f] > kLooseFit ? "usable, but a loose fit" : "good";
    std::println(std::cout, "{:>14.0f}  {:>18.1f}%  {}", frequencies_hz[f], 100 * result.misfit[f],
                 trusted[f] ? verdict : "untrusted");
  }
  const auto untrusted = std::count(trusted.begin(), trusted.end(), false);
  if (result.better_channel_map) {
    std::println(std::cout, "Wires seem to be swapped. The model fits far better with this in `sensor`:\n  {}",
                 channel_map_text(*result.better_channel_map));
  } else if (untrusted == std::ssize(trusted)) {
    std::cout << kNothingTrusted << '\n';
  } else if (untrusted > 0) {
    std::cout << "Stray capacitance spoils high frequencies. Leave the untrusted ones out, or shorten the cables.\n";
  }
  return untrusted == 0 && !result.better_channel_map;
}

void print_range(const Survey& result, InputRange present) {
  // Readings may be RMS, and cells raise them. Clipped ones understate the signal, so the range must then widen.
  constexpr double kHeadroom = 3;
  const bool clipped = std::ranges::contains(result.faults, Fault::kClipped);
  const auto enough = [&](InputRange range) {
    return range.volts() >= kHeadroom * result.peak_v && (!clipped || range.volts() > present.volts());
  };
  std::print(std::cout, "\nThe largest reading in use is {:.3g} V, and the range is {:g} V. ", result.peak_v,
             present.volts());
  if (const auto* range = std::ranges::find_if(kRanges, enough); range != kRanges.end()) {
    std::println(std::cout, "Recommended in `source`: \"gain\": {}, \"adc_range_v\": {}", range->gain,
                 range->adc_range_v);
  } else {
    std::cout << "No range leaves room for it: lower source.current_a.\n";
  }
}

void await_enter(const std::string& request) {
  std::cout << request << " Then press Enter.\n" << std::flush;
  if (std::string line; !std::getline(std::cin, line)) {
    throw InputError("The input ended before Enter was pressed. Run check --probe in a terminal.");
  }
}

/// In words that do not rest on the numbers printed on the sensor.
std::string place_of(const Sensor& sensor, int electrode) {
  constexpr long kHalfHours = 24;
  const double degrees = std::fmod(sensor.electrode_angle_rad(electrode) * 180 / std::numbers::pi + 1080, 360);
  const long half_hours = (std::lround((450 - degrees) / 15) + kHalfHours - 2) % kHalfHours + 2;
  return std::format("at {}:{:02} on a clock face ({:.4g} degrees)", half_hours / 2, half_hours % 2 * 30,
                     std::round(10 * degrees) / 10);
}

/// The angle at which the probe shows, or nothing if it does not.
std::optional<double> sight_probe(const Settings& settings, const Measured& empty, int electrode) {
  constexpr double kLeastMatch = 0.6;
  constexpr double kLeastRadius = 0.4;
  const Sensor& sensor = settings.sensor;
  await_enter(
      std::format("Hold the probe in the liquid {}, just inside the electrodes. The settings put electrode {} there.",
                  place_of(sensor, electrode), electrode + 1));
  Measured probed = measure(settings);
  add_faults(probed.survey.faults, empty.survey.faults);
  if (probed.survey.unusable.empty()) {
    const Sighting seen = locate_probe(sensor, empty.sample.layout, probed.survey.faults, empty.survey.mean,
                                       probed.survey.mean, empty.survey.best_frequency);
    if (seen.match > kLeastMatch && seen.radius > kLeastRadius) {
      std::println(std::cout, "The images show it at electrode {}.", nearest_electrode(sensor, seen.angle_rad) + 1);
      return seen.angle_rad;
    }
  }
  std::cout << "No probe shows near the wall. Use a thicker one, hold it still and down to the floor, and try again.\n";
  return std::nullopt;
}

bool check_sample(const Settings& settings, const RawSample& sample) {
  if (!sample.problem.empty()) {
    std::cout << sample.problem << '\n';
    return false;
  }
  const Survey result = survey(get_well_sensor(settings, sample.well), sample.layout, sample.current_a, sample.frames);
  const InputRange range{source_of(settings).gain, source_of(settings).adc_range_v};
  bool good = result.unusable.empty();
  if (!result.misfit.empty()) {
    std::println(std::cout, "From {} frame sets, at {:.0f} Hz{}:\n", sample.frames.size(),
                 sample.layout.frequencies_hz[result.best_frequency],
                 sample.current_a > 0 ? std::format(" and {:g} A", sample.current_a) : "");
    good = print_electrodes(result, range) && good;
    if (result.unusable.empty()) good = print_frequencies(result, sample.layout.frequencies_hz) && good;
    if (result.single_ended) print_range(result, range);
  }
  if (!result.unusable.empty()) std::cout << "\nNothing can be imaged. " << result.unusable << '\n';
  std::cout << (good ? "\nAll is well. Mirrored or turned wiring passes these tests, though: check --probe finds it.\n"
                     : "\nThe sensor is not ready.\n");
  return good;
}

}  // namespace

bool check_sensors(const Settings& settings, const WellNames& wells) {
  const std::vector<RawSample> samples = sample_raw(settings, wells);
  WellNames bad_wells;
  for (const RawSample& sample : samples) {
    if (!sample.well.empty()) std::println(std::cout, "{}Well {}", &sample == samples.data() ? "" : "\n", sample.well);
    if (!check_sample(settings, sample)) bad_wells.push_back(sample.well);
  }
  if (samples.size() > 1) {
    std::println(std::cout, "\n{} of {} wells are ready.{}", samples.size() - bad_wells.size(), samples.size(),
                 bad_wells.empty() ? "" : std::format(" Not ready: {}.", comma_list(bad_wells)));
  }
  return bad_wells.empty();
}

bool check_orientation(Settings settings, const WellNames& wells, std::array<int, 2> electrodes) {
  const Sensor& sensor = settings.sensor;
  for (int& electrode : electrodes) {
    if (electrode < 1 || electrode > sensor.electrodes) {
      throw InputError(
          std::format("--probe names electrode {}, but they go from 1 to {}.", electrode, sensor.electrodes));
    }
    --electrode;
  }
  if (!tells_mirror(sensor, electrodes)) {
    throw InputError(
        std::format("--probe needs electrodes about a quarter turn apart to tell a mirror image, such as 1 {}.",
                    1 + (sensor.electrodes + 2) / 4));
  }
  const std::vector<RawSample> samples = sample_raw(settings, wells);  // Fails before anyone is asked for anything.
  if (samples.size() > 1) throw InputError("--probe checks one well at a time. Choose it with --well.");
  settings.well = samples.front().well;
  settings.sensor = get_well_sensor(settings, settings.well);
  await_enter(
      "Look at the sensor from above, with the side that is to be the top of the images at 12:00. Keep the probe out "
      "of it.");
  const Measured empty = measure(settings);
  if (!empty.survey.unusable.empty() || empty.survey.better_channel_map) {
    std::cout << (empty.survey.better_channel_map
                      ? std::format(
                            "Wires seem to be swapped. Set this in `sensor`, restart eitd, and probe again:\n  {}\n",
                            channel_map_text(*empty.survey.better_channel_map))
                      : empty.survey.unusable + '\n');
    return false;
  }

  std::array<double, 2> seen_rad{};
  for (std::size_t k = 0; k < seen_rad.size(); ++k) {
    const std::optional<double> angle = sight_probe(settings, empty, electrodes.at(k));
    if (!angle) return false;
    seen_rad.at(k) = *angle;
  }
  const std::optional<Sensor> real = reoriented(sensor, electrodes, seen_rad);
  if (!real) {
    std::cout << "No turn or mirror explains both places. Try again; if it stays so, trace the wires and set "
                 "sensor.channel_map.\n";
  } else if (*real == sensor) {
    std::cout << "The orientation is right.\n";
  } else {
    std::println(
        std::cout,
        "The images are {}. Set this in `sensor`, and restart eitd:\n  \"first_electrode_deg\": {:g}, \"clockwise\": "
        "{}\n"
        "Or, to keep the electrodes' numbers at the places that you probed, this alone:\n  {}",
        real->clockwise == sensor.clockwise ? "turned" : "mirrored", real->first_electrode_deg, real->clockwise,
        channel_map_text(equivalent_channel_map(sensor, *real)));
  }
  return real == sensor;
}

}  // namespace eit
