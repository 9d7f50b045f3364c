#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/section.h"

namespace eit {

/// Raised while a trend has been beyond a limit for `for_s`.
struct TrendAlarm {
  std::string region;                  ///< Empty for `medium` and for a spheroid's quantities.
  std::string quantity;                ///< `value`, `area_mm2`, `sum_mm2`, `medium`, `diameter_mm` or `volume_mm3`.
  std::optional<double> frequency_hz;  ///< Unset means any.
  std::optional<double> above;
  std::optional<double> below;
  double for_s = 0;
  std::optional<int> spheroid_id;  ///< Unset means any.

  [[nodiscard]] bool watches_spheroids() const { return quantity == "diameter_mm" || quantity == "volume_mm3"; }
};

struct AlarmSettings {
  std::string command;  ///< For the shell; may be empty.
  double no_data_s = 30;
  double disk_hours = 24;
  std::vector<TrendAlarm> trends;
  std::vector<std::string> verdicts;  ///< The kinds of the status's verdict that raise an alarm.
};

AlarmSettings read_alarms(const Section& section);

}  // namespace eit
