#pragma once

// The meshes of ForwardOperator.

#include "recon/forward/mesh.h"

namespace eit {

inline constexpr Resolution kDiscResolution{.core = 0.04, .edge = 0.08, .growth = 0.4};
inline constexpr Resolution kFineWellResolution{.core = 0.04, .edge = 0.2, .growth = 0.4, .rise = 0.06};
/// For the nonlinear part of a well's response, which every solve() pays for.
inline constexpr Resolution kCoarseWellResolution{.core = 0.09, .edge = 1, .growth = 1, .rise = 0.14};

}  // namespace eit
