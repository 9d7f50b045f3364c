#pragma once

#include "recon/nn/torch_module.h"

/// Matrix products on all of LibTorch's threads.
namespace eit::redn {

/// a * b
inline RowMatrix product(const RowMatrix& a, const RowMatrix& b) { return load_torch_module().multiply(a, b, false); }

/// a * b^T
inline RowMatrix product_transposed(const RowMatrix& a, const RowMatrix& b) {
  return load_torch_module().multiply(a, b, true);
}

}  // namespace eit::redn
