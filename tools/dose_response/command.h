#pragma once

namespace CLI {
class App;
}

namespace eit {

void add_dose_response_command(CLI::App& app);

}  // namespace eit
