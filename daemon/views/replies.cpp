#include "daemon/views/replies.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "protocol/recording/marks.h"
#include "protocol/util/error.h"
#include "protocol/wire/wire_json.h"

namespace eit {

history::VerdictQuery ImageSetup::make_verdict_query() const {
  return {settings.imaging, settings.sensor.diameter_mm,
          history::select_cell_frequency(settings.imaging, frequencies_hz)};
}

std::string format_settings_reply(const ImageSetup& setup) {
  using nlohmann::json;
  const Sensor& sensor = setup.settings.sensor;
  const Imaging& imaging = setup.settings.imaging;
  const double radius_mm = (sensor.floor_electrodes() ? sensor.electrode_ring_mm : sensor.diameter_mm) / 2;
  json electrodes = json::array();
  for (int electrode = 0; electrode < sensor.electrodes; ++electrode) {
    const double angle = sensor.electrode_angle_rad(electrode);
    electrodes.push_back(
        {{"number", electrode + 1}, {"x_mm", radius_mm * std::cos(angle)}, {"y_mm", radius_mm * std::sin(angle)}});
  }
  json cell_signs = json::array();
  for (const double hz : setup.frequencies_hz) {
    cell_signs.push_back(history::compute_cell_contrast(imaging, hz) < 0 ? -1 : 1);
  }
  const bool is_time_difference = imaging.mode == Mode::kTimeDifference;
  return dump({{"settings", json::parse(setup.settings.json)},
               {"sensor", {{"diameter_mm", sensor.diameter_mm}, {"electrodes", electrodes}}},
               {"grid", imaging.grid},
               {"frequencies_hz", setup.frequencies_hz},
               {"cell_signs", cell_signs},
               {"cell_frequency_hz", setup.make_verdict_query().frequency_hz},
               {"measures_spheroids", setup.measures_spheroids},
               {"mode", is_time_difference ? "time-difference" : "frequency-difference"},
               {"reference_hz", is_time_difference ? json() : json(imaging.reference_hz)},
               {"part", imaging.part == Part::kReal ? "real" : "imaginary"}});
}

std::string format_marks_reply(const History& history) {
  nlohmann::json marks = nlohmann::json::array();
  for (const wire::Event& mark : history.list_marks()) {
    marks.push_back(
        {{"id", make_mark_id(mark)}, {"text", mark.text}, {"time_ns", mark.time_ns}, {"elapsed_s", mark.elapsed_s}});
  }
  return dump({{"marks", marks}});
}

std::string format_regions_reply(const History& history, const std::vector<Region>& regions,
                                 const std::vector<Region>& objects) {
  std::vector<int> ids;
  try {
    const std::vector<history::DrawnRegion> drawn = history.list_drawn_regions();
    if (std::ranges::equal(drawn, regions, {}, &history::DrawnRegion::region)) {
      std::ranges::transform(drawn, std::back_inserter(ids), &history::DrawnRegion::id);
    }
  } catch (const InputError&) {
    ids.clear();
  }
  return dump({{"regions", regions}, {"ids", ids}, {"objects", regions.empty() ? objects : std::vector<Region>()}});
}

std::string format_verdicts_reply(const History& history, const ImageSetup& setup, const Section& request,
                                  const std::string& withholding_reason) {
  history::VerdictQuery query = setup.make_verdict_query();
  query.frequency_hz = request.number("frequency_hz", {1, 1e12}, query.frequency_hz);
  query.elapsed_s = request.number("elapsed_s", {0, 1e12}, query.elapsed_s);
  history::Verdicts verdicts = history.judge(query);
  if (!request.has("elapsed_s") && !withholding_reason.empty()) verdicts.withhold(withholding_reason);
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [spheroid, region, kind, headline, detail] : verdicts.subjects) {
    list.push_back({{"kind", name_of(kind)},
                    {"headline", headline},
                    {"detail", detail},
                    {"region", region},
                    {"spheroid", spheroid ? nlohmann::json(*spheroid) : nlohmann::json()}});
  }
  return dump({{"from_s", verdicts.from_s}, {"elapsed_s", verdicts.elapsed_s}, {"verdicts", list}});
}

wire::Verdict summarize_verdicts(const history::Verdicts& verdicts) {
  const auto [spheroid, region, kind, headline, detail] = verdicts.summarize();
  const std::string subject = spheroid ? std::format("spheroid {}", spheroid->id) : region;
  return {std::string(name_of(kind)),
          std::format("{}{}{}.{}{}", subject, subject.empty() ? "" : ": ", headline, detail.empty() ? "" : " ", detail),
          verdicts.elapsed_s};
}

}  // namespace eit
