#pragma once

#include <optional>

#include "config/section.h"
#include "protocol/types/imaging.h"
#include "protocol/types/source.h"

namespace eit {

inline constexpr int kMaxIterations = 1'000'000;
inline constexpr Range kNetworkWidth{2, 64};
inline constexpr Range kLearningRate{1e-7, 0.1};

Imaging read_imaging(const Section& section, const std::optional<Source>& source);

}  // namespace eit
