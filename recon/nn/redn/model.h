#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/util/checksum.h"
#include "recon/math/row_matrix.h"

/// MAP-REDN: a residual encoder-decoder with an attention prior, trained on simulations and then run in one pass.
namespace eit::redn {

enum class Architecture : std::int32_t {
  kMapRedn,
  kUNet,   ///< Without the attention prior and the blocks' shortcuts.
  kPlain,  ///< Without the encoder's links to the decoder as well.
};

inline constexpr std::array<std::string_view, 3> kArchitectureNames{"map-redn", "u-net", "plain"};

inline std::string_view name_of(Architecture architecture) {
  return kArchitectureNames.at(static_cast<int>(architecture));
}

inline constexpr int kMaxChannels = 128;
inline constexpr int kMaxSide = 128;

/// A network from `inputs` volumes to one. A depth of 1 makes it a 2D network.
struct Design {
  std::int32_t depth = 1;
  std::int32_t rows = 0;
  std::int32_t columns = 0;
  std::int32_t inputs = 0;
  std::int32_t channels = 0;  ///< At the finest level.
  Architecture architecture = Architecture::kMapRedn;
  std::int32_t non_negative = 0;  ///< 1 if the output is cut off at zero.

  [[nodiscard]] int voxels() const { return depth * rows * columns; }

  bool operator==(const Design&) const = default;
};

/// A network at some step of its training. Until the last step it is also the checkpoint.
struct Model {
  /// Lines of "name: value". The subject must match wherever the model is used, and the recipe when training resumes.
  std::string subject;
  std::string recipe;
  Design design;
  std::int32_t seed = 1;
  std::int32_t steps = 0;
  std::int32_t steps_done = 0;
  RowMatrix weights;              ///< One row; empty before training starts.
  RowMatrix moments;              ///< The optimiser's; empty before and after training.
  std::vector<RowMatrix> tables;  ///< Whatever its maker needs to prepare the inputs.

  [[nodiscard]] bool finished() const { return steps_done == steps; }
};

std::string file_contents(const Model& model);

/// By its first bytes. Throws InputError if they cannot be read.
bool is_model(const std::filesystem::path& file);

/// Throws InputError unless the file is a whole model of this subject. It holds only numbers and text.
Model load(const std::filesystem::path& file, const std::string& subject);

/// The same, and it must be finished.
Model load_finished(const std::filesystem::path& file, const std::string& subject);

/// The first line that differs, in words such as "electrodes: 16, not 32"; empty if none does.
std::string first_difference(const std::string& lines, const std::string& wanted);

/// Of a contiguous array of plain values, as a word for a subject.
template <typename Values>
std::string fingerprint(const Values& values) {
  return std::to_string(checksum(bytes_of(values)));
}

}  // namespace eit::redn
