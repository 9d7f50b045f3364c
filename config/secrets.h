#pragma once

#include <string>

namespace eit {

/// Settings as JSON, with each value that can hold a secret replaced by "(hidden)". Empty if the text is not JSON.
std::string redact_secrets(const std::string& settings_json);

}  // namespace eit
