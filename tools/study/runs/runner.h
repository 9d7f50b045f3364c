#pragma once

#include <functional>

#include "tools/study/runs/plan.h"
#include "tools/study/runs/results.h"

namespace eit {

/// Makes each run of the study that `results` lacks, through the same pipeline as any other frame set. Processes that
/// share the results share the work, and each returns when all is there. `done` gets a line of text on each run made
/// here.
void complete(const Study& study, const Results& results, const std::function<void(const std::string&)>& done);

}  // namespace eit
