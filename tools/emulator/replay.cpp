#include "tools/emulator/replay.h"

#include <format>
#include <map>
#include <string>
#include <utility>

#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit::emulator {
namespace {

std::size_t frequency_index(const std::vector<double>& recorded_hz, double hz) {
  const auto found = std::ranges::find_if(recorded_hz, [&](double f) { return std::abs(f - hz) <= 1e-3 * f; });
  if (found != recorded_hz.end()) return found - recorded_hz.begin();
  const std::string list = comma_list(recorded_hz, [](double f) { return std::format("{:.0f}", f); });
  throw InputError(
      std::format("The recording lacks {:.0f} Hz, and holds [{}]. Measure at those, or replay another.", hz, list));
}

}  // namespace

Replay::Replay(std::unique_ptr<Input> input) : input_(std::move(input)) {
  for (const Measurement& row : input_->layout().table) electrodes_ = std::max(electrodes_, row.plus + 1);
}

void Replay::prepare(const Layout& layout, double /*current_a*/, double /*frame_rate*/) {
  const Layout& recorded = input_->layout();
  std::map<Measurement, std::size_t> rows;
  for (std::size_t row = 0; row < recorded.table.size(); ++row) rows.emplace(recorded.table[row], row);

  picks_.clear();
  for (const double hz : layout.frequencies_hz) {
    const std::size_t first = frequency_index(recorded.frequencies_hz, hz) * recorded.table.size();
    for (const Measurement& row : layout.table) {
      const auto found = rows.find(row);
      if (found == rows.end()) {
        throw InputError(
            std::format("The recording lacks the pair {}-{}; its first is {}-{}. Match it with source.drive_skip and "
                        "sensor.electrodes, or replay another.",
                        row.source + 1, row.sink + 1, recorded.table[0].source + 1, recorded.table[0].sink + 1));
      }
      picks_.push_back(first + found->second);
    }
  }
}

std::vector<std::complex<float>> Replay::measure(std::uint64_t frame) {
  const FrameSet recorded = input_->read(frame % input_->size());
  std::vector<std::complex<float>> volts(picks_.size());
  std::ranges::transform(picks_, volts.begin(), [&](std::size_t pick) { return recorded.volts[pick]; });
  return volts;
}

}  // namespace eit::emulator
