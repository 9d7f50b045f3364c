#include "config/imaging_section.h"

#include <algorithm>
#include <format>
#include <limits>

#include "config/source_section.h"
#include "protocol/types/driver_descriptor.h"

namespace eit {
namespace {

/// Checks `reference_hz` against the mode, and against the source if there is one.
double read_reference_hz(const Section& section, Mode mode, const std::optional<Source>& source) {
  if (mode == Mode::kTimeDifference) {
    if (!section.has("reference_hz")) return 0;
    section.fail("reference_hz", R"(has no effect in time difference. Remove it, or set mode "frequency-difference".)");
  }
  const double hz = section.number("reference_hz", {1, kFrequencyHz.high});
  if (source && find_driver(source->driver).controls_instrument &&
      (source->frequencies_hz.size() < 2 || !std::ranges::contains(source->frequencies_hz, hz))) {
    section.fail("reference_hz",
                 std::format("is {:.10g}, but source.frequencies_hz must list it and at least one other.", hz));
  }
  return hz;
}

NetworkOptions read_network(const Section& section) {
  section.allow({"width", "learning_rate", "branch_attention", "one_branch", "batch_norm", "squared_loss"});
  NetworkOptions network;
  network.width = section.integer("width", kNetworkWidth, network.width);
  if (section.has("learning_rate")) network.learning_rate = section.number("learning_rate", kLearningRate);
  network.branch_attention = section.boolean("branch_attention", network.branch_attention);
  network.one_branch = section.boolean("one_branch", network.one_branch);
  network.batch_norm = section.boolean("batch_norm", network.batch_norm);
  network.squared_loss = section.boolean("squared_loss", network.squared_loss);
  return network;
}

}  // namespace

Imaging read_imaging(const Section& section, const std::optional<Source>& source) {
  section.allow({"mode", "part", "baseline_frames", "reference_hz", "method", "device", "grid", "seed",
                 "cold_iterations", "warm_iterations", "network", "model_file", "monolayer"});
  Imaging imaging;
  const std::string mode = section.choice("mode", {"time-difference", "frequency-difference"}, "time-difference");
  imaging.mode = mode == "time-difference" ? Mode::kTimeDifference : Mode::kFrequencyDifference;
  if (section.choice("part", {"real", "imaginary"}, "real") == "imaginary") imaging.part = Part::kImaginary;
  imaging.reference_hz = read_reference_hz(section, imaging.mode, source);
  imaging.baseline_frames = section.integer("baseline_frames", {1, 100'000}, imaging.baseline_frames);
  imaging.method = section.choice("method", {kMethodNames.begin(), kMethodNames.end()}, imaging.method);
  const std::string device = section.choice("device", {"auto", "cpu", "cuda"}, "auto");
  if (device != "auto") imaging.device = device == "cpu" ? Device::kCpu : Device::kCuda;
  imaging.grid = section.integer_among("grid", {32, 64, 128}, imaging.grid);
  imaging.seed = section.integer("seed", {0, std::numeric_limits<int>::max()}, imaging.seed);
  if (section.has("cold_iterations")) imaging.cold_iterations = section.integer("cold_iterations", {1, kMaxIterations});
  if (section.has("warm_iterations")) imaging.warm_iterations = section.integer("warm_iterations", {0, kMaxIterations});
  if (section.has("network")) imaging.network = read_network(section.section("network"));
  if (section.has("model_file")) imaging.model_file = section.path("model_file");
  imaging.monolayer = section.boolean("monolayer", imaging.monolayer);
  return imaging;
}

}  // namespace eit
