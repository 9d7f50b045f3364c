#pragma once

#include <Eigen/Core>
#include <vector>

#include "protocol/types/image_set.h"
#include "recon/forward/electrode_model.h"
#include "recon/forward/forward_operator.h"

namespace eit {

/// A table's measurements of the medium alone, and their derivatives by pixel.
struct Linearisation {
  Eigen::VectorXd uniform;
  RowMatrix sensitivity;
};

/// For each square of the grid, the index of an inside pixel: its own, or else the first on the way to the centre.
std::vector<int> nearest_inside(Grid grid);

/// The electrode model on one mesh, with its conductivity given by the pixels of Grid::inside_pixels(). In a well a
/// pixel fills the imaged layer. Any thread may call.
class PixelModel {
 public:
  PixelModel(const Sensor& sensor, const Resolution& resolution, MeasurementTable table, Grid grid);
  PixelModel(Mesh mesh, MeasurementTable table, Grid grid);

  [[nodiscard]] Eigen::VectorXd uniform(double contact) const;

  /// From each pixel's polarisation().
  [[nodiscard]] Eigen::VectorXd solve(const Eigen::VectorXf& pixels, double contact) const;

  [[nodiscard]] Linearisation linearise(double contact) const;

 private:
  /// The share of a triangle's area that a pixel covers.
  struct Overlap {
    int triangle;
    int pixel;
    float share;
  };

  ElectrodeModel model_;
  MeasurementTable table_;
  int pixels_;
  std::vector<Overlap> overlaps_;
};

}  // namespace eit
