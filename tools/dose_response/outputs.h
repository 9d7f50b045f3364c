#pragma once

// The formats of a plate's results. docs/dose-response.md lists their contents.

#include <string>
#include <vector>

#include "tools/dose_response/plate_input.h"

namespace eit {

struct PlateReport {
  PlateResponse plate;
  std::vector<WellSource> sources;  ///< One for each of `plate.wells`.
};

/// Throws InputError.
PlateReport analyze_plate(const PlateSources& sources);

/// Each field lists the wells' distinct values.
Provenance merge_provenance(const std::vector<WellSource>& sources);

std::string format_plate_text(const PlateReport& report);
std::string format_plate_json(const PlateReport& report);
std::string draw_plate_figure(const PlateReport& report);
std::string format_plate_sections(const PlateReport& report, const std::string& figure_svg);  ///< The body of the HTML.
std::string format_plate_html(const PlateReport& report, const std::string& figure_svg);
std::string format_well_csv(const PlateReport& report);

}  // namespace eit
