#pragma once

#include <string>
#include <string_view>

namespace eit {

/// Sends lines such as "READY=1" to the service manager, if one has asked for them. Never waits.
void notify_systemd(std::string_view lines);

[[nodiscard]] bool logs_to_journal();

/// Logs to standard error: with the time, or under the journal with the priority, as that adds its own time.
void start_logging();

/// With spaces for control characters, so that a user's text cannot pass for further lines.
std::string one_line(std::string text);

}  // namespace eit
