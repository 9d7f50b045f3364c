#pragma once

#include <span>

#include "recon/nn/fused/backend.h"
#include "recon/nn/graph.h"

namespace eit::fused {

struct LaidOut {
  Program program;
  /// Activations, gradients and Adam's moments: everything but the inputs, the objective's data and the tables.
  std::span<float> scratch;
};

/// Allocates every value of `graph`, and of an objective with `modes` rows, in `backend`'s memory.
LaidOut lay_out(const Graph& graph, int modes, Backend& backend);

}  // namespace eit::fused
