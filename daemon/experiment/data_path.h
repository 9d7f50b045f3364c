#pragma once

#include <complex>
#include <cstdint>
#include <span>

#include "daemon/experiment/well_experiment.h"
#include "daemon/time.h"

namespace eit {

/// Numbers and times one well's frame sets, and passes them and their results to its outlet, such that none ends up in
/// another experiment than its own. Any thread may call, and no call waits for the disk.
class DataPath {
 public:
  /// All must outlive this.
  DataPath(SharedState& shared, WellExperiment& experiment, Outlet& outlet)
      : shared_(shared), experiment_(experiment), outlet_(outlet), next_frame_(shared.saved.plate.next_frame) {}

  /// Numbers and times a frame set in `header`, and passes it on unless it is empty. Returns its epoch.
  std::uint64_t add_frame_set(wire::Raw& header, std::span<const std::complex<float>> volts,
                              Clock::time_point measured);

  /// Passes on the mean of a burst that `add_frame_set` has numbered, unless another experiment has begun since.
  void add_averaged_frame_set(const wire::Raw& header, std::span<const std::complex<float>> volts);

  /// Ignores a result of an earlier epoch, and returns false.
  bool add_result(std::uint64_t epoch, Result result, const std::vector<Region>& objects);

 private:
  /// Needs the lock.
  void follow_experiment();

  SharedState& shared_;
  WellExperiment& experiment_;
  Outlet& outlet_;

  // The shared mutex guards these.
  std::uint64_t next_frame_;
  std::string experiment_directory_;  ///< The name of that which the next two describe.
  std::uint64_t first_frame_ = 0;
  double last_frame_s_ = 0;
};

}  // namespace eit
