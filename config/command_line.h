#pragma once

// Command-line parsing for the three programs.

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>

namespace eit {

/// Appends the visible options of `command` and of its option groups, which CLI11 stores as unnamed subcommands.
inline void describe_options(const CLI::App& command, nlohmann::json& options) {
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    const nlohmann::json description{{"name", option->get_name()},
                                     {"help", option->get_description()},
                                     {"group", option->get_group()},
                                     {"type", option->get_items_expected_max() == 0 ? "" : option->get_type_name()},
                                     {"default", option->get_default_str()},
                                     {"required", option->get_required()},
                                     {"repeated", option->get_expected_max() > 1}};
    const auto has_same_name = [&](const nlohmann::json& other) { return other["name"] == description["name"]; };
    if (std::none_of(options.begin(), options.end(), has_same_name)) options.push_back(description);
  }
  for (const CLI::App* group : command.get_subcommands({})) {
    if (group->get_name().empty()) describe_options(*group, options);
  }
}

/// The tree of commands and options, from which tools/package/shell_files.py generates man pages and completions.
inline nlohmann::json describe_command(const CLI::App& command) {
  nlohmann::json description{{"name", command.get_name()},
                             {"help", command.get_description()},
                             {"inherits_options", command.get_fallthrough()},
                             {"options", nlohmann::json::array()},
                             {"commands", nlohmann::json::array()}};
  describe_options(command, description["options"]);
  for (const CLI::App* subcommand : command.get_subcommands({})) {
    if (!subcommand->get_name().empty()) description["commands"].push_back(describe_command(*subcommand));
  }
  return description;
}

/// Parses the arguments and runs the callbacks. Returns an exit status if the program must exit now: 0 after --help,
/// --version or --help-json (which prints describe_command), and 2 after a usage error.
inline std::optional<int> parse_command_line(CLI::App& app, int argc, char** argv) {
  const auto print_description = [&app] {
    std::cout << describe_command(app) << '\n';
    throw CLI::Success();
  };
  app.add_flag_callback("--help-json", print_description)->trigger_on_parse()->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace eit
