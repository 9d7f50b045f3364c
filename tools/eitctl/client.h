#pragma once

// Where the settings say that the daemon is, and asking it.

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "config/settings.h"
#include "drivers/stream/client_socket.h"
#include "protocol/wire/request.h"

namespace eit {

Address stream_address(const Settings& settings);

/// None if the settings are another machine's, and name no endpoint that serves.
std::optional<Address> request_address(const Settings& settings, Access access);

/// Sends a request that needs `access`, once. Throws InputError if the daemon refuses it, or does not answer.
nlohmann::json ask(const Settings& settings, Access access, const nlohmann::json& request);

}  // namespace eit
