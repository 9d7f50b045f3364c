#include "daemon/fit_events.h"

#include <format>

namespace eit {
namespace {

/// A plate that is being moved steps its gains in many successive frame sets.
constexpr Seconds kMinGainStepInterval{1};

}  // namespace

std::vector<FitEvents::Event> FitEvents::update(const ImageSet& images, std::uint64_t frame,
                                                Clock::time_point arrived) {
  std::vector<Event> events;
  if (images.gain_step > 0 && (!last_gain_step_ || arrived - *last_gain_step_ >= kMinGainStepInterval)) {
    last_gain_step_ = arrived;
    events.emplace_back("gain-step",
                        std::format("The channel gains stepped by up to {:.2f}% at frame {}, as when a plate is put "
                                    "back. The step was absorbed; no new baseline is needed.",
                                    100 * images.gain_step, frame),
                        false);
  }
  if (!debouncer_.update(images.reliable, arrived)) return events;
  const bool reliable = debouncer_.is_reliable();
  events.emplace_back(reliable ? "reliable" : "unreliable",
                      std::format("Results are {} at frame {}: the misfit is {:.3g}.",
                                  reliable ? "reliable again" : "unreliable", frame, images.misfit),
                      !reliable);
  return events;
}

}  // namespace eit
