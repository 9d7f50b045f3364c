#include "tools/dose_response/command.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "tools/dose_response/figure.h"
#include "tools/dose_response/outputs.h"
#include "tools/eitlab/output_options.h"
#include "tools/eitlab/picture.h"
#include "tools/eitlab/staged_file.h"
#include "tools/export/output_paths.h"
#include "tools/number_range.h"

namespace eit {
namespace {

struct DoseResponseOptions {
  PlateSources sources;
  bool json = false;
  OutputPath report;
  OutputPath svg;
  OutputPath png;
  OutputPath csv;
};

void run_dose_response(const DoseResponseOptions& options) {
  require_distinct_outputs({options.report, options.svg, options.png, options.csv});
  const PlateReport report = analyze_plate(options.sources);

  std::vector<std::filesystem::path> protected_paths = options.sources.inputs;
  if (options.sources.plate_map) protected_paths.push_back(*options.sources.plate_map);
  const auto write_output = [&](const OutputPath& path, std::string_view allowed_extension, const auto& make_bytes) {
    if (!path) return;
    StagedFile file(*path, protected_paths, allowed_extension);
    file.write(make_bytes());
    file.commit();
  };
  const std::string provenance = merge_provenance(report.sources).format_text();
  const std::string figure = draw_plate_figure(report);
  write_output(options.csv, ".csv", [&] { return format_well_csv(report); });
  write_output(options.svg, "", [&]() -> const std::string& { return figure; });
  write_output(options.report, "", [&] { return format_plate_html(report, figure); });
  write_output(options.png, "", [&] { return add_png_description(rasterize_svg(figure), provenance); });
  std::cout << (options.json ? format_plate_json(report) : format_plate_text(report));
}

}  // namespace

void add_dose_response_command(CLI::App& app) {
  const auto options = std::make_shared<DoseResponseOptions>();
  PlateSources& sources = options->sources;
  CLI::App& command = *app.add_subcommand("dose-response", "Compare dosed wells with controls: IC50, GR50 and Z'");
  command.add_option("INPUTS", sources.inputs, "Directories of plates or of single wells, or CSV files of volumes")
      ->required();
  CLI::App& dosing = *command.add_option_group("The time of dosing");
  dosing.add_option("--mark", sources.mark, "The text of its mark, or part of it");
  dosing.add_option("--dosed-at-s", sources.dosed_at_s, "Its elapsed time in seconds")->check(between(0.0, 1e9));
  dosing.require_option(1);
  command.add_option("--plate-map", sources.plate_map, "A CSV file with the columns well, treatment and dose");
  command.add_flag("--json", options->json, "Print one JSON object");
  add_output_option(command, "--report", options->report, kHtmlOutput,
                    "An HTML file with the results, the figure and a methods paragraph");
  add_output_option(command, "--svg", options->svg, kSvgOutput, "The figure");
  add_output_option(command, "--png", options->png, kPngOutput, "The figure, 3120 pixels wide; needs rsvg-convert");
  add_output_option(command, "--csv", options->csv, kCsvOutput, "A table with a row for each well");
  command.callback([options] { run_dose_response(*options); });
}

}  // namespace eit
