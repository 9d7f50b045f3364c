#pragma once

namespace CLI {
class App;
}

namespace eit {

/// Adds `simulate` and `study`.
void add_study_commands(CLI::App& app);

}  // namespace eit
