#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fluorescence/cylinder.h"

namespace eit {

/// The paper's cylinder with these optics, or else a user's own W.
struct FmtSetupOptions {
  fluorescence::Optics optics;
  std::filesystem::path weights;
  std::string weights_variable;
  std::vector<int> sides;  ///< Along x, y and z.
  double voxel_mm = 0;
};

/// The set-up that an `eitlab fmt` command works on. Everything here throws InputError.
class FmtSetup {
 public:
  explicit FmtSetup(const FmtSetupOptions& options);

  [[nodiscard]] const fluorescence::Volume& volume() const { return volume_; }
  [[nodiscard]] int measurements() const { return measurements_; }

  /// What its models and simulations are marked with.
  [[nodiscard]] const std::string& subject() const { return subject_; }

  /// The cylinder's is built at the first call.
  const fluorescence::System& system();

  /// For phantoms to test on: the cylinder on its finer mesh, or nothing for a user's W.
  [[nodiscard]] fluorescence::Phantoms::Measure finer_model() const;

  /// Whether voxels outside the inscribed cylinder may hold anything.
  [[nodiscard]] bool square() const { return !optics_; }

 private:
  std::optional<fluorescence::Optics> optics_;
  fluorescence::Volume volume_ = fluorescence::Cylinder::volume();
  int measurements_ = fluorescence::Cylinder::kMeasurements;
  std::string subject_;
  std::optional<fluorescence::System> system_;
};

}  // namespace eit
