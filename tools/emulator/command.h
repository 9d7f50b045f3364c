#pragma once

namespace CLI {
class App;
}

namespace eit {

/// Adds `emulate sciospec` and `emulate spectra`. Each serves until SIGINT or SIGTERM, and throws InputError on bad
/// usage.
void add_emulate_command(CLI::App& app);

}  // namespace eit
