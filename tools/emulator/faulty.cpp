#include "tools/emulator/faulty.h"

#include <array>
#include <format>
#include <limits>

#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "tools/emulator/fields.h"

namespace eit::emulator {
namespace {

/// In the order of Defect, and then that of a whole well.
constexpr std::array<std::string_view, 8> kDefectNames{"lifted",   "floating", "weak",    "shorted",
                                                       "grounded", "noisy",    "clipped", "dry"};

/// What the open inputs of a dry well pick up.
constexpr float kDryNoiseVolts = 0.002F;

}  // namespace

Faulty::Episode Faulty::parse(const std::string& text) {
  const std::vector<std::string_view> fields = split_fields(text);
  Episode episode{.channel = 0, .from_s = 0, .to_s = std::numeric_limits<double>::infinity()};
  const auto* kind = fields.empty() ? kDefectNames.end() : std::ranges::find(kDefectNames, fields[0]);
  if (kind == kDefectNames.end() || fields.size() < 2 || fields.size() > 4 ||
      !parse_number(fields[1], episode.channel) || (fields.size() > 2 && !parse_number(fields[2], episode.from_s)) ||
      (fields.size() > 3 && !parse_number(fields[3], episode.to_s)) || episode.channel < 1 ||
      !(episode.from_s < episode.to_s)) {
    throw InputError(std::format(
        "Cannot read --fault {}. Write KIND:CHANNEL[:FROM[:TO]], such as lifted:5:10:20, with the channel from 1 and "
        "the times in seconds. The kinds are lifted, floating, weak, shorted, grounded, noisy, clipped and dry.",
        text));
  }
  if (*kind != "dry") episode.defect = static_cast<Defect>(kind - kDefectNames.begin());
  --episode.channel;
  return episode;
}

Faulty::Faulty(std::unique_ptr<Specimen> healthy, const std::vector<std::string>& faults)
    : healthy_(std::move(healthy)) {
  for (const std::string& text : faults) episodes_.push_back(parse(text));
  if (!faults.empty() && !healthy_->single_ended()) {
    throw InputError("--fault needs each electrode's potential, and --replay holds differences. Leave one out.");
  }
}

void Faulty::prepare(const Layout& layout, double current_a, double frame_rate) {
  const std::vector<WellLayout> wells = split_layout(layout);
  for (Episode& episode : episodes_) {
    const auto well = std::ranges::find_if(wells, [&](const WellLayout& each) {
      return std::ranges::contains(each.layout.table, episode.channel - each.first_channel, &Measurement::plus);
    });
    if (well == wells.end()) {
      throw InputError(std::format("--fault names channel {}, which is not measured.", episode.channel + 1));
    }
    episode.well = *well;
  }
  healthy_->prepare(layout, current_a, frame_rate);
  frame_rate_ = frame_rate;
}

std::vector<std::complex<float>> Faulty::measure(std::uint64_t frame) {
  std::vector<std::complex<float>> volts = healthy_->measure(frame);
  const double seconds = static_cast<double>(frame) / frame_rate_;
  for (const Episode& episode : episodes_) {
    if (seconds < episode.from_s || seconds >= episode.to_s) continue;
    const WellLayout& well = episode.well;
    FrameSet well_frame{.volts = well.gather(volts)};
    if (episode.defect) {
      inject(*episode.defect, episode.channel - well.first_channel, well.layout.table, well_frame, random_);
    } else {
      std::normal_distribution<float> noise(0, kDryNoiseVolts);
      for (std::complex<float>& value : well_frame.volts) value = {noise(random_), noise(random_)};
    }
    well.scatter(well_frame.volts, volts);
  }
  return volts;
}

}  // namespace eit::emulator
