#pragma once

namespace CLI {
class App;
}

namespace eit {

/// Adds `fmt` and `train`.
void add_learn_commands(CLI::App& app);

}  // namespace eit
