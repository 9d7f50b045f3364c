#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "drivers/files/input.h"
#include "protocol/types/imaging.h"
#include "tools/eitlab/frame_range.h"

namespace eit {

class Pipeline;
struct Settings;

struct ReconstructOptions {
  std::filesystem::path input;
  std::filesystem::path config;
  std::filesystem::path output;
  std::optional<std::filesystem::path> reference;
  std::string well;  ///< Of a plate; see select_input_well().
  std::optional<std::filesystem::path> png;
  std::optional<std::size_t> png_frame;  ///< From 1; unset means the strongest.
  FrameRange frames;
  std::optional<std::size_t> lead_in;  ///< Unset means the method's own.

  // These three override the settings.
  std::optional<std::string> method;
  std::optional<Device> device;
  std::optional<int> seed;

  InputOptions table;
  std::string reference_variable;
};

/// `options.config`, with the options that override it. Throws InputError.
Settings read_settings(const ReconstructOptions& options);

/// Prints nothing if the model is cached, or the sensor needs none.
void build_model_with_progress(Pipeline& pipeline);

/// To standard error.
void print_warnings(const Input& input);

/// Gives the pipeline the mean of `options.reference`, or else of the input's first frame sets, as its baseline.
/// Prints the inputs' warnings, and returns which it took, in words. Throws InputError.
std::string take_mean_baseline(Pipeline& pipeline, const ReconstructOptions& options, const Settings& settings);

/// Images the frame sets of the input, writes the outputs and prints a summary. Throws InputError.
void reconstruct(const ReconstructOptions& options);

}  // namespace eit
