#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "config/settings.h"
#include "drivers/files/input.h"
#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;

TEST_CASE("the model matches empty sensors from an independent solver") {
  const char* folder = std::getenv("EIT_DATA");
  if (folder == nullptr || !std::filesystem::exists(folder)) SKIP("EIT_DATA names no folder");
  const std::filesystem::path data = folder;
  const auto [settings, frames, tolerance] = GENERATE(table<std::string, std::string, double>({
      {"simulated/time.json", "simulated/empty", 0.002},
      {"simulated/well.json", "simulated/well-empty", 0.015},
  }));
  const Sensor sensor = load_settings(data / settings).sensor;
  const auto input = open_input(data / frames);
  const FourTerminal four_terminal(sensor, input->layout().table);
  const Eigen::VectorXd sample = four_terminal.values(input->read(0)).col(0).real();
  const Eigen::VectorXd predicted = ForwardOperator(sensor, four_terminal.table(), {32}, as_span(sample)).uniform();
  CHECK(distance(predicted * predicted.dot(sample) / predicted.squaredNorm(), sample) < tolerance);
}
