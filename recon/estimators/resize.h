#pragma once

#include <Eigen/Core>

/// Between pixels and cells of 2 x 2 pixels. Each column is one square image.
namespace eit {

/// The mean of each cell.
Eigen::MatrixXf halved(const Eigen::MatrixXf& images);

/// Bilinear.
Eigen::MatrixXf doubled(const Eigen::MatrixXf& images);

/// Steepens the edges that doubling leaves soft, and keeps their half-height contours. With q a pixel's magnitude over
/// all frequencies, relative to the largest within three pixels, it moves q along the smoothstep 3 q^2 - 2 q^3.
Eigen::MatrixXf sharpen_edges(const Eigen::MatrixXf& images);

}  // namespace eit
