#pragma once

// The JSON form of the value types. Keys are written out, so that renaming a member changes neither the stream nor the
// stored state. An absent key takes its default, so that stored files outlast additions.

#include <algorithm>
#include <complex>
#include <limits>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "protocol/types/well_treatment.h"
#include "protocol/wire/wire.h"

namespace eit {

/// A text may quote a path that is not UTF-8.
inline std::string dump(const nlohmann::json& json, int indent = -1) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

namespace wire {

/// kNullable: a number, or a list of numbers, in which null stands for NaN.
enum class Presence { kOptional, kRequired, kNullable };

template <class Owner, class Value>
struct Field {
  const char* key;
  Value Owner::* member;
  Presence presence = Presence::kOptional;
};

/// A tuple of Field for each type that has a JSON form.
template <class Owner>
inline constexpr std::nullptr_t kFields = nullptr;

// clang-format off
template <> inline constexpr auto kFields<Region> = std::tuple{
    Field{"name", &Region::name, Presence::kRequired},
    Field{"x_mm", &Region::x_mm, Presence::kRequired},
    Field{"y_mm", &Region::y_mm, Presence::kRequired},
    Field{"radius_mm", &Region::radius_mm, Presence::kRequired}};

template <> inline constexpr auto kFields<RegionTrend> = std::tuple{
    Field{"name", &RegionTrend::name, Presence::kRequired},
    Field{"value", &RegionTrend::value, Presence::kRequired},
    Field{"area_mm2", &RegionTrend::area_mm2, Presence::kNullable},
    Field{"x_mm", &RegionTrend::x_mm, Presence::kRequired},
    Field{"y_mm", &RegionTrend::y_mm, Presence::kRequired},
    Field{"sum_mm2", &RegionTrend::sum_mm2, Presence::kRequired}};

template <> inline constexpr auto kFields<Spheroid> = std::tuple{
    Field{"id", &Spheroid::id},
    Field{"kind", &Spheroid::kind},
    Field{"x_mm", &Spheroid::x_mm},
    Field{"y_mm", &Spheroid::y_mm},
    Field{"diameter_mm", &Spheroid::diameter_mm, Presence::kNullable},
    Field{"diameter_sd_mm", &Spheroid::diameter_sd_mm, Presence::kNullable},
    Field{"volume_mm3", &Spheroid::volume_mm3, Presence::kNullable},
    Field{"volume_sd_mm3", &Spheroid::volume_sd_mm3, Presence::kNullable},
    Field{"moment_mm3", &Spheroid::moment_mm3}};

template <> inline constexpr auto kFields<WellTreatment> = std::tuple{
    Field{"name", &WellTreatment::well, Presence::kRequired},
    Field{"treatment", &WellTreatment::treatment},
    Field{"dose", &WellTreatment::dose, Presence::kNullable},
    Field{"dose_unit", &WellTreatment::dose_unit},
    Field{"exclude_reason", &WellTreatment::exclude_reason}};

template <> inline constexpr auto kFields<Stamp> = std::tuple{
    Field{"run", &Stamp::run},
    Field{"seq", &Stamp::seq},
    Field{"published_ns", &Stamp::published_ns}};

template <> inline constexpr auto kFields<Image> = std::tuple{
    Field{"well", &Image::well},
    Field{"frame", &Image::frame},
    Field{"acquired_ns", &Image::acquired_ns},
    Field{"elapsed_s", &Image::elapsed_s},
    Field{"shape", &Image::shape},
    Field{"dtype", &Image::dtype},
    Field{"frequencies_hz", &Image::frequencies_hz},
    Field{"method", &Image::method},
    Field{"iterations", &Image::iterations},
    Field{"residual", &Image::residual},
    Field{"misfit", &Image::misfit, Presence::kNullable},
    Field{"reliable", &Image::reliable},
    Field{"baseline", &Image::baseline},
    Field{"medium", &Image::medium},
    Field{"diameter_mm", &Image::diameter_mm},
    Field{"bad_electrodes", &Image::bad_electrodes},
    Field{"electrode_faults", &Image::electrode_faults},
    Field{"untrusted_frequencies_hz", &Image::untrusted_frequencies_hz}};

template <> inline constexpr auto kFields<BurstStatistics> = std::tuple{
    Field{"frame_count", &BurstStatistics::frame_count},
    Field{"sound_frame_count", &BurstStatistics::sound_frame_count},
    Field{"variance", &BurstStatistics::variance, Presence::kNullable}};

template <> inline constexpr auto kFields<Raw> = std::tuple{
    Field{"well", &Raw::well},
    Field{"frame", &Raw::frame},
    Field{"acquired_ns", &Raw::acquired_ns},
    Field{"elapsed_s", &Raw::elapsed_s},
    Field{"shape", &Raw::shape},
    Field{"dtype", &Raw::dtype},
    Field{"frequencies_hz", &Raw::frequencies_hz},
    Field{"table", &Raw::table},
    Field{"electrodes", &Raw::electrodes},
    Field{"drive_skip", &Raw::drive_skip},
    Field{"burst", &Raw::burst},
    Field{"current_a", &Raw::current_a}};

template <> inline constexpr auto kFields<Trend> = std::tuple{
    Field{"well", &Trend::well},
    Field{"frame", &Trend::frame},
    Field{"acquired_ns", &Trend::acquired_ns},
    Field{"elapsed_s", &Trend::elapsed_s},
    Field{"frequencies_hz", &Trend::frequencies_hz},
    Field{"baseline", &Trend::baseline},
    Field{"medium", &Trend::medium},
    Field{"regions", &Trend::regions},
    Field{"uniform_level", &Trend::uniform_level, Presence::kNullable},
    Field{"misfit", &Trend::misfit, Presence::kNullable},
    Field{"reliable", &Trend::reliable}};

template <> inline constexpr auto kFields<Spheroids> = std::tuple{
    Field{"frame", &Spheroids::frame},
    Field{"acquired_ns", &Spheroids::acquired_ns},
    Field{"elapsed_s", &Spheroids::elapsed_s},
    Field{"well", &Spheroids::well},
    Field{"frequencies_hz", &Spheroids::frequencies_hz},
    Field{"baseline", &Spheroids::baseline},
    Field{"misfit", &Spheroids::misfit, Presence::kNullable},
    Field{"reliable", &Spheroids::reliable},
    Field{"spheroids", &Spheroids::spheroids}};

template <> inline constexpr auto kFields<Event> = std::tuple{
    Field{"well", &Event::well},
    Field{"kind", &Event::kind},
    Field{"text", &Event::text},
    Field{"time_ns", &Event::time_ns},
    Field{"elapsed_s", &Event::elapsed_s}};

template <> inline constexpr auto kFields<Experiment> = std::tuple{
    Field{"name", &Experiment::name},
    Field{"notes", &Experiment::notes},
    Field{"folder", &Experiment::folder},
    Field{"started_ns", &Experiment::started_ns}};

template <> inline constexpr auto kFields<Disk> = std::tuple{
    Field{"problem", &Disk::problem},
    Field{"file", &Disk::file},
    Field{"free_bytes", &Disk::free_bytes},
    Field{"lasts_s", &Disk::lasts_s},
    Field{"recorded", &Disk::recorded},
    Field{"unrecorded", &Disk::unrecorded},
    Field{"queued", &Disk::queued}};

template <> inline constexpr auto kFields<Alarm> = std::tuple{
    Field{"well", &Alarm::well},
    Field{"name", &Alarm::name},
    Field{"text", &Alarm::text}};

template <> inline constexpr auto kFields<Counters> = std::tuple{
    Field{"acquired", &Counters::acquired},
    Field{"damaged", &Counters::damaged},
    Field{"dropped", &Counters::dropped},
    Field{"skipped", &Counters::skipped},
    Field{"unusable", &Counters::unusable},
    Field{"baseline", &Counters::baseline},
    Field{"imaged", &Counters::imaged},
    Field{"pending", &Counters::pending},
    Field{"connections", &Counters::connections},
    Field{"holdups", &Counters::holdups},
    Field{"bad_bytes", &Counters::bad_bytes},
    Field{"restarts", &Counters::restarts}};

template <> inline constexpr auto kFields<Latency> = std::tuple{
    Field{"p50", &Latency::p50},
    Field{"p99", &Latency::p99},
    Field{"max", &Latency::max}};

template <> inline constexpr auto kFields<Verdict> = std::tuple{
    Field{"kind", &Verdict::kind},
    Field{"text", &Verdict::text},
    Field{"elapsed_s", &Verdict::elapsed_s, Presence::kNullable}};

template <> inline constexpr auto kFields<Status> = std::tuple{
    Field{"verdict", &Status::verdict},
    Field{"well", &Status::well},
    Field{"state", &Status::state},
    Field{"reason", &Status::reason},
    Field{"bad_electrodes", &Status::bad_electrodes},
    Field{"electrode_faults", &Status::electrode_faults},
    Field{"untrusted_frequencies_hz", &Status::untrusted_frequencies_hz},
    Field{"counters", &Status::counters},
    Field{"frame_rate", &Status::frame_rate},
    Field{"latency_ms", &Status::latency_ms},
    Field{"method", &Status::method},
    Field{"device", &Status::device},
    Field{"instrument", &Status::instrument},
    Field{"baseline", &Status::baseline},
    Field{"uptime_s", &Status::uptime_s},
    Field{"experiment", &Status::experiment},
    Field{"elapsed_s", &Status::elapsed_s},
    Field{"paused", &Status::paused},
    Field{"recording", &Status::recording},
    Field{"alarms", &Status::alarms},
    Field{"misfit", &Status::misfit, Presence::kNullable},
    Field{"reliable", &Status::reliable},
    Field{"wells", &Status::wells},
    Field{"model_progress", &Status::model_progress}};
// clang-format on

template <class Owner>
concept HasFields = !std::is_null_pointer_v<decltype(kFields<Owner>)>;

inline double read_nullable(const nlohmann::json& number) {
  return number.is_null() ? std::numeric_limits<double>::quiet_NaN() : number.get<double>();
}

template <class Owner, class Value>
void read_field(const nlohmann::json& json, const Field<Owner, Value>& field, Owner& owner) {
  // `at` throws for a missing key, and for `json` that is not an object.
  if (field.presence != Presence::kRequired && json.is_object() && !json.contains(field.key)) return;
  const nlohmann::json& source = json.at(field.key);
  Value& target = owner.*field.member;
  if (field.presence != Presence::kNullable) {
    source.get_to(target);
  } else if constexpr (std::is_same_v<Value, double>) {
    target = read_nullable(source);
  } else if constexpr (std::is_same_v<Value, std::vector<double>>) {
    target.clear();
    for (const auto& number : source.get_ref<const nlohmann::json::array_t&>()) target.push_back(read_nullable(number));
  }
}

}  // namespace wire
}  // namespace eit

template <eit::wire::HasFields Owner>
struct nlohmann::adl_serializer<Owner> {
  static void to_json(nlohmann::json& json, const Owner& owner) {
    std::apply([&](const auto&... field) { ((json[field.key] = owner.*field.member), ...); },
               eit::wire::kFields<Owner>);
  }

  static void from_json(const nlohmann::json& json, Owner& owner) {
    owner = {};
    std::apply([&](const auto&... field) { (eit::wire::read_field(json, field, owner), ...); },
               eit::wire::kFields<Owner>);
  }
};

/// [re, im]
template <>
struct nlohmann::adl_serializer<std::complex<double>> {
  static void to_json(nlohmann::json& json, const std::complex<double>& value) { json = {value.real(), value.imag()}; }

  static void from_json(const nlohmann::json& json, std::complex<double>& value) {
    value = {eit::wire::read_nullable(json.at(0)), eit::wire::read_nullable(json.at(1))};
  }
};

/// By name. A state that a later release adds reads as kWaiting, which has a reason and is no fault.
template <>
struct nlohmann::adl_serializer<eit::wire::DaemonState> {
  static void to_json(nlohmann::json& json, eit::wire::DaemonState state) { json = name_of(state); }

  static void from_json(const nlohmann::json& json, eit::wire::DaemonState& state) {
    const auto& names = eit::wire::kDaemonStateNames;
    const auto* const name = std::ranges::find(names, json.get<std::string>());
    state = name == names.end() ? eit::wire::DaemonState::kWaiting
                                : static_cast<eit::wire::DaemonState>(name - names.begin());
  }
};

/// By name. A kind that a later release adds reads as kIrregular, which has no diameter.
template <>
struct nlohmann::adl_serializer<eit::ObjectKind> {
  static void to_json(nlohmann::json& json, eit::ObjectKind kind) { json = eit::name_of(kind); }

  static void from_json(const nlohmann::json& json, eit::ObjectKind& kind) {
    const auto& names = eit::kObjectKindNames;
    const auto* const name = std::ranges::find(names, json.get<std::string>());
    kind = name == names.end() ? eit::ObjectKind::kIrregular : static_cast<eit::ObjectKind>(name - names.begin());
  }
};
