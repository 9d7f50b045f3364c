#include "protocol/recording/description.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "protocol/util/version.h"

namespace eit {
namespace {

constexpr int kMaxChannels = 256;

constexpr std::array<std::pair<const char*, double Sensor::*>, 7> kSensorNumbers{{
    {"diameter_mm", &Sensor::diameter_mm},
    {"electrode_width_mm", &Sensor::electrode_width_mm},
    {"first_electrode_deg", &Sensor::first_electrode_deg},
    {"height_mm", &Sensor::height_mm},
    {"layer_mm", &Sensor::layer_mm},
    {"electrode_ring_mm", &Sensor::electrode_ring_mm},
    {"electrode_length_mm", &Sensor::electrode_length_mm},
}};

void write_sensor(Tables& tables, const Sensor& sensor) {
  tables.set<std::string>("sensor", "shape", sensor.shape == Sensor::Shape::kWell ? "well" : "disc");
  tables.set<std::string>("sensor", "electrodes_on", sensor.electrodes_on == Sensor::Surface::kWall ? "wall" : "floor");
  tables.set("sensor", "electrodes", sensor.electrodes);
  tables.set<int>("sensor", "clockwise", sensor.clockwise);
  for (const auto& [name, member] : kSensorNumbers) tables.set("sensor", name, sensor.*member);
  std::vector<int> map = sensor.channel_map;
  for (int& electrode : map) ++electrode;
  tables.create<int>("sensor/channel_map", {}, "", "the electrode that each channel is wired to; empty if in order");
  tables.append("sensor/channel_map", map);
}

Sensor read_sensor(Tables& tables) {
  Sensor sensor;
  if (tables.get<std::string>("sensor", "shape") == "well") sensor.shape = Sensor::Shape::kWell;
  if (tables.get<std::string>("sensor", "electrodes_on") == "wall") sensor.electrodes_on = Sensor::Surface::kWall;
  sensor.electrodes = tables.get<int>("sensor", "electrodes");
  sensor.clockwise = tables.get<int>("sensor", "clockwise") != 0;
  for (const auto& [name, member] : kSensorNumbers) sensor.*member = tables.get<double>("sensor", name);
  sensor.channel_map = tables.read_all<int>("sensor/channel_map");
  const auto wired = [](int electrode) { return electrode >= 1 && electrode <= kMaxChannels; };
  if (!wired(sensor.electrodes) || !std::ranges::all_of(sensor.channel_map, wired) || !(sensor.diameter_mm > 0)) {
    throw std::runtime_error("/sensor describes no sensor");
  }
  for (int& electrode : sensor.channel_map) --electrode;
  return sensor;
}

void write_layout(Tables& tables, const Layout& layout) {
  std::vector<int> table;
  for (const Measurement& row : layout.table) {
    table.insert(table.end(), {row.source + 1, row.sink + 1, row.plus + 1, row.minus + 1});
  }
  tables.create<int>("raw/table", {4}, "",
                     "source, sink, plus, minus: current enters at source and leaves at sink, and the value is "
                     "U(plus) - U(minus); channels count from 1, and 0 is ground");
  tables.append("raw/table", table);
  tables.create<double>("raw/frequencies_hz", {}, "Hz", "");
  tables.append("raw/frequencies_hz", layout.frequencies_hz);
  tables.set<int>("raw", "magnitudes", layout.magnitudes);
}

Layout read_layout(Tables& tables) {
  Layout layout{.frequencies_hz = tables.read_all<double>("raw/frequencies_hz"),
                .magnitudes = tables.get<int>("raw", "magnitudes") != 0};
  const std::vector<int> table = tables.read_all<int>("raw/table", 4);
  for (std::size_t at = 0; at < table.size(); at += 4) {
    const auto [least, most] = std::minmax({table[at], table[at + 1], table[at + 2], std::max(table[at + 3], 1)});
    if (least < 1 || most > kMaxChannels || table[at + 3] < 0) throw std::runtime_error("/raw/table names no channel");
    layout.table.push_back({table[at] - 1, table[at + 1] - 1, table[at + 2] - 1, table[at + 3] - 1});
  }
  const auto sound = [](double hz) { return std::isfinite(hz) && hz > 0; };
  if (layout.size() == 0 || !std::ranges::all_of(layout.frequencies_hz, sound)) {
    throw std::runtime_error("/raw describes no measurement");
  }
  return layout;
}

}  // namespace

void write_description(Tables& tables, const Description& description) {
  tables.set("/", "format", std::string(kRecordingFormat));
  tables.set("/", "format_version", kRecordingVersion);
  tables.set("/", "software", std::string(describe_software()));
  tables.set("/", "experiment", description.experiment.name);
  tables.set("/", "notes", description.experiment.notes);
  tables.set("/", "started_ns", description.experiment.started_ns);
  tables.set("/", "instrument", description.instrument);
  tables.set("/", "settings", description.settings);
  tables.set("/", "well", description.well);
  write_sensor(tables, description.sensor);
  write_layout(tables, description.layout);
  tables.set("raw", "current_a", description.current_a);
  tables.set("raw", "frame_rate", description.frame_rate);
}

void write_instrument_state(Tables& tables, const InstrumentState& state) {
  tables.set("/", "firmware", state.firmware);
  tables.set("/", "switch_type", state.switch_type);
  tables.set("/", "amplitude_mv", state.amplitude_mv);
  tables.set("/", "instrument_frame_rate", state.frame_rate);
  if (state.continuous && state.frame_rate > 0) tables.set("raw", "frame_rate", state.frame_rate);
}

Description read_description(Tables& tables) {
  Description description;
  description.experiment.name = tables.get<std::string>("/", "experiment");
  description.experiment.notes = tables.get<std::string>("/", "notes");
  description.experiment.started_ns = tables.get<std::int64_t>("/", "started_ns");
  description.instrument = tables.get<std::string>("/", "instrument");
  description.settings = tables.get<std::string>("/", "settings");
  if (tables.has_attribute("well")) description.well = tables.get<std::string>("/", "well");
  description.sensor = read_sensor(tables);
  description.layout = read_layout(tables);
  description.current_a = tables.get<double>("raw", "current_a");
  description.frame_rate = tables.get<double>("raw", "frame_rate");
  if (tables.has_attribute("instrument_frame_rate")) {
    const auto frame_rate = tables.get<double>("/", "instrument_frame_rate");
    description.instrument_state = {.firmware = tables.get<std::string>("/", "firmware"),
                                    .switch_type = tables.get<std::string>("/", "switch_type"),
                                    .amplitude_mv = tables.get<int>("/", "amplitude_mv"),
                                    .frame_rate = frame_rate,
                                    .continuous = frame_rate == description.frame_rate};
  }
  return description;
}

}  // namespace eit
