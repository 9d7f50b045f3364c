#include "tools/export/csv.h"

#include <cmath>
#include <optional>
#include <span>

#include "protocol/util/error.h"
#include "tools/export/provenance.h"

namespace eit {
namespace {

/// The cells `misfit` and `reliable`.
template <class Header>
std::string format_fit_quality(const Header& header) {
  if (!has_fit_quality(header)) return ",";
  return std::format("{},{:d}", format_csv_number(header.misfit, 5), header.reliable);
}

void add_rows(CsvFile& csv, const wire::Trend& trend, std::span<const wire::Event> events,
              const std::string& last_cells) {
  std::string marks;
  std::string kinds;
  std::string mark_times;
  for (const wire::Event& event : events) {
    std::string& list = event.kind == "mark" ? marks : kinds;
    list += (list.empty() ? "" : " | ") + (event.kind == "mark" ? event.text : event.kind);
    if (event.kind == "mark") mark_times += (mark_times.empty() ? "" : " | ") + time_text(event.time_ns);
  }
  const std::string start = std::format("{},{:.3f}", time_text(trend.acquired_ns), trend.elapsed_s);
  const std::string baseline = csv_text(trend.baseline);
  const std::string end = std::format("{:.7g},{},{},{},{}", trend.medium, trend.frame, csv_text(marks), csv_text(kinds),
                                      format_fit_quality(trend));
  for (const RegionTrend& region : trend.regions) {
    const std::string name = csv_text(region.name);
    for (std::size_t f = 0; f < trend.frequencies_hz.size(); ++f) {
      csv.add("{},{},{:.10g},{:.7g},{},{},{:.5g},{:.5g},{:.7g},{},{},{},{}", start, name, trend.frequencies_hz[f],
              region.value[f], baseline, format_csv_number(region.area_mm2[f], 6), region.x_mm[f], region.y_mm[f],
              region.sum_mm2[f], end, trend.uniform_level.empty() ? "" : format_csv_number(trend.uniform_level[f], 7),
              last_cells, mark_times);
    }
  }
}

std::size_t add_trends(CsvFile& csv, Excerpt& excerpt, const std::string& last_cells) {
  std::span events(excerpt.events());
  std::size_t count = 0;
  // An event goes with the first image set that follows it. The last is held back, to take those that none follows.
  std::optional<wire::Trend> held;
  excerpt.each_trend([&](const wire::Trend& trend) {
    if (held) {
      const auto later = std::ranges::upper_bound(events, held->elapsed_s, {}, &wire::Event::elapsed_s);
      add_rows(csv, *held, {events.begin(), later}, last_cells);
      events = {later, events.end()};
    }
    held = trend;
    ++count;
  });
  add_rows(csv, *held, events, last_cells);
  return count;
}

/// A file with no rows means an empty well, so it is not written for a well that was not measured.
[[noreturn]] void fail_without_fits(const Excerpt& excerpt) {
  if (excerpt.recording_has_spheroid_fits()) {
    throw MissingResults(std::format("{} holds no spheroid fits between --from and --to.", excerpt.input().string()));
  }
  throw MissingResults(
      std::format("{} holds no spheroid fits. They are made in a well, in time difference; `eitlab reconstruct` "
                  "makes them from the raw frame sets.",
                  excerpt.input().string()));
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string cell;
  // Spreadsheets in many countries end a cell at a semicolon, whatever the quotes.
  bool at_start = true;
  for (const char c : text) {
    if (at_start && std::string_view("=+-@").contains(c)) cell += '\'';
    at_start = std::string_view(";\t\r\n").contains(c) || (at_start && (c == ' ' || c == '"'));
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string format_csv_number(double value, int significant_digits) {
  return std::isnan(value) ? "" : std::format("{:.{}g}", value, significant_digits);
}

std::string format_provenance_cells(const Provenance& provenance) {
  return std::format("{},{},{}", csv_text(provenance.software), csv_text(provenance.method),
                     csv_text(provenance.sensor));
}

std::string format_well_cells(const WellTreatment& well) {
  return std::format("{},{},{}", csv_text(well.well), csv_text(well.treatment), format_csv_number(well.dose, 10));
}

std::string write_trends(WellExcerpts& excerpts, const std::filesystem::path& file) {
  const bool is_plate = excerpts.is_from_plate();
  CsvFile csv(file, std::format("time,elapsed_s,region,frequency_hz,value,baseline,area_mm2,x_mm,y_mm,sum_mm2,medium,"
                                "frame,mark,events,misfit,reliable,uniform_level,{}software,method,sensor,mark_time",
                                is_plate ? "well,treatment,dose," : ""));
  std::size_t count = 0;
  excerpts.for_each([&](Excerpt& excerpt) {
    const std::string well = is_plate ? format_well_cells(excerpt.well()) + ',' : "";
    count += add_trends(csv, excerpt, well + format_provenance_cells(read_provenance(excerpt)));
  });
  csv.commit();
  return std::format("the trends of {} image sets", count);
}

std::string write_spheroids(WellExcerpts& excerpts, const std::filesystem::path& file) {
  const bool is_plate = excerpts.is_from_plate();
  CsvFile csv(file, std::format("time,elapsed_s,well,treatment,dose,id,x_mm,y_mm,diameter_mm,diameter_sd_mm,volume_mm3,"
                                "kind,volume_sd_mm3,misfit,reliable,frame,baseline,{}software,method,sensor",
                                is_plate ? "dose_unit,exclude_reason," : ""));
  std::size_t fit_count = 0;
  std::size_t row_count = 0;
  excerpts.for_each([&](Excerpt& excerpt) {
    const WellTreatment& well = excerpt.well();
    const std::string well_cells = format_well_cells(well);
    const std::string last_cells =
        (is_plate ? std::format("{},{},", csv_text(well.dose_unit), csv_text(well.exclude_reason)) : "") +
        format_provenance_cells(read_provenance(excerpt));
    const std::size_t earlier_fit_count = fit_count;
    excerpt.for_each_spheroid_fit([&](const wire::Spheroids& fit) {
      ++fit_count;
      row_count += fit.spheroids.size();
      for (const Spheroid& object : fit.spheroids) {
        csv.add("{},{:.3f},{},{},{:.5g},{:.5g},{},{},{},{},{},{},{},{},{}", time_text(fit.acquired_ns), fit.elapsed_s,
                well_cells, object.id, object.x_mm, object.y_mm, format_csv_number(object.diameter_mm, 6),
                format_csv_number(object.diameter_sd_mm, 6), format_csv_number(object.volume_mm3, 6),
                name_of(object.kind), format_csv_number(object.volume_sd_mm3, 6), format_fit_quality(fit), fit.frame,
                csv_text(fit.baseline), last_cells);
      }
    });
    if (fit_count == earlier_fit_count) fail_without_fits(excerpt);
  });
  csv.commit();
  return std::format("{} rows from {} spheroid fits", row_count, fit_count);
}

std::string write_events(WellExcerpts& excerpts, const std::filesystem::path& file) {
  const bool is_plate = excerpts.is_from_plate();
  CsvFile csv(file, is_plate ? "time,elapsed_s,kind,text,well,treatment,dose" : "time,elapsed_s,kind,text");
  std::size_t count = 0;
  excerpts.for_each([&](const Excerpt& excerpt) {
    const std::string well = is_plate ? ',' + format_well_cells(excerpt.well()) : "";
    for (const wire::Event& event : excerpt.events()) {
      csv.add("{},{:.3f},{},{}{}", time_text(event.time_ns), event.elapsed_s, csv_text(event.kind),
              csv_text(event.text), well);
    }
    count += excerpt.events().size();
  });
  csv.commit();
  return std::format("{} events", count);
}

}  // namespace eit
