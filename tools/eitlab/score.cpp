#include "tools/eitlab/score.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>

#include "protocol/util/error.h"
#include "recon/analysis/scores.h"
#include "tools/eitlab/image_file.h"

namespace eit {
namespace {

using FrameScores = std::vector<std::optional<Scores>>;

std::string describe(const ImageReader& file) {
  const auto [frames, frequencies, rows, columns] = file.shape();
  return std::format("{} x {} x {} x {}", frames, frequencies, rows, columns);
}

/// Zeroes what lies outside the mask, where other programs write NaN. False if anything inside is not finite.
bool keep_inside(std::vector<float>& pixels, const std::vector<std::uint8_t>& mask) {
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    if (mask[i % mask.size()] == 0) pixels[i] = 0;
  }
  return std::ranges::all_of(pixels, [](float pixel) { return std::isfinite(pixel); });
}

FrameScores score_frames(const ScoreOptions& options) {
  const ImageReader images(options.images);
  const ImageReader truth(options.truth);
  if (images.shape() != truth.shape()) {
    throw InputError(
        std::format("the shapes differ: {} is {}, but {} is {} (frames x frequencies x rows x columns). "
                    "Give the truth of the same input, mode and grid.",
                    options.images.string(), describe(images), options.truth.string(), describe(truth)));
  }
  const std::vector<std::uint8_t>& mask = truth.mask().empty() ? images.mask() : truth.mask();
  if (std::ranges::none_of(mask, std::identity{})) {
    throw InputError(std::format("{} needs a /mask that marks the pixels to score.", options.truth.string()));
  }

  FrameScores scores;
  for (std::size_t frame = 0; frame < images.shape()[0]; ++frame) {
    std::vector<float> image_set = images.read(frame);
    std::vector<float> true_set = truth.read(frame);
    if (!keep_inside(true_set, mask)) {
      throw InputError(std::format("{} has NaN inside the mask in frame {}. The truth must be whole.",
                                   options.truth.string(), frame + 1));
    }
    scores.push_back(keep_inside(image_set, mask) ? std::optional(score(image_set, true_set, mask, images.shape()[3]))
                                                  : std::nullopt);
  }
  return scores;
}

std::string json_members(const Scores& scores) {
  std::string text;
  for (const ScoreKind& kind : kScoreKinds) {
    const double value = scores.*kind.value;
    text += std::format("{}\"{}\": {}", text.empty() ? "" : ", ", kind.key,
                        std::isnan(value) ? "null" : std::format("{}", value));
  }
  return text;
}

std::string columns(const Scores& scores) {
  std::string text;
  for (const ScoreKind& kind : kScoreKinds) {
    const double value = scores.*kind.value;
    if (!std::isnan(value)) text += std::format("{}{} {:.4f}", text.empty() ? "" : "  ", kind.name, value);
  }
  return text;
}

void print_json(const FrameScores& scores, const Scores& mean, std::size_t skipped) {
  std::cout << std::format(R"({{{}, "skipped": {}, "frames": [)", json_members(mean), skipped);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    std::cout << (i > 0 ? ", " : "") << (scores[i] ? "{" + json_members(*scores[i]) + "}" : "null");
  }
  std::cout << "]}\n";
}

void print_table(const FrameScores& scores, const Scores& mean, std::size_t skipped) {
  for (std::size_t i = 0; i < scores.size(); ++i) {
    std::println(std::cout, "frame {:<6} {}", i + 1, scores[i] ? columns(*scores[i]) : "no image");
  }
  std::println(std::cout, "{:<12} {}{}", "mean", columns(mean),
               skipped > 0 ? std::format("  (without the {} that had no image)", skipped) : "");
}

}  // namespace

void print_scores(const ScoreOptions& options) {
  const FrameScores scores = score_frames(options);
  const std::size_t skipped = std::ranges::count_if(scores, [](const auto& each) { return !each; });
  if (skipped == scores.size()) {
    throw InputError(std::format("{} has NaN in every frame, so nothing can be scored.", options.images.string()));
  }
  const auto scored = static_cast<double>(scores.size() - skipped);
  Scores mean;
  for (const auto& each : scores) {
    if (!each) continue;
    for (const ScoreKind& kind : kScoreKinds) mean.*kind.value += (*each).*kind.value / scored;
  }
  (options.json ? print_json : print_table)(scores, mean, skipped);
}

}  // namespace eit
