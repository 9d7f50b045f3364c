#pragma once

#include <cmath>
#include <random>

namespace eit {

/// Random numbers that depend only on what they are for, so that any example can be made again on any thread.
class RandomGenerator {
 public:
  /// No two uses share a stream, whatever their seeds.
  enum class Use { kWeights, kTraining, kTuning, kTest, kWell, kDriftStatistics, kSketch, kTissuePrior };

  RandomGenerator(Use use, int seed, int step = 0, int index = 0) {
    std::seed_seq sequence{static_cast<int>(use), seed, step, index};
    engine_.seed(sequence);
  }

  double draw_uniform(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  /// Even in the logarithm.
  double draw_log_uniform(double low, double high) { return low * std::pow(high / low, draw_uniform(0, 1)); }
  /// From 0 to count - 1.
  int draw_index(int count) { return std::uniform_int_distribution(0, count - 1)(engine_); }
  bool draw_bernoulli(double probability) { return draw_uniform(0, 1) < probability; }
  float draw_normal() { return normal_(engine_); }

 private:
  std::mt19937 engine_;
  std::normal_distribution<float> normal_;
};

}  // namespace eit
