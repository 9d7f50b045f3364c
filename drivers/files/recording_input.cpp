#include "drivers/files/recording_input.h"

#include <algorithm>
#include <format>

#include "drivers/spectra/codec.h"
#include "protocol/recording/missing_files.h"
#include "protocol/recording/reader.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

class RecordingInput final : public Input {
 public:
  RecordingInput(InputInfo info, std::string name, std::unique_ptr<RecordingReader> reader)
      : Input(std::move(info)), name_(std::move(name)), reader_(std::move(reader)) {}

  std::optional<Moment> moment(std::size_t index) override { return reader_->frame_moment(index); }

  std::vector<StoredBaseline> baselines() override {
    std::vector<StoredBaseline> baselines = reader_->baselines();
    // From a file with other settings.
    std::erase_if(baselines, [&](const auto& stored) { return stored.baseline.mean.volts.size() != layout().size(); });
    for (StoredBaseline& stored : baselines) normalize_current(stored.baseline.mean.volts, stored.current_a);
    return baselines;
  }

 private:
  std::vector<std::complex<float>> load(std::size_t index) override {
    std::size_t end = 0;
    const auto part =
        std::ranges::find_if(reader_->parts(), [&](const auto& each) { return index < (end += each.frames); });
    if (part->description.layout == layout()) {
      std::vector<std::complex<float>> volts = reader_->volts(index);
      normalize_current(volts, part->description.current_a);
      return volts;
    }
    throw InputError(
        std::format("{} was measured with other drive pairs or frequencies than most. Give that file by itself.",
                    part->file.string()));
  }

  [[nodiscard]] std::string name(std::size_t index) const override {
    return std::format("{}, frame set {}", name_, index + 1);
  }

  std::string name_;
  std::unique_ptr<RecordingReader> reader_;
};

bool lacks_spectra_firmware(const RecordingReader::Part& part) {
  return part.frames > 0 && part.description.layout.magnitudes && part.description.instrument_state.firmware.empty();
}

}  // namespace

std::unique_ptr<Input> open_recording(const std::filesystem::path& path, bool repairs) {
  using enum RecordingReader::Access;
  auto reader = std::make_unique<RecordingReader>(path, repairs ? kRepair : kReadOnly);
  // A restart with other settings must not bar the rest of an experiment, so the commonest layout counts.
  std::vector<std::pair<const Description*, std::size_t>> layouts;
  for (const RecordingReader::Part& part : reader->parts()) {
    const auto same = [&](const auto& entry) { return entry.first->layout == part.description.layout; };
    if (std::ranges::none_of(layouts, same)) layouts.emplace_back(&part.description, 0);
    std::ranges::find_if(layouts, same)->second += part.frames;
  }
  const auto [commonest, frames] = std::ranges::max(layouts, {}, [](const auto& entry) { return entry.second; });
  if (frames == 0) {
    throw InputError(
        std::format("{} holds no frame sets. Give a recording in which some were measured.", path.string()));
  }

  const Description& description = *commonest;
  const std::size_t files = reader->parts().size();
  InputInfo info{.layout = description.layout, .size = reader->frame_count(), .sensor = description.sensor};
  info.format = description.experiment.name.empty() ? "a recording"
                                                    : std::format("the experiment \"{}\"", description.experiment.name);
  if (files > 1) info.format += std::format(", in {} files", files);
  if (description.frame_rate > 0) info.frame_rate = description.frame_rate;
  if (description.current_a > 0) info.current_a = description.current_a;
  info.firmware = reader->description().instrument_state.firmware;
  for (const wire::Event& event : find_missing_files(path, *reader)) info.warnings.push_back(event.text);
  if (std::ranges::any_of(reader->parts(), lacks_spectra_firmware)) {
    info.warnings.push_back(std::format("{} does not state its Spectra's firmware. Firmware before {} {}",
                                        path.string(), spectra::format_version(spectra::kMinFirmware),
                                        spectra::describe_firmware_fault()));
  }
  return std::make_unique<RecordingInput>(std::move(info), path.string(), std::move(reader));
}

}  // namespace eit
