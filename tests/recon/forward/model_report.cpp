// Prints the speed of the forward models, and their accuracy as docs/accuracy.md gives it.

#include <chrono>
#include <iostream>

#include "recon/forward/pixel_model.h"
#include "tests/recon/forward/analytic.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;

namespace {

void print_error(std::string_view check, const Eigen::VectorXd& values, const Eigen::VectorXd& expected) {
  std::cout << std::format("| {} | {:.2f}% |\n", check, 100 * distance(values, expected));
}

void print_accuracy() {
  const MeasurementTable table = four_terminal_table({});
  const auto response = [](const ForwardOperator& model, std::span<const float> pixels) {
    return change(model.solve(pixels), model.uniform());
  };
  std::cout << "| Check | Difference |\n|---|---|\n";

  const Sensor points{.electrode_width_mm = 0.1};
  const ForwardOperator point_disc(points, table, {});
  print_error("Disc, empty, against the solution for point electrodes", point_disc.uniform(),
              analytic_disc(points, table));
  const auto concentric = pixels_of({}, [](double x, double y) { return std::hypot(x, y) < 0.5 ? 0.5 : 1; });
  print_error("Disc, a concentric object, against the series solution", response(point_disc, concentric),
              change(analytic_disc(points, table, 0.5, 0.5), analytic_disc(points, table)));
  Sensor dots = kWell;
  dots.electrode_width_mm = dots.electrode_length_mm = 0.15;
  print_error("Well, empty, against the Bessel series for point electrodes", ForwardOperator(dots, table, {}).uniform(),
              analytic_well(dots, table));

  const auto object = pixels_of({}, [](double x, double y) { return std::hypot(x - 0.3, y) < 0.3 ? 0.2 : 1; });
  const Eigen::VectorXf polarised = Eigen::VectorXf::NullaryExpr(
      std::ssize(object), [&](Eigen::Index i) -> float { return polarisation(object[i]); });
  const auto print_refined = [&](const std::string& name, const Sensor& sensor, const Resolution& finer) {
    const ForwardOperator model(sensor, table, {});
    const PixelModel refined(sensor, finer, table, {});
    const Eigen::VectorXd uniform = refined.uniform(0.1);
    print_error(name + ", empty, against a finer mesh", model.uniform(), uniform);
    print_error(name + ", an object, against a finer mesh", response(model, object),
                change(refined.solve(polarised, 0.1), uniform));
  };
  print_refined("Disc", {}, {0.01, 0.02, 0.15});
  print_refined("Well", kWell, {0.025, 0.1, 0.3, 0.03});

  const ForwardOperator disc({}, table, {});
  const ForwardOperator wall(kDiscLikeWell, table, {});
  print_error("Well with full-height wall electrodes, empty, against the disc",
              wall.uniform() * kDiscLikeWell.radii(kDiscLikeWell.height_mm), disc.uniform());
  print_error("The same, an object", response(wall, object), response(disc, object));
}

template <class Action>
double milliseconds(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

void print_speed() {
  constexpr int kSolves = 50;
  std::cout << "\n| Model | Electrodes | First build | Later builds | One solve |\n|---|---|---|---|---|\n";
  for (Sensor sensor : {Sensor{}, kWell}) {
    for (; sensor.electrodes <= 64; sensor.electrodes *= 2, sensor.electrode_width_mm /= 2) {
      const ScratchDirectory scratch;
      const DirectoryCache cache(scratch.path);
      const Bench bench(sensor);
      const Eigen::VectorXd sample = bench.measure({});
      std::unique_ptr<ForwardOperator> model;
      const auto build = [&] {
        model = std::make_unique<ForwardOperator>(sensor, bench.four_terminal.table(), Grid{}, as_span(sample), &cache);
      };
      const double first = milliseconds(build);
      const double later = milliseconds(build);
      const auto pixels = pixels_of({}, [](double x, double) { return 1 + x / 2; });
      const double solves = milliseconds([&] {
        for (int i = 0; i < kSolves; ++i) (void)model->solve(pixels);
      });
      std::cout << std::format("| {} | {} | {:.0f} ms | {:.0f} ms | {:.1f} ms |\n",
                               sensor.floor_electrodes() ? "Well" : "Disc", sensor.electrodes, first, later,
                               solves / kSolves);
    }
  }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): a failure may end a report as it likes
  print_accuracy();
  print_speed();
}
