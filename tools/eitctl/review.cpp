#include "tools/eitctl/review.h"

#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "config/wells_section.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/text.h"
#include "tools/eitctl/client.h"
#include "tools/eitctl/text_table.h"

namespace eit {

void print_experiments(const Settings& settings) {
  std::cout << ask(settings, Access::kView, {{"command", "experiments"}}).value("text", "") << '\n';
}

void print_marks(const Settings& settings, const WellNames& wells) {
  WellNames names = wells;
  if (names.empty()) {
    for (const Settings& well : split_by_well(settings)) names.push_back(well.well);
  }
  // By elapsed time, id and text. A mark that is in several wells is listed once.
  std::map<std::tuple<double, std::string, std::string>, WellNames> wells_by_mark;
  for (const std::string& name : names) {
    const nlohmann::json reply = ask(settings, Access::kView, {{"command", "marks"}, {"well", name}});
    for (const nlohmann::json& mark : reply.at("marks")) {
      wells_by_mark[{mark.value("elapsed_s", 0.0), mark.value("id", ""), mark.value("text", "")}].push_back(name);
    }
  }
  std::vector<std::vector<std::string>> rows{{"id", "elapsed", "text", names.size() > 1 ? "wells" : ""}};
  for (const auto& [mark, marked_wells] : wells_by_mark) {
    const auto& [elapsed_s, id, text] = mark;
    const std::string well_list = marked_wells.size() == names.size() ? "all" : comma_list(marked_wells);
    rows.push_back({id, duration_text(elapsed_s), text, names.size() > 1 ? well_list : ""});
  }
  std::cout << align_columns(rows);
}

void edit_mark(const Settings& settings, const std::string& id, const std::optional<std::string>& text) {
  nlohmann::json request{{"command", text ? "correct-mark" : "withdraw-mark"}, {"id", id}};
  if (text) request["text"] = *text;
  std::cout << ask(settings, Access::kControl, request).value("text", "") << '\n';
}

}  // namespace eit
