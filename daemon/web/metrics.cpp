#include "daemon/web/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>
#include <format>

namespace eit::web {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

class Families {
 public:
  Families& gauge(std::string_view name, const char* help) { return open(name, help, MetricType::Gauge); }
  Families& counter(std::string_view name, const char* help) { return open(name, help, MetricType::Counter); }

  /// Adds a sample to the family that was named last, unless `value` is NaN.
  Families& is(double value, Labels labels = {}) {
    if (std::isnan(value)) return *this;
    if (!well_.empty()) labels.push_back({"well", well_});
    prometheus::ClientMetric& sample = families_[open_index_].metric.emplace_back();
    sample.label = std::move(labels);
    sample.gauge.value = sample.counter.value = value;
    return *this;
  }

  /// Labels the samples that follow.
  void set_well(const std::string& name) { well_ = name; }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  Families& open(std::string_view name, const char* help, MetricType type) {
    const std::string full_name = std::format("eitd_{}", name);
    open_index_ = std::ranges::find(families_, full_name, &prometheus::MetricFamily::name) - families_.begin();
    if (open_index_ == families_.size()) families_.push_back({full_name, help, type, {}});
    return *this;
  }

  std::vector<prometheus::MetricFamily> families_;
  std::size_t open_index_ = 0;
  std::string well_;
};

void add_counters(Families& out, const wire::Counters& count) {
  out.counter("frame_sets_acquired_total", "Frame sets that the instrument sent.").is(count.acquired);
  out.counter("frame_sets_total", "Frame sets by what became of them.");
  for (const auto& [outcome, value] : {std::pair{"damaged", count.damaged}, std::pair{"dropped", count.dropped},
                                       std::pair{"skipped", count.skipped}, std::pair{"unusable", count.unusable},
                                       std::pair{"baseline", count.baseline}, std::pair{"imaged", count.imaged}}) {
    out.is(value, {{"outcome", outcome}});
  }
  out.gauge("frame_sets_pending", "Frame sets waiting or being worked on.").is(count.pending);
  out.counter("connections_total", "Connections made to the instrument.").is(count.connections);
  out.counter("holdups_total", "Hold-ups that the instrument reported.").is(count.holdups);
  out.counter("bad_bytes_total", "Bytes from the instrument that were no message.").is(count.bad_bytes);
  out.counter("warm_restarts_total", "Times that the warm state began afresh.").is(count.restarts);
}

void add_recording(Families& out, const wire::Disk& disk) {
  out.gauge("recording_problem", "1 while nothing can be recorded.").is(disk.problem.empty() ? 0 : 1);
  out.counter("recorded_frame_sets_total", "Frame sets that reached the disk.").is(disk.recorded);
  out.counter("unrecorded_frame_sets_total", "Frame sets lost to a full, failing or slow disk.").is(disk.unrecorded);
  out.gauge("recording_queued_frame_sets", "Frame sets waiting for the disk.").is(disk.queued);
  out.gauge("disk_free_bytes", "Free space for recordings.").is(disk.free_bytes);
  if (disk.lasts_s >= 0) out.gauge("disk_lasts_seconds", "How long the free space will last.").is(disk.lasts_s);
}

prometheus::ClientMetric::Label make_frequency_label(double hz) { return {"frequency_hz", std::format("{:.10g}", hz)}; }

void add_trend(Families& out, const wire::Trend& trend) {
  out.gauge("last_image_timestamp_seconds", "When the latest imaged frame set arrived.").is(1e-9 * trend.acquired_ns);
  out.gauge("medium_ratio", "The medium's conductivity relative to the baseline.").is(trend.medium);
  const auto by_region = [&](const char* name, const char* help, std::vector<double> RegionTrend::* values) {
    out.gauge(name, help);
    for (const RegionTrend& region : trend.regions) {
      for (std::size_t i = 0; i < trend.frequencies_hz.size(); ++i) {
        out.is((region.*values).at(i), {{"region", region.name}, make_frequency_label(trend.frequencies_hz[i])});
      }
    }
  };
  by_region("region_value", "A region's mean relative change of conductivity.", &RegionTrend::value);
  by_region("region_area_square_millimeters", "The area of what is in a region.", &RegionTrend::area_mm2);
  by_region("region_sum_square_millimeters", "A region's summed contrast.", &RegionTrend::sum_mm2);
  out.gauge("uniform_level", "The uniform relative change at one frequency, beyond the medium's.");
  for (std::size_t i = 0; i < trend.uniform_level.size(); ++i) {
    out.is(trend.uniform_level[i], {make_frequency_label(trend.frequencies_hz.at(i))});
  }
}

void add_spheroids(Families& out, const std::vector<Spheroid>& spheroids) {
  out.gauge("objects", "Measured objects, by kind.");
  for (const std::string_view kind : kObjectKindNames) {
    out.is(std::ranges::count(spheroids, kind, [](const Spheroid& each) { return name_of(each.kind); }),
           {{"kind", std::string(kind)}});
  }
  const auto add_by_id = [&](const char* name, const char* help, double Spheroid::* value) {
    out.gauge(name, help);
    for (const Spheroid& spheroid : spheroids) out.is(spheroid.*value, {{"id", std::to_string(spheroid.id)}});
  };
  add_by_id("spheroid_diameter_millimeters", "A spheroid's living diameter.", &Spheroid::diameter_mm);
  add_by_id("spheroid_diameter_sd_millimeters", "The standard deviation of that diameter.", &Spheroid::diameter_sd_mm);
  add_by_id("spheroid_volume_cubic_millimeters", "A spheroid's living volume.", &Spheroid::volume_mm3);
}

void add_status(Families& out, const wire::Status& status) {
  out.gauge("info", "What is running.")
      .is(1, {{"method", status.method},
              {"device", status.device},
              {"instrument", status.instrument},
              {"experiment", status.experiment.name},
              {"baseline", status.baseline}});
  out.gauge("state", "1, labelled with the present state.").is(1, {{"state", std::string(name_of(status.state))}});
  out.gauge("imaging", "1 while images come.").is(status.state == wire::DaemonState::kImaging ? 1 : 0);
  out.gauge("paused", "1 while paused.").is(status.paused ? 1 : 0);
  out.gauge("uptime_seconds", "Since the daemon started.").is(status.uptime_s);
  out.gauge("experiment_elapsed_seconds", "Since the experiment began.").is(status.elapsed_s);
  out.gauge("frame_rate_hertz", "Frame sets a second, as measured.").is(status.frame_rate);
  out.gauge("latency_seconds", "From a frame set's last byte to the publishing of its images.")
      .is(status.latency_ms.p50 / 1000, {{"statistic", "p50"}})
      .is(status.latency_ms.p99 / 1000, {{"statistic", "p99"}})
      .is(status.latency_ms.max / 1000, {{"statistic", "max"}});
  out.gauge("bad_electrodes", "Electrodes that are left out.").is(status.bad_electrodes.size());
  out.gauge("untrusted_frequencies", "Frequencies that do not fit the model.")
      .is(status.untrusted_frequencies_hz.size());
  out.gauge("misfit", "The reduced chi-square of the latest image set.").is(status.misfit);
  out.gauge("reliable", "0 while the model does not explain the measurements.").is(status.reliable ? 1 : 0);
  out.gauge("model_progress_ratio", "Of the sensor model's build; 1 once it is built.").is(status.model_progress);
  out.gauge("alarms", "Alarms now raised.").is(status.alarms.size());
  out.gauge("alarm", "1 for each alarm now raised.");
  for (const wire::Alarm& alarm : status.alarms) out.is(1, {{"name", alarm.name}});
  add_counters(out, status.counters);
  add_recording(out, status.recording);
}

}  // namespace

std::string format_metrics(const std::vector<WellMessages>& wells) {
  Families out;
  for (const auto& [status, trend, spheroids] : wells) {
    out.set_well(status.well);
    add_status(out, status);
    if (trend) add_trend(out, *trend);
    if (spheroids) add_spheroids(out, spheroids->spheroids);
  }
  return out.text();
}

}  // namespace eit::web
