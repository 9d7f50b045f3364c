#include "drivers/files/reference_match.h"

#include <format>

#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

std::string describe_layout(const Layout& layout) {
  const std::string frequencies =
      comma_list(layout.frequencies_hz, [](double hz) { return std::format("{:.10g}", hz); });
  const Measurement first = layout.table.empty() ? Measurement{} : layout.table.front();
  return std::format("{} measurements, the first under drive {}-{}, at {} Hz", layout.table.size(), first.source + 1,
                     first.sink + 1, frequencies);
}

}  // namespace

void match_reference(const InputPair& inputs, const std::filesystem::path& path,
                     const std::filesystem::path& reference_path) {
  if (inputs.frames->relative()) {
    throw InputError(
        std::format("{} holds relative changes, which need no reference. Leave out --reference; if they "
                    "are voltages, give --kind voltages.",
                    path.string()));
  }
  if (inputs.reference->relative()) {
    throw InputError(
        std::format("{} holds relative changes. Give voltages as the reference.", reference_path.string()));
  }
  if (inputs.reference->layout() != inputs.frames->layout()) {
    throw InputError(
        std::format("the reference {} ({}) was not measured like {} ({}). Give a reference with the same "
                    "drive pairs, channels and frequencies, in the same order.",
                    reference_path.string(), describe_layout(inputs.reference->layout()), path.string(),
                    describe_layout(inputs.frames->layout())));
  }
  const std::string& firmware = inputs.frames->get_firmware();
  const std::string& reference_firmware = inputs.reference->get_firmware();
  if (!firmware.empty() && !reference_firmware.empty() && firmware != reference_firmware) {
    throw InputError(
        std::format("the reference {} was measured with firmware {}, and {} with {}. Give a reference from the same "
                    "firmware.",
                    reference_path.string(), reference_firmware, path.string(), firmware));
  }
  inputs.reference->scale_to_current(inputs.frames->current_a());
}

}  // namespace eit
