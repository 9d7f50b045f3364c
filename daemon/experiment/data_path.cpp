#include "daemon/experiment/data_path.h"

#include <algorithm>
#include <cmath>

namespace eit {

void DataPath::follow_experiment() {
  const std::string& directory = shared_.saved.plate.experiment.folder;
  if (directory == experiment_directory_) return;
  experiment_directory_ = directory;
  first_frame_ = next_frame_;
  last_frame_s_ = 0;
}

std::uint64_t DataPath::add_frame_set(wire::Raw& header, std::span<const std::complex<float>> volts,
                                      Clock::time_point measured) {
  const std::scoped_lock lock(shared_.mutex);
  follow_experiment();
  const double now_s = shared_.clock.now_s();
  // Not before the experiment's start, nor before the previous frame set.
  last_frame_s_ = std::max(now_s - Seconds(Clock::now() - measured).count(), last_frame_s_);
  header.well = experiment_.get_name();
  header.frame = next_frame_++;
  header.acquired_ns = wire::unix_ns() - std::llround(1e9 * (now_s - last_frame_s_));
  header.elapsed_s = last_frame_s_;
  shared_.saved.plate.next_frame = std::max(shared_.saved.plate.next_frame, next_frame_);
  if (!volts.empty()) outlet_.add(header, volts);
  return experiment_.count_frame_set(header.frame);
}

void DataPath::add_averaged_frame_set(const wire::Raw& header, std::span<const std::complex<float>> volts) {
  const std::scoped_lock lock(shared_.mutex);
  follow_experiment();
  if (header.frame >= first_frame_) outlet_.add(header, volts);
}

bool DataPath::add_result(std::uint64_t epoch, Result result, const std::vector<Region>& objects) {
  const std::scoped_lock lock(shared_.mutex);
  if (!experiment_.accept_result(epoch, objects)) return false;
  outlet_.add(std::move(result));
  return true;
}

}  // namespace eit
