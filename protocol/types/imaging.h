#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace eit {

enum class Mode { kTimeDifference, kFrequencyDifference };
enum class Part { kReal, kImaginary };
enum class Device { kAuto, kCpu, kCuda };

inline constexpr std::array<std::string_view, 6> kMethodNames{"live",     "paper",    "linear",
                                                              "admm-mmv", "deep-eit", "direct"};

/// The `imaging.network` settings: the width of `paper` and `deep-eit`, and the ablations of `paper`.
struct NetworkOptions {
  int width = 32;
  bool branch_attention = true;
  bool one_branch = false;
  bool batch_norm = false;
  bool squared_loss = false;
  std::optional<double> learning_rate;  ///< Unset means the method's own.
};

/// The `imaging` settings.
struct Imaging {
  Mode mode = Mode::kTimeDifference;
  Part part = Part::kReal;  ///< Of the relative change in admittivity.
  int baseline_frames = 20;
  double reference_hz = 0;      ///< For frequency difference.
  std::string method = "live";  ///< One of kMethodNames.
  Device device = Device::kAuto;
  int grid = 64;  ///< Pixels across: 32, 64 or 128.
  int seed = 1;
  std::optional<int> cold_iterations;  ///< On the first frame set of an offline run; unset means the method's own.
  std::optional<int> warm_iterations;  ///< On each later one.
  bool monolayer = false;              ///< Draws ImageSet::uniform_level in the images, as a cell layer.
  NetworkOptions network;
  std::string model_file;  ///< The trained weights of `direct`. With them, `live` starts from its image.
};

}  // namespace eit
