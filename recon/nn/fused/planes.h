#pragma once

#include "recon/nn/fused/program.h"

/// Two products with a basis, by the CPU kernels: Eigen's own are held to the instructions that every processor has.
/// `basis` is [input, pixel], `planes` [output, pixel] and `modes` [output, input], in the terms of a 1 x 1 filter.
namespace eit::fused {

void project(const Filter& filter, const float* basis, const float* planes, float* modes);
void combine(const Filter& filter, const float* basis, const float* modes, float* planes);

}  // namespace eit::fused
