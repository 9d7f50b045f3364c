#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "recon/nn/redn/learner.h"

namespace eit {

/// What `eitlab train` and `eitlab fmt train` share.
struct TrainingOptions {
  std::filesystem::path output;
  int steps = 0;
  int channels = 0;
  double rate = 0;
  int seed = 1;
  std::optional<redn::Architecture> architecture;
  std::optional<Device> device;
  std::optional<double> seconds;  ///< Stop after about this long, to go on later.
};

/// Gets the model as it stands, and gives it its tables if it is new.
using Prepare = std::function<redn::Examples(redn::Model&)>;

/// Trains a new model with the subject, recipe and sides of `wanted`, or goes on with the one at the output. It is
/// saved every few seconds, and on SIGINT, SIGTERM and SIGHUP, which then take their course. Throws InputError, and
/// leaves it alone, if the output is any other file.
void train(redn::Model wanted, const TrainingOptions& options, Device device, const Prepare& prepare);

}  // namespace eit
