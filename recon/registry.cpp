// The constructor that chooses among all estimators and devices, and so needs LibTorch.

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "protocol/util/error.h"
#include "recon/estimators/image_estimator.h"
#include "recon/nn/device.h"
#include "recon/pipeline.h"

namespace eit {
namespace {

const EstimatorDescriptor& find_estimator(const Imaging& imaging) {
  const std::array descriptors{imaging.model_file.empty() ? &kLiveEstimator : &kGuidedLiveEstimator,
                               &kPaperEstimator,
                               &kLinearEstimator,
                               &kAdmmMmvEstimator,
                               &kDeepEitEstimator,
                               &kDirectEstimator};
  const auto* found = std::ranges::find(descriptors, imaging.method, &EstimatorDescriptor::name);
  if (found == descriptors.end()) throw InputError(std::format("there is no method \"{}\"", imaging.method));
  return **found;
}

Imaging resolve_device(Imaging imaging, const Layout& layout, int well_count) {
  const EstimatorDescriptor& estimator = find_estimator(imaging);
  if (imaging.device == Device::kAuto && estimator.batches_wells) {
    // The other constructor refuses a count beyond these bounds.
    const int reference_count = imaging.mode == Mode::kFrequencyDifference ? 1 : 0;
    const int frequency_count = static_cast<int>(layout.frequencies_hz.size()) - reference_count;
    imaging.device =
        find_faster_device({std::clamp<int>(frequency_count, 1, kMaxFrequencies), imaging.grid, well_count});
  }
  const Device device = choose_device(imaging);
  imaging.device = estimator.uses_gpu ? device : Device::kCpu;
  return imaging;
}

}  // namespace

Pipeline::Pipeline(const Sensor& sensor, const Layout& layout, const Imaging& imaging,
                   std::shared_ptr<const ByteCache> cache, int well_count)
    : Pipeline(find_estimator(imaging), sensor, layout, resolve_device(imaging, layout, well_count), std::move(cache)) {
}

}  // namespace eit
