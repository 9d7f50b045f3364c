#pragma once

#include "fluorescence/phantom.h"
#include "fluorescence/spectrum.h"
#include "recon/nn/torch_module.h"

namespace eit::fluorescence {

/// The network's fixed first layer: back-projections of the light under two L2 penalties, and the depth of each voxel
/// as W sees it.
class BackProjection {
 public:
  struct Result {
    RowMatrix inputs;       ///< [case, input * voxel], the same for any brightness.
    Eigen::VectorXf units;  ///< By case, the yield that an output of 1 stands for.
  };

  /// Sets its gains by a few phantoms.
  BackProjection(Spectrum spectrum, const Phantoms& phantoms);
  /// From a model's tables. Throws InputError if they do not fit its design.
  explicit BackProjection(const redn::Model& model);

  /// With no channels or architecture yet.
  static redn::Design design(const Volume& volume);

  [[nodiscard]] std::vector<RowMatrix> tables() const;
  [[nodiscard]] const Spectrum& spectrum() const { return spectrum_; }
  [[nodiscard]] Result operator()(const RowMatrix& light) const;

 private:
  Spectrum spectrum_;
  RowMatrix gains_;  ///< [1, input]: of each back-projection, and last of the output.
};

/// Endless fresh phantoms, measured through W. Both arguments must outlive the result.
redn::Examples examples(const BackProjection& first_layer, const Phantoms& phantoms, int seed);

/// Reconstruction in one pass. One thread at a time may call.
class Learned {
 public:
  Learned(const redn::Model& model, Device device)
      : first_layer_(model), predictor_(load_torch_module().make_predictor(model, device)) {}

  /// From [case, measurement] to [case, voxel], one case at a time.
  [[nodiscard]] RowMatrix operator()(const RowMatrix& light) const;

 private:
  BackProjection first_layer_;
  std::unique_ptr<redn::Predictor> predictor_;
};

}  // namespace eit::fluorescence
