#include "tools/learn/fmt_setup.h"

#include <format>
#include <memory>

#include "protocol/util/error.h"
#include "recon/nn/redn/model.h"
#include "tools/learn/fmt_files.h"

namespace eit {

using fluorescence::Cylinder;

FmtSetup::FmtSetup(const FmtSetupOptions& options) : subject_("use: fluorescence\n") {
  if (options.weights.empty()) {
    optics_ = options.optics;
    subject_ += std::format("W: the cylinder's\n--absorption: {}\n--scattering: {}\n", optics_->absorption_per_mm,
                            optics_->scattering_per_mm);
    return;
  }
  volume_ = {{options.sides[0], options.sides[1], options.sides[2]}, options.voxel_mm};
  const std::string grid = std::format("{},{},{}", options.sides[0], options.sides[1], options.sides[2]);
  const RowMatrix weights = read_rows(options.weights, options.weights_variable, "--weights-variable", volume_.voxels(),
                                      std::format("voxels in --grid {}", grid));
  if (weights.maxCoeff() <= 0) {
    throw InputError(std::format("{} has no value above zero. Give the weight matrix W, with light as positive.",
                                 options.weights.string()));
  }
  measurements_ = static_cast<int>(weights.rows());
  system_ = {volume_, weights.transpose()};
  subject_ += std::format("W: {} measurements with fingerprint {}\n--grid: {}\n--voxel-mm: {}\n", measurements_,
                          redn::fingerprint(weights), grid, options.voxel_mm);
}

const fluorescence::System& FmtSetup::system() {
  if (!system_) system_ = Cylinder(*optics_, Cylinder::kCoarseMm).system();
  return *system_;
}

fluorescence::Phantoms::Measure FmtSetup::finer_model() const {
  if (!optics_) return {};
  return [fine = std::make_shared<const Cylinder>(*optics_, Cylinder::kFineMm)](const fluorescence::Phantom& phantom) {
    return fine->measure(phantom);
  };
}

}  // namespace eit
