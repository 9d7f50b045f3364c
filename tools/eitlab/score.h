#pragma once

#include <filesystem>

namespace eit {

struct ScoreOptions {
  std::filesystem::path images;
  std::filesystem::path truth;
  bool json = false;
};

/// Prints the five scores of each frame, and their means over the frames that have images. Throws InputError.
void print_scores(const ScoreOptions& options);

}  // namespace eit
