#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/export/excerpt.h"

namespace eit {

struct OverlayOptions {
  std::vector<std::filesystem::path> inputs;
  std::vector<std::string> wells;  ///< Of each plate; all if empty.
  // These three have one entry for all inputs, or one for each. A label is for one well.
  std::vector<std::string> marks;
  std::vector<std::string> regions;
  std::vector<std::string> labels;
  std::optional<double> frequency_hz;
  std::string quantity = "value";
  double window_s = -1;  ///< Before the mark; its mean becomes 1. If negative, one that suits the experiment.
  bool absolute = false;
  Selection selection;
  std::optional<std::filesystem::path> svg;
  std::optional<std::filesystem::path> csv;
};

/// Lays one trend of each experiment, or of each well of a plate, over the others, aligned and normalised at a mark.
/// Throws InputError.
void overlay(const OverlayOptions& options);

}  // namespace eit
