#pragma once

#include <filesystem>
#include <optional>

#include "drivers/files/input.h"
#include "tools/learn/training.h"

namespace eit {

struct DirectOptions {
  std::filesystem::path config;
  std::optional<std::filesystem::path> input;  ///< Only its drive pattern is used.
  InputOptions table;
  TrainingOptions training{.steps = 1500, .channels = 16, .rate = 0.025};
};

/// Trains the network of the method `direct`. Throws InputError.
void train_direct(const DirectOptions& options);

}  // namespace eit
