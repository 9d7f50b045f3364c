#include "config/source_section.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "config/remote_section.h"
#include "protocol/types/driver_descriptor.h"

namespace eit {
namespace {

TimeLapse read_time_lapse(const Section& section, double frame_rate) {
  section.allow({"interval_s", "burst_frames"});
  const TimeLapse time_lapse{section.number("interval_s", {0.1, 86'400}),
                             section.integer("burst_frames", {1, 1000}, TimeLapse{}.burst_frames)};
  if (const double burst_s = time_lapse.burst_frames / frame_rate; burst_s > time_lapse.interval_s) {
    section.fail("interval_s", std::format("is {:g}, but a burst takes {:g} s. Lengthen it, or lower burst_frames.",
                                           time_lapse.interval_s, burst_s));
  }
  return time_lapse;
}

/// Refuses keys that a driver cannot honour.
void refuse(const Section& section, Section::Words keys, std::string_view reason) {
  for (const std::string_view key : keys) {
    if (section.has(key)) section.fail(key, std::format("has no effect: {}. Remove it.", reason));
  }
}

void read_stream(const Section& section, Source& source) {
  refuse(section,
         {"drive_skip", "frequencies_hz", "current_a", "frame_rate", "gain", "adc_range_v", "switch_type",
          "amplitude_mv", "time_lapse"},
         "with the driver zmq, the other daemon's settings say what is measured");
  if (!source.port.starts_with("tcp://") && !source.port.starts_with("ipc://")) {
    section.fail("port",
                 std::format("is \"{}\", but must be the other daemon's endpoint, like tcp://HOST:5556.", source.port));
  }
  source.well = section.text("well", "");
  if (!section.has("server_key") && !section.has("key_file")) return;
  source.server_key = read_public_key(section, "server_key");
  source.key_file = section.path("key_file");
}

void read_spectra(const Section& section, const Sensor& sensor, Source& source) {
  constexpr double kDefaultHz = 25'000;
  constexpr double kStepHz = 5000;
  constexpr double kMaxHz = 35'000;
  if (sensor.electrodes != 8 && sensor.electrodes != 16 && sensor.electrodes != 32) {
    section.fail("driver", std::format("is spectra, which has 8, 16 or 32 electrodes, but sensor.electrodes is {}.",
                                       sensor.electrodes));
  }
  refuse(section, {"current_a"}, "a Spectra's firmware fixes it for each source.amplitude_mv");
  refuse(section, {"frame_rate", "gain", "adc_range_v", "switch_type"}, "a Spectra's firmware fixes it");
  refuse(section, {"time_lapse"}, "a Spectra cannot turn its current off between bursts");
  source.frequencies_hz = section.has("frequencies_hz") ? read_frequencies(section) : std::vector{kDefaultHz};
  for (const double hz : source.frequencies_hz) {
    if (hz <= kMaxHz && std::fmod(hz, kStepHz) == 0) continue;
    section.fail("frequencies_hz", std::format("lists {:.10g}, but a Spectra measures from {} to {} Hz in steps of {}.",
                                               hz, kStepHz, kMaxHz, kStepHz));
  }
  if (section.has("amplitude_mv")) source.amplitude_mv = section.integer("amplitude_mv", {50, 800});
  source.drive_skip = sensor.electrodes / 2 - 1;
  if (section.integer("drive_skip", {0, sensor.electrodes - 2.0}, source.drive_skip) != source.drive_skip) {
    section.fail("drive_skip", "cannot be chosen: a Spectra always drives opposite electrodes. Remove it.");
  }
  source.frame_rate = 0.1;  // It is not known in advance, so nothing may count on more.
}

void read_sciospec(const Section& section, const Sensor& sensor, Source& source) {
  refuse(section, {"amplitude_mv"}, "a Sciospec unit takes source.current_a");
  source.switch_type = section.choice("switch_type", {"reed", "semiconductor"}, source.switch_type);
  source.drive_skip = section.integer("drive_skip", {0, sensor.electrodes - 2.0}, source.drive_skip);
  source.frequencies_hz = read_frequencies(section);
  source.frame_rate = section.number("frame_rate", {0.1, 100}, source.frame_rate);
  source.gain = section.integer_among("gain", {1, 10, 100, 1000}, source.gain);
  source.adc_range_v = section.integer_among("adc_range_v", {1, 5, 10}, source.adc_range_v);
  if (section.has("time_lapse")) source.time_lapse = read_time_lapse(section.section("time_lapse"), source.frame_rate);
  source.current_a = section.number("current_a", kCurrentA);
  if (source.current_a > source.max_current_a) {
    section.fail("current_a", std::format("is {:g} A, above the ceiling of {:g} A, and could harm a culture. Lower it, "
                                          "or raise sensor.max_current_a if this sensor can take it.",
                                          source.current_a, source.max_current_a));
  }
}

}  // namespace

std::vector<double> read_frequencies(const Section& section) {
  std::vector<double> frequencies = section.numbers("frequencies_hz", kFrequencyHz);
  if (frequencies.empty() || frequencies.size() > kMaxFrequencies) {
    section.fail("frequencies_hz",
                 std::format("has {} entries, but must have 1 to {}.", frequencies.size(), kMaxFrequencies));
  }
  for (const double hz : frequencies) {
    if (std::ranges::count(frequencies, hz) > 1) {
      section.fail("frequencies_hz", std::format("lists {:.10g} more than once. List each frequency once.", hz));
    }
  }
  return frequencies;
}

Source read_source(const Section& section, const Sensor& sensor, double max_current_a) {
  section.allow({"driver", "port", "drive_skip", "frequencies_hz", "current_a", "frame_rate", "gain", "adc_range_v",
                 "switch_type", "amplitude_mv", "time_lapse", "server_key", "key_file", "well"});
  Source source;
  std::vector<std::string_view> driver_names(kDrivers.size());
  std::ranges::transform(kDrivers, driver_names.begin(), &DriverDescriptor::name);
  source.driver = section.choice("driver", driver_names, source.driver);
  const DriverDescriptor& driver = find_driver(source.driver);
  source.port = section.text("port");
  source.max_current_a = max_current_a;
  if (!driver.controls_instrument) {
    read_stream(section, source);
    return source;
  }
  refuse(section, {"server_key", "key_file"}, "only the driver zmq uses keys");
  refuse(section, {"well"}, "only the driver zmq selects a well; the top-level `wells` lists an instrument's");
  (driver.id == DriverDescriptor::Id::kSpectra ? read_spectra : read_sciospec)(section, sensor, source);
  return source;
}

}  // namespace eit
