#include "config/alarms_section.h"

#include <algorithm>
#include <array>

#include "protocol/util/text.h"

namespace eit {
namespace {

TrendAlarm read_trend_alarm(const Section& section) {
  constexpr Range kAny{-1e9, 1e9};
  section.allow({"region", "spheroid", "quantity", "frequency_hz", "above", "below", "for_s"});
  TrendAlarm alarm{.quantity = section.choice(
                       "quantity", {"value", "area_mm2", "sum_mm2", "medium", "diameter_mm", "volume_mm3"}, "value"),
                   .for_s = section.number("for_s", {0, 1e6}, 0)};
  if (alarm.watches_spheroids()) {
    for (const char* key : {"region", "frequency_hz"}) {
      if (section.has(key))
        section.fail(key, "does not apply to diameter_mm or volume_mm3. Select by id with spheroid.");
    }
    if (section.has("spheroid")) alarm.spheroid_id = section.integer("spheroid", {1, 1e9});
  } else if (section.has("spheroid")) {
    section.fail("spheroid", "applies only to the quantities diameter_mm and volume_mm3.");
  } else if (alarm.quantity != "medium") {
    alarm.region = section.text("region");
  }
  if (section.has("frequency_hz")) alarm.frequency_hz = section.number("frequency_hz", {1, 1e9});
  if (section.has("above")) alarm.above = section.number("above", kAny);
  if (section.has("below")) alarm.below = section.number("below", kAny);
  if (!alarm.above && !alarm.below) section.fail("above", "is missing, and so is below. Give at least one limit.");
  if (alarm.above && alarm.below && *alarm.below >= *alarm.above) {
    section.fail("below", "is not less than above, so the alarm would always be raised.");
  }
  return alarm;
}

}  // namespace

AlarmSettings read_alarms(const Section& section) {
  section.allow({"command", "no_data_s", "disk_hours", "trends", "verdicts"});
  AlarmSettings alarms;
  if (section.has("command")) alarms.command = section.text("command");
  alarms.no_data_s = section.number("no_data_s", {1, 1e6}, alarms.no_data_s);
  alarms.disk_hours = section.number("disk_hours", {0, 1e6}, alarms.disk_hours);
  if (section.has("trends")) {
    for (const Section& each : section.sections("trends")) alarms.trends.push_back(read_trend_alarm(each));
  }
  if (section.has("verdicts")) alarms.verdicts = section.texts("verdicts");
  constexpr std::array<std::string_view, 5> kKinds{"declining", "gone", "growing", "steady", "no-cells"};
  for (const std::string& kind : alarms.verdicts) {
    if (!std::ranges::contains(kKinds, kind)) section.fail("verdicts", "may hold only " + comma_list(kKinds) + ".");
  }
  return alarms;
}

}  // namespace eit
