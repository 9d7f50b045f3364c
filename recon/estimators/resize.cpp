#include "recon/estimators/resize.h"

#include <algorithm>
#include <cmath>

namespace eit {
namespace {

/// Doubles the columns of one image, and transposes it.
Eigen::MatrixXf stretched(const Eigen::Ref<const Eigen::MatrixXf>& image) {
  const Eigen::Index last = image.cols() - 1;
  Eigen::MatrixXf wide(image.rows(), 2 * image.cols());
  for (Eigen::Index k = 0; k <= last; ++k) {
    wide.col(2 * k) = 0.75F * image.col(k) + 0.25F * image.col(std::max<Eigen::Index>(k - 1, 0));
    wide.col(2 * k + 1) = 0.75F * image.col(k) + 0.25F * image.col(std::min(k + 1, last));
  }
  return wide.transpose();
}

/// The largest value within `radius` columns, transposed.
Eigen::MatrixXf dilate_columns(const Eigen::MatrixXf& image, Eigen::Index radius) {
  Eigen::MatrixXf result = image;
  for (Eigen::Index shift = 1; shift <= radius; ++shift) {
    const Eigen::Index count = image.cols() - shift;
    result.leftCols(count) = result.leftCols(count).cwiseMax(image.rightCols(count));
    result.rightCols(count) = result.rightCols(count).cwiseMax(image.leftCols(count));
  }
  return result.transpose();
}

}  // namespace

Eigen::MatrixXf halved(const Eigen::MatrixXf& images) {
  const Eigen::Index size = std::lround(std::sqrt(images.rows())), half = size / 2;
  Eigen::MatrixXf cells(half * half, images.cols());
  for (Eigen::Index row = 0; row < half * images.cols(); ++row) {
    const float* top = images.data() + 2 * row * size;
    for (Eigen::Index k = 0; k < half; ++k) {
      cells(row * half + k) = (top[2 * k] + top[2 * k + 1] + top[size + 2 * k] + top[size + 2 * k + 1]) / 4;
    }
  }
  return cells;
}

Eigen::MatrixXf doubled(const Eigen::MatrixXf& images) {
  const Eigen::Index size = std::lround(std::sqrt(images.rows()));
  Eigen::MatrixXf pixels(4 * size * size, images.cols());
  for (Eigen::Index f = 0; f < images.cols(); ++f) {
    const Eigen::MatrixXf both = stretched(stretched(Eigen::Map<const Eigen::MatrixXf>(&images(0, f), size, size)));
    std::copy_n(both.data(), both.size(), &pixels(0, f));
  }
  return pixels;
}

Eigen::MatrixXf sharpen_edges(const Eigen::MatrixXf& images) {
  constexpr int kRadius = 3;
  constexpr float kStrength = 1.25F;
  const Eigen::Index size = std::lround(std::sqrt(images.rows()));
  Eigen::MatrixXf squares = Eigen::MatrixXf::Zero(size, size);
  for (const auto& image : images.colwise()) squares += Eigen::MatrixXf::Map(image.data(), size, size).cwiseAbs2();
  const Eigen::MatrixXf peaks = dilate_columns(dilate_columns(squares, kRadius), kRadius);
  const Eigen::ArrayXXf ratios = (squares.array() / (peaks.array() + 1e-30F)).sqrt();
  const Eigen::MatrixXf gains = (1 + kStrength * (ratios * (3 - 2 * ratios) - 1)).max(0);
  return Eigen::VectorXf::Map(gains.data(), gains.size()).asDiagonal() * images;
}

}  // namespace eit
