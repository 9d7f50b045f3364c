#include "tools/dose_response/figure.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cmath>
#include <format>

#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "tools/export/curve.h"
#include "tools/plot/line_plot.h"

namespace eit {
namespace {

LinePlot plot_growth(const TreatmentResponse& treatment) {
  const TimeUnit unit = time_unit(treatment.groups.front().times_s.back());
  LinePlot plot{.title = treatment.treatment + ": growth",
                .x_label = std::format("{} since dosing", unit.name),
                .y_label = "Living volume relative to dosing, mean and 95% CI",
                .marks = {{0, "dosing"}}};
  for (const DoseGroup& group : treatment.groups) {
    LinePlot::Series& series = plot.series.emplace_back(
        std::format("{} (n = {})", group.dose == 0 ? "control" : format_dose(group.dose, treatment.dose_unit),
                    group.well_indices.size()));
    for (std::size_t index = 0; index < group.times_s.size(); ++index) {
      series.x.push_back(group.times_s[index] / unit.seconds);
      series.y.push_back(group.ratios[index].mean);
      series.margin.push_back(group.ratios[index].margin);
    }
  }
  return plot;
}

LinePlot plot_response(const TreatmentResponse& treatment) {
  constexpr int kCurveStepCount = 200;
  LinePlot plot{.title = treatment.treatment + ": dose response",
                .x_label = treatment.dose_unit.empty() ? "Dose" : std::format("Dose ({})", treatment.dose_unit),
                .y_label = "Response relative to controls",
                .is_x_logarithmic = true};
  LinePlot::Series& series = plot.series.emplace_back(treatment.ic50 ? "wells and logistic fit" : "wells");
  for (const auto& [dose, response] : treatment.points) series.scatter.emplace_back(std::log10(dose), response);
  if (!treatment.ic50) return plot;

  const auto& [curve, low, high] = *treatment.ic50;
  for (int step = 0; step <= kCurveStepCount; ++step) {
    series.x.push_back(std::lerp(series.scatter.front().x, series.scatter.back().x, 1.0 * step / kCurveStepCount));
    series.y.push_back(curve.evaluate(std::pow(10, series.x.back())));
  }
  plot.marks.emplace_back(std::log10(curve.midpoint), "IC50 " + format_dose(curve.midpoint, treatment.dose_unit));
  plot.shaded.emplace_back(std::log10(low), std::log10(high));
  plot.shaded_label = "95% CI of IC50";
  return plot;
}

}  // namespace

std::string draw_dose_response_figure(const PlateResponse& plate, const std::string& description) {
  std::vector<LinePlot> plots;
  for (const TreatmentResponse& treatment : plate.treatments) {
    if (!treatment.groups.empty()) plots.push_back(plot_growth(treatment));
    if (!treatment.points.empty()) plots.push_back(plot_response(treatment));
  }
  if (plots.empty()) plots.push_back({.title = "No well is usable"});
  plots.front().description = description;
  return stack_plots(plots);
}

std::string rasterize_svg(const std::string& svg) {
  const Descriptor input(memfd_create("svg", MFD_CLOEXEC));
  const Descriptor output(memfd_create("png", MFD_CLOEXEC));
  if (!input || !output || !write_all(input.get(), svg) || lseek(input.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot buffer the figure");
  }
  std::string program = "rsvg-convert";
  std::string zoom = "--zoom=3";
  const std::array<char*, 3> arguments{program.data(), zoom.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  pid_t process = 0;
  const int error = posix_spawnp(&process, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw InputError(std::format("--png cannot run {}: {}. Install the package librsvg2-bin, or use --svg.", program,
                                 os_error(error)));
  }
  if (int status = 0; waitpid(process, &status, 0) != process || status != 0) {
    throw InputError(std::format("{} could not convert the figure to PNG. Use --svg.", program));
  }
  return read_bytes(std::format("/proc/self/fd/{}", output.get()), lseek(output.get(), 0, SEEK_END));
}

}  // namespace eit
