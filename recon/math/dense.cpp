#include <algorithm>
#include <cmath>
#include <cstddef>

#include "recon/math/dense.h"
#include "recon/math/parallel.h"

// Highway compiles this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "recon/math/dense.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef EIT_DENSE_PRODUCT
#define EIT_DENSE_PRODUCT
namespace eit {
namespace {

/// The operands of `result += scale * left * right`, where `result` is `rows` by `columns`. A stride is the distance
/// between adjacent columns.
struct DenseProduct {
  Eigen::Index rows;
  Eigen::Index columns;
  Eigen::Index depth;
  const double* left;
  Eigen::Index left_stride;
  const double* right;
  Eigen::Index right_stride;
  double* result;
  Eigen::Index result_stride;
  double scale = 1;
  Eigen::Index right_row_stride = 1;
  bool is_lower = false;  ///< Tiles above the diagonal of `result` are skipped.
};

}  // namespace
}  // namespace eit
#endif

HWY_BEFORE_NAMESPACE();
namespace eit::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Eigen::Index;

constexpr hn::CappedTag<double, 8> kTag;
constexpr Index kLanes = hn::MaxLanes(kTag);
using Lanes = hn::Vec<decltype(kTag)>;

#define EIT_UNROLL _Pragma("GCC unroll 4")

template <bool kIsPartial>
HWY_INLINE Lanes load(const double* from, Index count) {
  return kIsPartial ? hn::LoadN(kTag, from, count) : hn::LoadU(kTag, from);
}

template <bool kIsPartial>
HWY_INLINE void store(Lanes values, double* to, Index count) {
  kIsPartial ? hn::StoreN(values, kTag, to, count) : hn::StoreU(values, kTag, to);
}

/// Adds to the columns from `column` on, in two vectors of rows or, with kIsPartial, in up to one.
template <bool kIsPartial, int kColumns = 4>
HWY_INLINE void add_row_tiles(const DenseProduct& p, Index row, Index column = 0) {
  constexpr int kVectors = kIsPartial ? 1 : 2;
  const Index count = std::min(p.rows - row, kVectors * kLanes);
  const Index end = p.is_lower ? std::min(p.columns, row + count) : p.columns;
  for (; column + kColumns <= end; column += kColumns) {
    Lanes sums[kColumns][kVectors];
    EIT_UNROLL for (int c = 0; c < kColumns; ++c) {
      EIT_UNROLL for (int v = 0; v < kVectors; ++v) sums[c][v] = hn::Zero(kTag);
    }
    const double* left = p.left + row;
    const double* right = p.right + column * p.right_stride;
    for (Index k = 0; k < p.depth; ++k, left += p.left_stride, right += p.right_row_stride) {
      Lanes values[kVectors];
      EIT_UNROLL for (int v = 0; v < kVectors; ++v) values[v] = load<kIsPartial>(left + v * kLanes, count);
      EIT_UNROLL for (int c = 0; c < kColumns; ++c) {
        const Lanes factor = hn::Set(kTag, right[c * p.right_stride]);
        EIT_UNROLL for (int v = 0; v < kVectors; ++v) sums[c][v] = hn::MulAdd(factor, values[v], sums[c][v]);
      }
    }
    EIT_UNROLL for (int c = 0; c < kColumns; ++c) {
      EIT_UNROLL for (int v = 0; v < kVectors; ++v) {
        double* to = p.result + (column + c) * p.result_stride + row + v * kLanes;
        store<kIsPartial>(hn::MulAdd(hn::Set(kTag, p.scale), sums[c][v], load<kIsPartial>(to, count)), to, count);
      }
    }
  }
  if constexpr (kColumns > 1) add_row_tiles<kIsPartial, kColumns / 2>(p, row, column);
}

void run_product(DenseProduct p) {
  constexpr Index kMaxDepth = 96;  // A tile of `left` then stays in the L1 cache.
  for (Index remaining = p.depth; remaining > 0; remaining -= kMaxDepth) {
    p.depth = std::min(remaining, kMaxDepth);
    Index row = 0;
    for (; row + 2 * kLanes <= p.rows; row += 2 * kLanes) add_row_tiles<false>(p, row);
    for (; row < p.rows; row += kLanes) add_row_tiles<true>(p, row);
    p.left += p.depth * p.left_stride;
    p.right += p.depth * p.right_row_stride;
  }
}

template <bool kIsPartial, int kRows, int kColumns>
HWY_INLINE void add_dot_terms(const DenseProduct& p, const double* left, const double* right, Index count,
                              Lanes (&sums)[kRows][kColumns]) {
  Lanes factors[kColumns];
  EIT_UNROLL for (int c = 0; c < kColumns; ++c) factors[c] = load<kIsPartial>(right + c * p.right_stride, count);
  EIT_UNROLL for (int r = 0; r < kRows; ++r) {
    const Lanes values = load<kIsPartial>(left + r * p.left_stride, count);
    EIT_UNROLL for (int c = 0; c < kColumns; ++c) sums[r][c] = hn::MulAdd(values, factors[c], sums[r][c]);
  }
}

/// Stores the dot products of kRows columns of `left` with the columns of `right` from `column` on.
template <int kRows, int kColumns = 2>
HWY_INLINE void store_dot_tiles(const DenseProduct& p, Index row, Index column = 0) {
  for (; column + kColumns <= p.columns; column += kColumns) {
    Lanes sums[kRows][kColumns];
    EIT_UNROLL for (int r = 0; r < kRows; ++r) {
      EIT_UNROLL for (int c = 0; c < kColumns; ++c) sums[r][c] = hn::Zero(kTag);
    }
    const double* left = p.left + row * p.left_stride;
    const double* right = p.right + column * p.right_stride;
    Index k = 0;
    for (; k + kLanes <= p.depth; k += kLanes) add_dot_terms<false>(p, left + k, right + k, kLanes, sums);
    if (k < p.depth) add_dot_terms<true>(p, left + k, right + k, p.depth - k, sums);
    EIT_UNROLL for (int r = 0; r < kRows; ++r) {
      EIT_UNROLL for (int c = 0; c < kColumns; ++c) {
        p.result[(column + c) * p.result_stride + row + r] = hn::ReduceSum(kTag, sums[r][c]);
      }
    }
  }
  if constexpr (kColumns > 1) store_dot_tiles<kRows, 1>(p, row, column);
}

/// result = left^T * right
void run_transposed_product(DenseProduct p) {
  Index row = 0;
  for (; row + 4 <= p.rows; row += 4) store_dot_tiles<4>(p, row);
  for (; row < p.rows; ++row) store_dot_tiles<1>(p, row);
}

/// Takes the factor's columns [first, middle) out of the columns [middle, end).
void update_columns(double* matrix, Index size, Index first, Index middle, Index end) {
  const double* factor = matrix + first * size + middle;
  run_product({.rows = size - middle,
               .columns = end - middle,
               .depth = middle - first,
               .left = factor,
               .left_stride = size,
               .right = factor,
               .right_stride = 1,
               .result = matrix + middle * size + middle,
               .result_stride = size,
               .scale = -1,
               .right_row_stride = size,
               .is_lower = true});
}

/// A recursive Cholesky factorisation of the columns [first, end).
void factorize_columns(double* matrix, Index size, Index first, Index end) {
  if (end - first > 1) {
    const Index middle = (first + end) / 2;
    factorize_columns(matrix, size, first, middle);
    update_columns(matrix, size, first, middle, end);
    return factorize_columns(matrix, size, middle, end);
  }
  double* column = matrix + first * size;
  const Lanes scale = hn::Set(kTag, 1 / std::sqrt(column[first]));
  Index row = first;
  for (; row + kLanes <= size; row += kLanes) store<false>(load<false>(column + row, 0) * scale, column + row, 0);
  for (; row < size; ++row) column[row] *= hn::GetLane(scale);
}

void run_elimination(double* matrix, Index size, Index pivot_count) {
  factorize_columns(matrix, size, 0, pivot_count);
  if (pivot_count < size) update_columns(matrix, size, 0, pivot_count, size);
}

}  // namespace
}  // namespace eit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eit {
namespace {

HWY_EXPORT(run_product);
HWY_EXPORT(run_transposed_product);
HWY_EXPORT(run_elimination);

DenseProduct describe_product(const MatrixView& left, const MatrixView& right, auto& result) {
  return {result.rows(), result.cols(),       right.rows(),  left.data(),         left.outerStride(),
          right.data(),  right.outerStride(), result.data(), result.outerStride()};
}

/// Runs a large product in blocks of columns, which stay in the cache and which idle threads can share.
void run_in_blocks(void (*kernel)(DenseProduct), const DenseProduct& product) {
  constexpr Eigen::Index kMinOperationCount = 1 << 24, kBlockColumns = 64;
  if (product.rows * product.columns * product.depth < kMinOperationCount) return kernel(product);
  parallel_for(static_cast<int>((product.columns + kBlockColumns - 1) / kBlockColumns), [&](int index) {
    DenseProduct block = product;
    block.columns = std::min(kBlockColumns, product.columns - index * kBlockColumns);
    block.right += index * kBlockColumns * product.right_stride;
    block.result += index * kBlockColumns * product.result_stride;
    kernel(block);
  });
}

}  // namespace

void add_product(const MatrixView& left, const MatrixView& right, Eigen::Ref<Eigen::MatrixXd> result) {
  run_in_blocks(HWY_DYNAMIC_POINTER(run_product), describe_product(left, right, result));
}

Eigen::MatrixXd multiply(const MatrixView& left, const MatrixView& right) {
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(left.rows(), right.cols());
  add_product(left, right, result);
  return result;
}

Eigen::MatrixXd multiply_transposed(const MatrixView& left, const MatrixView& right) {
  Eigen::MatrixXd result(left.cols(), right.cols());
  run_in_blocks(HWY_DYNAMIC_POINTER(run_transposed_product), describe_product(left, right, result));
  return result;
}

void eliminate_pivots(Eigen::MatrixXd& matrix, Eigen::Index pivot_count) {
  if (pivot_count > 0) HWY_DYNAMIC_DISPATCH(run_elimination)(matrix.data(), matrix.rows(), pivot_count);
}

}  // namespace eit
#endif
