#pragma once

namespace CLI {
class App;
}

namespace eit {

/// Adds `export` and `overlay`.
void add_export_commands(CLI::App& app);

}  // namespace eit
