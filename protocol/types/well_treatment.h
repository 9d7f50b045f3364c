#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

namespace eit {

/// One entry of a plate map.
struct WellTreatment {
  std::string well;
  std::string treatment;
  double dose = 0;  ///< 0 for a vehicle control; NaN if the map gives none.
  std::string dose_unit;
  std::string exclude_reason;  ///< Empty unless the well is excluded from the analysis.

  bool operator==(const WellTreatment& other) const {
    const bool is_same_dose = dose == other.dose || (std::isnan(dose) && std::isnan(other.dose));
    return is_same_dose && well == other.well && treatment == other.treatment && dose_unit == other.dose_unit &&
           exclude_reason == other.exclude_reason;
  }
};

inline constexpr std::string_view kWellNameRule =
    R"(at most 32 bytes, with no control character and none of . / \ : * ? " < > |)";

/// A well's name is also the name of a directory, on any file system that it is copied to, and a part of a topic.
inline bool is_valid_well_name(std::string_view name) {
  return !name.empty() && name.size() <= 32 && name.front() != ' ' && name.back() != ' ' &&
         name.find_first_of(R"(./\:*?"<>|)") == std::string_view::npos &&
         std::ranges::none_of(name, [](unsigned char c) { return c < ' ' || c == 127; });
}

/// The micro prefix as "u", as the Greek letter, or in Windows-1252 becomes the micro sign.
inline std::string normalize_dose_unit(std::string unit) {
  for (const std::string_view prefix : {"uM", "ug", "umol", "\u03BC", "\xB5"}) {
    if (unit.starts_with(prefix)) return "\u00B5" + unit.substr(prefix.front() == 'u' ? 1 : prefix.size());
  }
  return unit;
}

}  // namespace eit
