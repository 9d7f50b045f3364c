#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/learn/fmt_setup.h"
#include "tools/learn/training.h"

namespace eit {

/// Of all the commands of `eitlab fmt`; each reads its own.
struct FmtOptions {
  FmtSetupOptions setup;
  fluorescence::PhantomOptions phantoms;
  int count = 100;
  int seed = 1;
  bool with_weights = false;
  TrainingOptions training{.steps = 14000, .channels = 16, .rate = 0.007};

  std::filesystem::path input;
  std::string variable;
  std::filesystem::path truth;
  std::string truth_variable;
  std::vector<std::filesystem::path> models;
  std::string method;  ///< "l2" or "l1", in place of a model.
  std::optional<float> penalty;
  std::optional<Device> device;

  std::filesystem::path output;
  std::filesystem::path png;
  bool json = false;
};

/// Each throws InputError.
void fmt_simulate(const FmtOptions& options);
void fmt_train(const FmtOptions& options);
void fmt_reconstruct(const FmtOptions& options);
void fmt_evaluate(const FmtOptions& options);

}  // namespace eit
