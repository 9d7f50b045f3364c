#include "config/secrets.h"

#include <nlohmann/json.hpp>

namespace eit {

std::string redact_secrets(const std::string& settings_json) {
  auto settings = nlohmann::ordered_json::parse(settings_json, nullptr, /*allow_exceptions=*/false);
  if (settings.is_discarded()) return "";
  // Every other secret is in a file of its own, of which the settings hold only the path.
  const nlohmann::ordered_json::json_pointer command("/alarms/command");
  if (settings.contains(command)) settings[command] = "(hidden)";
  return settings.dump();
}

}  // namespace eit
