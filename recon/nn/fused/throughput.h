#pragma once

#include "protocol/types/imaging.h"
#include "recon/nn/mba_net.h"

namespace eit::fused {

/// Iterations a second over `well_count` wells, with the transfers of one frame set around each. The wells run as the
/// daemon runs them: on the CPU a thread for each core, and on the accelerator one for each well. Takes the fastest of
/// a few rounds, and throws if the device fails.
double measure_throughput(const MbaNet& net, int well_count, Device device);

}  // namespace eit::fused
