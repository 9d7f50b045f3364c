#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "config/command_line.h"
#include "config/settings.h"
#include "drivers/stream/key_file.h"
#include "drivers/stream/subscriber.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"
#include "tools/eitctl/check.h"
#include "tools/eitctl/client.h"
#include "tools/eitctl/commands.h"
#include "tools/eitctl/ports.h"
#include "tools/eitctl/review.h"
#include "tools/eitctl/status_text.h"
#include "tools/eitctl/time_text.h"
#include "tools/eitctl/watch.h"
#include "tools/number_range.h"

namespace eit {
namespace {

/// The command line. Each command runs from its callback, once all has been parsed.
class Commands {
 public:
  explicit Commands(CLI::App& app) {
    app.add_option("--config", config_, "The daemon's settings file; from another machine, a client's");
    app.add_option("--well", wells_, "Only this well of a plate; repeat it for more")->allow_extra_args(false);
    app.set_version_flag("--version", EITD_VERSION);
    app.require_subcommand(0, 1)->fallthrough();
    add_views(app);
    add_experiment(app);
    add_review(app);
    add_regions(app);
    add_plate(app);
    add_set_up(app);
  }

  [[nodiscard]] int exit_status() const { return good_ ? 0 : 1; }

 private:
  [[nodiscard]] Settings settings() const {
    if (config_.empty()) throw InputError("--config is required. Give the daemon's settings file.");
    return load_settings(config_);
  }

  [[nodiscard]] WellNames get_wells() const { return normalize_well_names(settings(), wells_); }

  /// For a command that cannot be limited to some wells.
  [[nodiscard]] Settings get_plate_settings() const {
    if (!wells_.empty()) throw InputError("This command is for the whole plate. Leave out --well.");
    return settings();
  }

  void print_status() const {
    const std::string header = Subscriber(stream_address(settings())).require().header;
    const WellNames wells = get_wells();
    const std::string text = format_status(wire::decode<wire::Status>(header), wells);
    if (!json_ || wells.empty()) {
      std::cout << (json_ ? header + '\n' : text);
      return;
    }
    const auto status = nlohmann::json::parse(header);
    for (const nlohmann::json& well : status.at("wells")) {
      if (std::ranges::contains(wells, well.at("well").get<std::string>())) std::cout << well.dump() << '\n';
    }
  }

  void add_views(CLI::App& app) {
    CLI::App* status = app.add_subcommand("status", "Print the daemon's state, alarms, counters and gauges");
    status->add_flag("--json", json_, "Print the status message as it was published");
    status->callback([this] { print_status(); });

    CLI::App* view = app.add_subcommand("watch", "Show the images live, until Ctrl-C");
    view->add_option("--scale", scale_, "The relative change that gets the strongest colour")
        ->check(between(1e-6, 1e3))
        ->capture_default_str();
    view->callback([this] { watch(settings(), get_wells(), scale_); });

    CLI::App* check = app.add_subcommand("check", "Report on each electrode and frequency; exit with 1 if one is bad");
    check->add_option("--probe", probe_, "Confirm the orientation instead, with a probe held at these two electrodes")
        ->type_name("A B");
    check->callback([this] {
      good_ = probe_ ? check_orientation(settings(), get_wells(), *probe_) : check_sensors(settings(), get_wells());
    });
  }

  void add_experiment(CLI::App& app) {
    CLI::App* start = app.add_subcommand("start", "Begin an experiment, with its own folder and baseline");
    start->add_option("NAME", text_, "Its name")->required();
    start->add_option("--notes", notes_, "A text that is kept with it");
    start->add_flag("--keep-baseline", keep_baseline_, "Go on with the present baseline, as when the cells are in");
    start->add_flag("--force", force_, "Take a new baseline even if the well seems to hold cells")
        ->excludes("--keep-baseline");
    start->callback([this] {
      start_experiment(get_plate_settings(), text_, notes_, keep_baseline_, force_, parse_duration(wait_));
    });

    const auto add_plain = [&](const std::string& name, const std::string& help) {
      app.add_subcommand(name, help)->callback([this, name] { plain_command(get_plate_settings(), name); });
    };
    add_plain("finish", "End the experiment, and turn the current off");
    add_plain("pause", "Turn the current off, until resume");
    add_plain("resume", "Go on measuring");

    CLI::App* baseline = app.add_subcommand("baseline", "Take a new baseline, and print the outcome");
    baseline->add_flag("--force", force_, "Even if that erases what is in the well from the images");
    baseline->add_flag("--restore", restore_, "Go back to this experiment's previous one instead")->excludes("--force");
    CLI::Option* from = baseline->add_option("--from", path_, "Use the baseline of this experiment or plate instead")
                            ->type_name("RECORDING")
                            ->excludes("--restore");
    for (CLI::App* command : {start, baseline}) {
      command->add_option("--wait", wait_, "How long to wait for the baseline; 0s for not at all")
          ->capture_default_str();
    }
    baseline->callback([this, from] {
      if (*from) return load_baseline(settings(), get_wells(), path_, force_);
      take_baseline(settings(), get_wells(), force_, restore_, parse_duration(wait_));
    });

    CLI::App* mark = app.add_subcommand("mark", "Note an event, such as a dose");
    mark->add_option("TEXT", text_, "What happened")->required();
    CLI::Option* ago = mark->add_option("--ago", when_, "How long ago, such as 10m or 1h30m")->type_name("DURATION");
    CLI::Option* at = mark->add_option("--at", when_, "When, such as 14:30 or \"2026-03-01 14:30\"")->type_name("TIME");
    at->excludes(ago);
    mark->callback([this, ago, at] {
      add_mark(settings(), get_wells(), text_, *ago ? std::optional(parse_duration(when_)) : std::nullopt,
               *at ? std::optional(parse_time(when_, std::time(nullptr))) : std::nullopt);
    });
  }

  void add_review(CLI::App& app) {
    app.add_subcommand("list", "List all experiments")->callback([this] { print_experiments(get_plate_settings()); });

    CLI::App* marks = app.add_subcommand("marks", "List the marks with their ids, or edit one");
    CLI::Option* correct =
        marks->add_option("--correct", correction_, "Give this mark another text")->type_name("ID TEXT");
    CLI::Option* withdraw =
        marks->add_option("--withdraw", text_, "Withdraw this mark")->type_name("ID")->excludes(correct);
    marks->callback([this, correct, withdraw] {
      if (*correct) return edit_mark(get_plate_settings(), correction_.first, correction_.second);
      if (*withdraw) return edit_mark(get_plate_settings(), text_, std::nullopt);
      print_marks(settings(), get_wells());
    });
  }

  void add_regions(CLI::App& app) {
    CLI::App* command = app.add_subcommand("regions", "List or replace the regions whose trends are followed");
    CLI::Option* set = command->add_option("--set", circles_, "A circle, in mm from the centre; repeat it for more")
                           ->type_name("NAME X Y RADIUS");
    CLI::Option* clear =
        command->add_flag("--clear", "Follow the objects that the daemon finds instead")->excludes(set);
    command->callback([this, clear] {
      if (circles_.empty() && !*clear) return list_regions(settings(), get_wells());
      std::vector<Region> regions;
      regions.reserve(circles_.size());
      for (const auto& [name, x_mm, y_mm, radius_mm] : circles_) regions.push_back({name, x_mm, y_mm, radius_mm});
      set_regions(settings(), get_wells(), regions);
    });
  }

  void add_plate(CLI::App& app) {
    CLI::App* plate = app.add_subcommand("plate", "Print the plate map");
    CLI::Option* set =
        plate->add_option("--set", path_, "First replace the wells that this file lists")->type_name("FILE.csv");
    plate->callback([this, set] {
      if (*set) set_plate_map(get_plate_settings(), path_);
      print_plate_map(get_plate_settings());
    });

    const auto require_wells = [this] {
      if (wells_.empty()) throw InputError("--well is required. Give a well's name.");
      return get_wells();
    };
    CLI::App* exclude = app.add_subcommand("exclude", "Leave --well out of the analysis; it is still measured");
    exclude->add_option("REASON", text_, "Why")->required();
    exclude->callback([this, require_wells] { set_exclusion(settings(), require_wells(), text_); });
    app.add_subcommand("include", "Lift the exclusion of --well")->callback([this, require_wells] {
      set_exclusion(settings(), require_wells(), std::nullopt);
    });
  }

  void add_set_up(CLI::App& app) {
    app.add_subcommand("ports", "List the serial ports, and which may be an instrument")->callback(print_ports);

    CLI::App* keygen = app.add_subcommand("keygen", "Make a key pair for remote use, and print its public key");
    keygen->add_option("FILE", key_file_, "The new file, which only you can read")->capture_default_str();
    keygen->callback([this] {
      if (key_file_ == "-") throw InputError("A secret key is never written to standard output. Give a file name.");
      const std::string public_key = create_key_file(key_file_).public_key;
      std::println(std::cerr, "Wrote {}; keep it on this machine. Its public key, for the other side:", key_file_);
      std::cout << public_key << '\n';
    });
  }

  std::string config_;
  WellNames wells_;
  std::string path_;
  bool json_ = false;
  double scale_ = 0.5;
  std::optional<std::array<int, 2>> probe_;
  std::string text_;
  std::string notes_;
  std::pair<std::string, std::string> correction_;
  bool keep_baseline_ = false;
  bool force_ = false;
  bool restore_ = false;
  std::string wait_ = "30s";
  std::string when_;
  std::vector<std::tuple<std::string, double, double, double>> circles_;
  std::string key_file_ = "eitd.key";
  bool good_ = true;
};

}  // namespace
}  // namespace eit

int main(int argc, char** argv) try {
  CLI::App app("Talks to a running eitd.", "eitctl");
  eit::Commands commands(app);
  if (const auto exit_status = eit::parse_command_line(app, argc, argv)) return *exit_status;
  if (app.get_subcommands().empty()) throw eit::InputError("no command was given.\n\n" + app.help());
  return commands.exit_status();
} catch (const std::exception& error) {
  std::cerr << "eitctl: " << error.what() << '\n';
  return dynamic_cast<const eit::InputError*>(&error) != nullptr ? 2 : 1;
}
