#include "daemon/views/earlier_requests.h"

#include <format>

#include "daemon/plate_status.h"
#include "protocol/recording/plate_directory.h"
#include "protocol/util/checksum.h"
#include "protocol/util/error.h"
#include "protocol/wire/wire_json.h"

namespace eit {

Reply answer_earlier_request(ExperimentCatalog& catalog, std::string_view command, const Section& request,
                             const std::string& run_id) {
  const std::string id = request.text("experiment");
  if (command == "plate") return {dump({{"wells", read_plate(catalog.find_directory(id)).value_or({})}})};

  const bool has_well = !request.is_blank("well");
  const std::vector<std::shared_ptr<StoredWell>> wells = catalog.open_wells(id, has_well ? request.text("well") : "");
  StoredWell& well = *wells.front();
  const wire::Stamp stamp{run_id, 0, wire::unix_ns()};
  if (command == "settings") return {format_settings_reply(well.get_setup())};
  if (command == "status") {
    std::vector<wire::Status> statuses;
    statuses.reserve(wells.size());
    for (const std::shared_ptr<StoredWell>& each : wells) statuses.push_back(each->make_status());
    const bool is_plate = !has_well && !statuses.front().well.empty();
    if (!is_plate) return {wire::encode(statuses.front(), stamp)};
    const wire::Status plate = summarize_plate(std::move(statuses));
    return {wire::encode(plate, stamp)};
  }

  if (wells.size() > 1) request.fail("well", "is missing. That experiment has several.");
  const History& history = well.get_history();
  if (command == "trends") return {history.trends(request)};
  if (command == "events") return {history.events(request)};
  if (command == "marks") return {format_marks_reply(history)};
  if (command == "regions") return {format_regions_reply(history, well.get_regions(), {})};
  if (command == "verdicts") return {format_verdicts_reply(history, well.get_setup(), request, "")};
  if (command != "image") throw InputError(std::format("`{}` is only for the latest experiment.", command));
  constexpr double kLatestS = 1e9;
  const std::optional<StoredImage> image = well.find_image(request.number("elapsed_s", {0, kLatestS}, kLatestS));
  if (!image) throw InputError("No stored image can be read.");
  return {wire::encode(image->header, stamp), std::string(bytes_of(image->pixels))};
}

}  // namespace eit
