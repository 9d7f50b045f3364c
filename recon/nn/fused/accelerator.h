#pragma once

#include <functional>
#include <memory>

#include "recon/nn/fused/batch.h"
#include "recon/nn/graph.h"

/// What Device::kCuda means to the fused executor. Any thread may call.
namespace eit::fused {

using BatchFactory = std::function<std::unique_ptr<Batch>()>;

/// True if this build has CUDA and a GPU answers, or if a test has substituted for that.
bool has_accelerator();

/// The batch that all fitters of this graph and `mode_count` share. Null without an accelerator.
std::shared_ptr<Batch> get_shared_batch(const Graph& graph, int mode_count);

/// For tests: later fitters use `factory`, which may be empty. Returns the previous one.
BatchFactory exchange_batch_factory(BatchFactory factory);

}  // namespace eit::fused
