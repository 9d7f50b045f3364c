#pragma once

#include <string>

#include "recon/preprocess/health/inspector.h"

namespace eit {

/// What is known of a frame set whose images are unreliable.
struct Symptoms {
  const FrameSet& reference;  ///< The baseline; in frequency difference, the frame set itself.
  const Findings& reference_findings;
  const Findings& frame_findings;
  bool is_comparison_trusted;  ///< A compared frequency and its reference both fit the model.
};

/// The likeliest cause, in sentences. It names the wiring only if another channel map explains the misfit; that search
/// takes up to seconds. `inspector` is that of `sensor` and `layout`.
std::string diagnose_misfit(const Inspector& inspector, const Sensor& sensor, const Layout& layout,
                            const Symptoms& symptoms);

/// `findings.unusable`, which is of `frame`; or else that current leaks to ground, if that explains its voltages.
std::string diagnose_unusable(const Inspector& inspector, const FrameSet& frame, const Findings& findings);

}  // namespace eit
