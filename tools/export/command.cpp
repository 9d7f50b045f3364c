#include "tools/export/command.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "protocol/types/quantity.h"
#include "protocol/util/duration_text.h"
#include "protocol/util/error.h"
#include "tools/dose_response/outputs.h"
#include "tools/eitlab/output_options.h"
#include "tools/export/csv.h"
#include "tools/export/images.h"
#include "tools/export/output_paths.h"
#include "tools/export/overlay.h"
#include "tools/export/report.h"
#include "tools/number_range.h"

namespace eit {
namespace {

struct ExportOptions {
  std::filesystem::path input;
  std::vector<std::string> wells;
  std::optional<std::string> mark;
  Selection selection;
  std::optional<float> scale;
  OutputPath trends;
  OutputPath spheroids;
  OutputPath events;
  OutputPath report;
  OutputPath tiff;
  OutputPath png;
};

void require_outputs(std::initializer_list<OutputPath> outputs, std::string_view options) {
  if (require_distinct_outputs(outputs) == 0) throw InputError(std::format("say what to write, with {}.", options));
}

/// One scale for all wells, so that their images compare. Empty if none has images.
std::optional<float> choose_plate_scale(WellExcerpts& excerpts, std::optional<float> given_scale) {
  if (given_scale) return given_scale;
  std::optional<float> scale;
  excerpts.for_each([&](Excerpt& excerpt) {
    if (excerpt.has_images()) scale = std::max(scale.value_or(0), excerpt.scale());
  });
  return scale;
}

/// The part of a plate's report that compares its wells.
std::string format_dose_response(const ExportOptions& options) {
  if (!options.mark) return "<p>For the dose response, give <code>--mark</code> with the mark of dosing.</p>\n";
  const PlateReport report = analyze_plate(
      {.inputs = {options.input}, .mark = options.mark, .wells = options.wells, .to_s = options.selection.to_s});
  return "<h1>Dose response</h1>\n" + format_plate_sections(report, draw_plate_figure(report));
}

std::string write_any_report(WellExcerpts& excerpts, const std::filesystem::path& file, const ExportOptions& options) {
  if (excerpts.wells().size() > 1) {
    return write_plate_report(excerpts, file, choose_plate_scale(excerpts, options.scale),
                              format_dose_response(options));
  }
  std::string summary;
  excerpts.for_each([&](Excerpt& excerpt) { summary = write_report(excerpt, file, options.scale); });
  return summary;
}

/// With several wells, each has a TIFF file and a PNG directory of its own.
void write_images(WellExcerpts& excerpts, const ExportOptions& options) {
  const bool has_several_wells = excerpts.wells().size() > 1;
  const auto scale = has_several_wells && options.png ? choose_plate_scale(excerpts, options.scale) : options.scale;
  excerpts.for_each([&](Excerpt& excerpt) {
    if (OutputPath file = options.tiff) {
      if (has_several_wells) {
        file->replace_filename(
            std::format("{}-{}{}", file->stem().string(), excerpt.well().well, file->extension().string()));
      }
      std::println(std::cout, "Wrote {}: {}.", file->string(), write_tiff(excerpt, *file));
    }
    if (OutputPath directory = options.png) {
      if (has_several_wells) *directory /= excerpt.well().well;
      std::println(std::cout, "Wrote {}: {}.", directory->string(), write_png_frames(excerpt, *directory, scale));
    }
  });
}

void export_all(const ExportOptions& options) {
  require_outputs({options.trends, options.spheroids, options.events, options.report, options.tiff, options.png},
                  "--trends, --spheroids, --events, --report, --tiff or --png");
  WellExcerpts excerpts(list_wells(options.input, options.wells), options.selection);
  if (options.mark && excerpts.wells().size() == 1) {
    throw InputError("--mark adds a dose response to the report, which needs several wells of a plate.");
  }
  if (options.tiff == kStandardOutputPath && excerpts.wells().size() > 1) {
    throw InputError("--tiff writes a file for each well. Give a file name, or choose one well with --well.");
  }
  const auto write = [&](const OutputPath& output, const auto& writer, const auto&... more) {
    if (output) std::println(std::cout, "Wrote {}: {}.", output->string(), writer(excerpts, *output, more...));
  };
  write(options.trends, write_trends);
  write(options.spheroids, write_spheroids);
  write(options.events, write_events);
  write(options.report, write_any_report, options);
  if (options.tiff || options.png) write_images(excerpts, options);
}

CLI::Option* add_duration(CLI::App& command, const std::string& name, double& seconds, const std::string& help) {
  const auto set = [&seconds](const std::string& text) {
    const bool bare = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
    seconds = parse_duration(bare ? text + "s" : text);
    if (seconds > 1e9) throw InputError(std::format("{} is too long. A duration may be up to 1e9 s.", text));
  };
  return command.add_option_function<std::string>(name, set, help)->type_name("DURATION");
}

void add_selection(CLI::App& command, Selection& selection) {
  add_duration(command, "--from", selection.from_s, "Start this long into the experiment, such as 90min, 12h or 2d");
  add_duration(command, "--to", selection.to_s, "End this long into it");
  add_duration(command, "--every", selection.every_s, "Take one image set from each such span");
  CLI::Option* regions = command.add_option(
      "--regions", selection.regions,
      "Measure the stored images anew: in the `regions` of this JSON file, or with `latest` in those that "
      "were last drawn");
  command.add_option("--config", selection.regions, "As --regions; refused if its `sensor` or `imaging` differs")
      ->each([&selection](const std::string&) { selection.is_config = true; })
      ->excludes(regions);
}

void add_well_option(CLI::App& command, std::vector<std::string>& wells) {
  command.add_option("--well", wells, "Only this well of a plate; repeat it for more")->allow_extra_args(false);
}

void add_export(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  CLI::App& command = *app.add_subcommand("export", "Write an experiment's trends, spheroids, images or report");
  command.add_option("RECORDING", options->input, "A recording, or the directory of an experiment or a plate")
      ->required();
  add_output_option(command, "--trends", options->trends, kCsvOutput, "A CSV file of the trends, with the marks");
  add_output_option(command, "--spheroids", options->spheroids, kCsvOutput,
                    "A CSV file of each spheroid's position, diameter and volume");
  add_output_option(command, "--events", options->events, kCsvOutput, "A CSV file of the marks and events");
  add_output_option(command, "--report", options->report, kHtmlOutput, "An HTML file");
  add_output_option(command, "--tiff", options->tiff, kTiffOutput, "A float stack for Fiji");
  add_output_directory_option(command, "--png", options->png, "A new folder for a picture of each image set");
  command.add_option("--scale", options->scale, "The relative change that gets the strongest colour")
      ->check(between(1e-6, 1e3));
  add_well_option(command, options->wells);
  command.add_option("--mark", options->mark, "The mark of dosing: a plate's report then has the dose response")
      ->needs("--report");
  add_selection(command, options->selection);
  command.callback([options] { export_all(*options); });
}

void add_overlay(CLI::App& app) {
  const auto options = std::make_shared<OverlayOptions>();
  CLI::App& command = *app.add_subcommand("overlay", "Compare experiments, aligned and normalised at a mark");
  command.add_option("EXPERIMENTS", options->inputs, "Their folders")->required();
  command.add_option("--mark", options->marks, "Its text, or part of it; once, or once for each experiment")
      ->required()
      ->allow_extra_args(false);
  add_output_option(command, "--svg", options->svg, kSvgOutput, "The plot to write");
  add_output_option(command, "--csv", options->csv, kCsvOutput, "The table to write");
  command.add_option("--region", options->regions, "Once, or once for each; by default the only one, or the well")
      ->allow_extra_args(false);
  command.add_option("--label", options->labels, "Once for each, instead of its name")->allow_extra_args(false);
  command.add_option("--frequency", options->frequency_hz, "In Hz; by default the lowest")->check(between(1e-3, 1e9));
  std::vector<std::string> names(kQuantities.size());
  std::ranges::transform(kQuantities, names.begin(), [](const Quantity& each) { return std::string(each.name); });
  command.add_option("--quantity", options->quantity)
      ->transform(CLI::IsMember(names, CLI::ignore_case))
      ->capture_default_str();
  add_duration(command, "--window", options->window_s, "Normalise by the mean over this long before the mark");
  command.add_flag("--absolute", options->absolute, "Do not normalise");
  add_well_option(command, options->wells);
  add_selection(command, options->selection);
  command.callback([options] {
    require_outputs({options->svg, options->csv}, "--svg or --csv");
    overlay(*options);
  });
}

}  // namespace

void add_export_commands(CLI::App& app) {
  add_export(app);
  add_overlay(app);
}

}  // namespace eit
