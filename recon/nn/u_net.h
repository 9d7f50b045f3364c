#pragma once

#include "recon/nn/graph.h"

namespace eit {

/// A plain U-Net for each frequency, sharing nothing: three halvings, from `width` to eight times as many channels,
/// two convolutions with batch norm at each level, and a sigmoid. Its one input is noise.
Graph u_nets(int frequencies, int image_size, int width);

}  // namespace eit
