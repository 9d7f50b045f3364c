#include "tools/eitctl/commands.h"

#include <cmath>
#include <iostream>
#include <map>
#include <set>

#include "drivers/files/plate_map.h"
#include "drivers/stream/subscriber.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "protocol/wire/wire_json.h"
#include "tools/eitctl/client.h"
#include "tools/eitctl/text_table.h"

namespace eit {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using Clock = std::chrono::steady_clock;

void command(const Settings& settings, const json& request) {
  std::cout << ask(settings, Access::kControl, request).value("text", "") << '\n' << std::flush;
}

json with_wells(json request, const WellNames& wells) {
  if (!wells.empty()) request["wells"] = wells;
  return request;
}

/// A copy of `request` for each chosen well, or `request` itself if none is chosen.
std::vector<json> copy_for_each_well(const json& request, const WellNames& wells) {
  std::vector<json> requests(std::max(wells.size(), 1UZ), request);
  for (std::size_t index = 0; index < wells.size(); ++index) requests[index]["well"] = wells[index];
  return requests;
}

/// Until each of `statuses`' wells has its baseline or has refused one.
void await_baselines(Subscriber& subscriber, std::vector<wire::Status> statuses,
                     std::chrono::duration<double> timeout) {
  std::set<std::string> wells;
  for (const wire::Status& status : statuses) wells.insert(status.well);
  std::set<std::string> pending = wells;
  std::map<std::string, std::string> refusals;
  for (auto until = Clock::now() + timeout; Clock::now() < until && refusals.size() < wells.size();) {
    const auto message = subscriber.receive(100ms);
    if (!subscriber.problem().empty()) throw InputError(subscriber.problem());
    if (!message) continue;
    if (message->topic == wire::Status::kTopic) {
      const auto status = wire::decode<wire::Status>(message->header);
      statuses = select_statuses(status, {});
      if (!pending.empty() && status.paused) break;
      continue;
    }
    const auto event = wire::decode<wire::Event>(message->header);
    if (!wells.contains(event.well)) continue;
    const std::string text = format_well_prefix(event.well) + event.text;
    if (event.kind == "baseline-drift" || event.kind == "baseline-incomplete") std::cout << "Warning: " << text << '\n';
    if (event.kind == "baseline") {
      std::cout << text << '\n';
      refusals.erase(event.well);
    } else if (event.kind == "baseline-refused" || event.kind == "baseline-called-off") {
      refusals[event.well] = text + (event.kind == "baseline-refused" ? " The daemon goes on trying." : "");
    } else {
      continue;
    }
    // A baseline's warnings follow at once.
    if (pending.erase(event.well) > 0 && pending.empty()) until = Clock::now() + 1s;
  }
  for (const wire::Status& well : statuses) {
    if (!pending.contains(well.well)) continue;
    std::println(std::cout, "{}The baseline is not complete, so keep the cells out; `eitctl status` follows it. {}",
                 format_well_prefix(well.well), well.reason);
  }
  std::string message;
  for (const auto& [well, text] : refusals) message += (message.empty() ? "" : "\n") + text;
  if (!message.empty()) throw InputError(message);
}

/// For a request that may begin a baseline in `wells`.
void command_and_wait(const Settings& settings, const json& request, const WellNames& wells, double wait_s) {
  if (wait_s == 0 || settings.imaging.mode != Mode::kTimeDifference) return command(settings, request);
  Subscriber subscriber(stream_address(settings), {wire::Event::kTopic});
  // From its first message on, no event is missed.
  Subscriber::Message message = subscriber.require();
  while (message.topic != wire::Status::kTopic) message = subscriber.require();
  std::vector<wire::Status> statuses = select_statuses(wire::decode<wire::Status>(message.header), wells);
  command(settings, request);
  await_baselines(subscriber, std::move(statuses), std::chrono::duration<double>(wait_s));
}

std::vector<WellTreatment> fetch_plate_map(const Settings& settings) {
  auto wells = ask(settings, Access::kView, {{"command", "plate"}}).at("wells").get<std::vector<WellTreatment>>();
  if (wells.empty()) throw InputError("The daemon has one unnamed well. A plate needs `wells` in its settings.");
  return wells;
}

void print_regions(std::string_view title, const std::vector<Region>& regions) {
  if (regions.empty()) return;
  std::println(std::cout, "{:<24}{:>10}{:>10}{:>14}", title, "x (mm)", "y (mm)", "radius (mm)");
  for (const Region& region : regions) {
    std::println(std::cout, "  {:<22}{:>10.2f}{:>10.2f}{:>14.2f}", region.name, region.x_mm, region.y_mm,
                 region.radius_mm);
  }
}

}  // namespace

void plain_command(const Settings& settings, const std::string& name) { command(settings, {{"command", name}}); }

void start_experiment(const Settings& settings, const std::string& name, const std::string& notes, bool keep_baseline,
                      bool force, double wait_s) {
  json request{{"command", "start"}, {"name", name}, {"keep_baseline", keep_baseline}};
  if (force) request["force"] = true;
  if (!notes.empty()) request["notes"] = notes;
  command_and_wait(settings, request, {}, keep_baseline ? 0 : wait_s);
}

void take_baseline(const Settings& settings, const WellNames& wells, bool force, bool restore, double wait_s) {
  command_and_wait(settings, with_wells({{"command", "baseline"}, {"force", force}, {"restore", restore}}, wells),
                   wells, restore ? 0 : wait_s);
}

void load_baseline(const Settings& settings, const WellNames& wells, const std::filesystem::path& recording,
                   bool force) {
  json request{{"command", "baseline"}, {"recording", std::filesystem::absolute(recording).string()}};
  if (force) request["force"] = true;
  command(settings, with_wells(request, wells));
}

void add_mark(const Settings& settings, const WellNames& wells, const std::string& text, std::optional<double> ago_s,
              std::optional<std::int64_t> time_ns) {
  json request{{"command", "mark"}, {"text", text}};
  if (ago_s) request["ago_s"] = *ago_s;
  if (time_ns) request["time_ns"] = *time_ns;
  command(settings, with_wells(request, wells));
}

void list_regions(const Settings& settings, const WellNames& wells) {
  for (const json& request : copy_for_each_well({{"command", "regions"}}, wells)) {
    const json reply = ask(settings, Access::kView, request);
    if (wells.size() > 1) std::println(std::cout, "Well {}", request["well"].get<std::string>());
    print_regions("regions", reply.at("regions").get<std::vector<Region>>());
    print_regions("objects found", reply.at("objects").get<std::vector<Region>>());
    if (reply["regions"].empty() && reply["objects"].empty()) {
      std::cout << "No regions are set, and no object has shown yet.\n";
    }
  }
}

void set_regions(const Settings& settings, const WellNames& wells, const std::vector<Region>& regions) {
  for (const json& request : copy_for_each_well({{"command", "set-regions"}, {"regions", regions}}, wells)) {
    command(settings, request);
  }
}

void set_exclusion(const Settings& settings, const WellNames& wells, const std::optional<std::string>& reason) {
  json common{{"command", reason ? "exclude" : "include"}};
  if (reason) common["reason"] = *reason;
  for (const json& request : copy_for_each_well(common, wells)) command(settings, request);
}

void print_plate_map(const Settings& settings) {
  std::vector<std::vector<std::string>> rows{{"well", "treatment", "dose", "excluded"}};
  for (const WellTreatment& well : fetch_plate_map(settings)) {
    const std::string dose = std::isnan(well.dose) ? "" : std::format("{:.10g} {}", well.dose, well.dose_unit);
    rows.push_back({well.well, well.treatment, dose, well.exclude_reason});
  }
  std::cout << align_columns(rows);
}

void set_plate_map(const Settings& settings, const std::filesystem::path& file) {
  // Parsed here, since a spreadsheet's file need not be UTF-8, as a request must.
  std::vector<WellTreatment> wells = fetch_plate_map(settings);
  apply_plate_map(file, wells);
  command(settings, {{"command", "set-plate-map"}, {"wells", wells}});
}

}  // namespace eit
