#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include "recon/math/row_matrix.h"

namespace eit::redn {

/// Shares the matrix's memory.
inline at::Tensor view_of(const RowMatrix& matrix) {
  return at::from_blob(const_cast<float*>(matrix.data()), {matrix.rows(), matrix.cols()});
}

}  // namespace eit::redn
