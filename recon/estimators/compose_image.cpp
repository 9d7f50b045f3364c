#include "recon/estimators/compose_image.h"

#include <algorithm>

#include "recon/math/median.h"

namespace eit {

ImageSet compose_image(Eigen::MatrixXf change, const Eigen::VectorXd& media, const Sensor& sensor,
                       const Imaging& imaging) {
  const bool draws_layer = imaging.monolayer && imaging.mode == Mode::kTimeDifference && imaging.part == Part::kReal;
  ImageSet result{.medium = draws_layer ? media.maxCoeff() : (median(media) - median(-media)) / 2};
  // A pixel is the mean over the imaged layer, which carries this fraction of the current.
  const double layer_fraction = sensor.shape == Sensor::Shape::kWell ? sensor.layer_mm / sensor.height_mm : 1;
  const std::vector<int> inside = Grid{imaging.grid}.inside_pixels();
  result.pixels.resize(change.size());
  for (Eigen::Index f = 0; f < change.cols(); ++f) {
    const double level = result.uniform_level.emplace_back(media[f] / result.medium - 1);
    const auto layer = static_cast<float>(draws_layer ? std::max(level / layer_fraction, -0.95) : 0);
    // The sum also turns -0 into 0.
    for (const int pixel : inside) result.pixels[f * change.rows() + pixel] = change(pixel, f) * (1 + layer) + layer;
  }
  return result;
}

}  // namespace eit
