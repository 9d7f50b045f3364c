#pragma once

#include <filesystem>

#include "tools/study/runs/plan.h"
#include "tools/study/runs/results.h"

namespace eit {

/// Scores those of the study's runs that `results` has, and writes study.md, study.csv and study-figures/ into
/// `folder`, in place of any earlier ones. Throws InputError if it has none.
void write_study_report(const Study& study, const Results& results, const std::filesystem::path& folder);

}  // namespace eit
