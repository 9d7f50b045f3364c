#include "tools/eitlab/fit_summary.h"

#include <algorithm>
#include <format>

#include "protocol/util/text.h"
#include "tools/eitlab/count_text.h"

namespace eit {
namespace {

constexpr std::size_t kMaxListedGainSteps = 5;

}  // namespace

std::string describe_object(const Spheroid& object) {
  const std::string identity = std::format("{} at ({:.2f}, {:.2f}) mm", object.id, object.x_mm, object.y_mm);
  if (object.kind == ObjectKind::kSpheroid) {
    return std::format("Spheroid {}: diameter {:.3f} ± {:.3f} mm, volume {:.3g} ± {:.2g} mm³.", identity,
                       object.diameter_mm, object.diameter_sd_mm, object.volume_mm3, object.volume_sd_mm3);
  }
  return std::format("Object {}: {}, so it has no diameter.", identity,
                     object.kind == ObjectKind::kBubble ? "a bubble" : "not spherical");
}

void FitSummary::add(std::size_t frame_number, const ImageSet& images, const std::function<std::string()>& diagnose) {
  ++frame_count_;
  last_frame_number_ = frame_number;
  max_misfit_ = std::max(max_misfit_, images.misfit);
  if (!images.reliable) {
    if (unreliable_count_++ == 0) {
      first_unreliable_ = frame_number;
      if (diagnose) cause_line_ = std::format("The likeliest cause, in frame {}: {}\n", frame_number, diagnose());
    }
    last_unreliable_ = frame_number;
  }
  if (images.gain_step != 0 && ++gain_step_count_ <= kMaxListedGainSteps) {
    first_gain_steps_.emplace_back(frame_number, images.gain_step);
  }
  last_objects_ = images.spheroids;
}

std::string FitSummary::format_text() const {
  return frame_count_ == 0 ? "" : format_reliability() + format_gain_steps() + format_objects();
}

std::string FitSummary::format_reliability() const {
  if (unreliable_count_ == 0) {
    return std::format("Every imaged frame set is reliable. The largest misfit is {:.3g}.\n", max_misfit_);
  }
  const std::string frames =
      unreliable_count_ == 1 ? std::format("is unreliable, frame {}", first_unreliable_)
                             : std::format("are unreliable, from frame {} to {}", first_unreliable_, last_unreliable_);
  return std::format("{} of {} {}: the model does not explain the voltages. The largest misfit is {:.3g}.\n{}",
                     unreliable_count_, format_count(frame_count_, "imaged frame set"), frames, max_misfit_,
                     cause_line_);
}

std::string FitSummary::format_gain_steps() const {
  if (gain_step_count_ == 0) return "";
  const std::string steps = comma_list(first_gain_steps_, [](const GainStep& step) {
    return std::format("{:.2f}% at frame {}", 100 * step.size, step.frame_number);
  });
  return std::format("Absorbed {} in the channel gains: {}{}.\n", format_count(gain_step_count_, "step"), steps,
                     gain_step_count_ > kMaxListedGainSteps ? ", and later ones" : "");
}

std::string FitSummary::format_objects() const {
  if (!last_objects_) return "";
  std::string text = std::format("The last imaged frame set, frame {}, {}has ", last_frame_number_,
                                 last_unreliable_ == last_frame_number_ ? "is unreliable and " : "");
  if (last_objects_->empty()) return text + "no spheroid.\n";
  text += format_count(last_objects_->size(), "object") + " (± is one standard deviation):\n";
  for (const Spheroid& object : *last_objects_) text += std::format("  {}\n", describe_object(object));
  return text;
}

}  // namespace eit
