#include "recon/analysis/scores.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <vector>

#include "protocol/util/error.h"

namespace eit {
namespace {

using Plane = Eigen::ArrayXXd;

constexpr double kWindowSigma = 0.2;
constexpr double kMeanFloor = 1e-4;    // SSIM's C1,
constexpr double kSpreadFloor = 9e-4;  // and its C2.
constexpr double kLeastSquaredError = 1e-16;

/// The mean in a Gaussian window, cut beyond three sigmas. The border's pixels repeat outwards.
Plane windowed(Plane plane) {
  const double tail = std::exp(-0.5 / (kWindowSigma * kWindowSigma)), side = tail / (1 + 2 * tail);
  for (int direction = 0; direction < 2; ++direction) {
    const Eigen::Index steps = plane.cols() - 1;
    const Plane flow = side * (plane.rightCols(steps) - plane.leftCols(steps));
    plane.leftCols(steps) += flow;
    plane.rightCols(steps) -= flow;
    plane.transposeInPlace();
  }
  return plane;
}

struct Image {
  Plane values;
  Plane mean = windowed(values);
  Plane variance = windowed(values.square()) - mean.square();
};

/// With 0 outside, and a largest magnitude of 1 unless all is blank.
std::vector<Image> scaled_images(std::span<const float> pixels, const Plane& inside) {
  const Eigen::Index count = std::ssize(pixels) / inside.size();
  const Eigen::Map<const Eigen::ArrayXXf> given(pixels.data(), inside.rows(), count * inside.cols());
  Plane all = (inside.replicate(1, count) > 0).select(given.cast<double>(), 0);
  double largest = 0;
  for (const double value : all.reshaped()) largest = std::max(largest, std::abs(value));
  if (largest > 0) all /= largest;
  std::vector<Image> images;
  images.reserve(count);
  for (Eigen::Index k = 0; k < count; ++k) images.push_back({all.middleCols(k * inside.cols(), inside.cols())});
  return images;
}

double mean_inside(const Plane& plane, const Plane& inside) { return (plane * inside).sum() / inside.sum(); }

double correlation(const Plane& a, const Plane& b, const Plane& inside) {
  const Plane u = (a - mean_inside(a, inside)) * inside, v = (b - mean_inside(b, inside)) * inside;
  const double spread = u.square().sum() * v.square().sum();
  return spread == 0 ? 0 : (u * v).sum() / std::sqrt(spread);
}

double similarity(const Image& a, const Image& b, const Plane& inside) {
  const Plane shared = windowed(a.values * b.values) - a.mean * b.mean;
  return mean_inside((2 * a.mean * b.mean + kMeanFloor) * (2 * shared + kSpreadFloor) /
                         ((a.mean.square() + b.mean.square() + kMeanFloor) * (a.variance + b.variance + kSpreadFloor)),
                     inside);
}

}  // namespace

Scores score(std::span<const float> images, std::span<const float> truth, std::span<const std::uint8_t> mask,
             std::size_t columns) {
  const auto set = std::ranges::count_if(mask, [](auto flag) { return flag != 0; });
  if (columns == 0) columns = std::lround(std::sqrt(mask.size()));
  if (set == 0 || images.empty() || images.size() != truth.size() || images.size() % mask.size() != 0 ||
      mask.size() % columns != 0) {
    throw InputError(std::format(
        "cannot score {} pixels against {} true ones under a mask of {}, {} of them set: use the same grid and "
        "frequencies for both",
        images.size(), truth.size(), mask.size(), set));
  }
  // Every plane is transposed, which no score can tell.
  Plane inside(columns, mask.size() / columns);
  std::ranges::transform(mask, inside.data(), [](auto flag) { return flag != 0 ? 1.0 : 0.0; });
  const std::vector<Image> found = scaled_images(images, inside), wanted = scaled_images(truth, inside);

  const auto count = static_cast<double>(found.size()), pairs = count * (count - 1) / 2;
  Scores mean{.pa_mssim = pairs > 0 ? 0 : std::numeric_limits<double>::quiet_NaN()};
  for (std::size_t f = 0; f < found.size(); ++f) {
    const Plane &a = found[f].values, &b = wanted[f].values;
    const double error = mean_inside((a - b).square(), inside), size = mean_inside(b.square(), inside);
    mean.rie += std::sqrt(error / (size > 0 ? size : 1)) / count;
    mean.cc += correlation(a, b, inside) / count;
    mean.psnr -= std::log10(std::max(error, kLeastSquaredError)) / 4 / count;
    mean.mssim += similarity(found[f], wanted[f], inside) / count;
    for (std::size_t other = 0; other < f; ++other) mean.pa_mssim += similarity(found[f], found[other], inside) / pairs;
  }
  return mean;
}

}  // namespace eit
