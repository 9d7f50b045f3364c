#include "protocol/types/opposite_table.h"
#include "protocol/util/error.h"
#include "protocol/wire/wire.h"

namespace eit::wire {

Layout layout_of(const Raw& header) {
  constexpr int kMostElectrodes = 128;
  if (header.table == kOppositeMagnitudes && header.electrodes >= 6 && header.electrodes <= kMostElectrodes &&
      header.electrodes % 2 == 0) {
    return {opposite_table(header.electrodes), header.frequencies_hz, true};
  }
  if (header.table != "single-ended" || header.electrodes < 2 || header.electrodes > kMostElectrodes ||
      header.drive_skip < 0 || header.drive_skip > header.electrodes - 2) {
    throw InputError(
        "A raw header describes no measurement that this release knows. Check that it comes from an eitd.");
  }
  return {single_ended_table(header.electrodes, header.drive_skip), header.frequencies_hz};
}

FrameSet decode_frame(const Raw& header, std::span<const std::byte> array) {
  const std::size_t values = layout_of(header).size();
  if (header.dtype != "complex64" || array.empty() || array.size() != values * sizeof(std::complex<float>)) {
    throw InputError("A raw frame set does not fit its header. Check that publish.endpoint is that of an eitd.");
  }
  FrameSet frame{header.frame, header.acquired_ns, std::vector<std::complex<float>>(values)};
  std::ranges::copy(array, std::as_writable_bytes(std::span(frame.volts)).begin());
  return frame;
}

}  // namespace eit::wire
