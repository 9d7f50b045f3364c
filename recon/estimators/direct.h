#pragma once

#include <memory>
#include <string>

#include "protocol/types/sensor.h"
#include "recon/estimators/jacobian_svd.h"
#include "recon/nn/redn/learner.h"

namespace eit {

/// The network of Imaging::model_file: one pass over each frequency's Tikhonov image. It was trained to minimise the
/// squared error of the contrast.
class DirectNetwork {
 public:
  static constexpr int kInputs = 5;

  explicit DirectNetwork(const ImageProblem& problem);

  /// [pixel, frequency], and 0 outside the sensor.
  [[nodiscard]] Eigen::MatrixXf contrast(const JacobianSvd& svd, const ModalData& data) const;

  struct Inputs {
    RowMatrix values;           ///< [frequency, input * pixel]
    Eigen::VectorXf amplitude;  ///< By frequency: the unit of the images among them, and of the network's output.
  };

  static Inputs make_inputs(const JacobianSvd& svd, const ModalData& data, Grid grid);

  /// What a model file must have been trained for. The order of the measurements and the frequencies do not count.
  static std::string subject(const Sensor& sensor, const MeasurementTable& table, Grid grid);

 private:
  Grid grid_;
  Eigen::VectorXf inside_;
  std::unique_ptr<redn::Predictor> predictor_;
};

}  // namespace eit
