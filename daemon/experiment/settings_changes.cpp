#include "daemon/experiment/settings_changes.h"

#include <format>
#include <nlohmann/json.hpp>

namespace eit {

std::string settings_changes(const std::string& before, const std::string& after) {
  using nlohmann::json;
  const json old_settings = json::parse(before);
  const json new_settings = json::parse(after);
  std::string changes;
  for (const char* section : {"sensor", "source", "imaging"}) {
    const json was = old_settings.value(section, json::object());
    const json is = new_settings.value(section, json::object());
    json keys = was;
    keys.update(is);
    for (const char* key : {"port", "server_key", "key_file"}) keys.erase(key);
    for (const auto& item : keys.items()) {
      const auto text = [&](const json& all) { return all.contains(item.key()) ? all[item.key()].dump() : "unset"; };
      if (was.value(item.key(), json()) == is.value(item.key(), json())) continue;
      changes +=
          std::format("{}{}.{} from {} to {}", changes.empty() ? "" : "; ", section, item.key(), text(was), text(is));
    }
  }
  return changes;
}

}  // namespace eit
