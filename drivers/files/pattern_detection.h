#pragma once

// Infers the measurement pattern of a table of bare numbers, from its likeness to the voltages of a uniform disc and
// from the reciprocity of its changes.

#include <string>
#include <utility>

#include "drivers/files/frame_vectors.h"
#include "drivers/files/vector_pattern.h"

namespace eit {

struct DetectedPattern {
  FrameVectors vectors;
  VectorPattern pattern;
  bool is_relative = false;
};

/// Where neither the table nor the options determine it, the InputError names the option that would.
DetectedPattern detect_pattern(Matrix table, const std::string& name, const InputOptions& options);

/// The same for frames and their reference, in that order. The reference has no object to distort it, and the ratio of
/// the two is free of fixed gains. If that ratio breaks reciprocity in every known order, that is an InputError.
std::pair<DetectedPattern, DetectedPattern> detect_pattern_pair(Matrix table, const std::string& name, Matrix reference,
                                                                const std::string& reference_name,
                                                                const InputOptions& options);

}  // namespace eit
