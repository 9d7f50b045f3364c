#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "protocol/wire/wire.h"

namespace eit {

struct ExperimentSummary {
  wire::Experiment experiment;     ///< Only `folder` is set if `problem` is not empty.
  double duration_s = 0;           ///< Until the last frame set.
  std::uintmax_t byte_count = 0;   ///< Of the recordings.
  std::vector<std::string> wells;  ///< Of a plate.
  std::string problem;             ///< Why the recordings cannot be read.
};

/// Of one well's or one plate's directory. Opens only the newest recordings, and never writes.
ExperimentSummary summarize_experiment(const std::filesystem::path& directory);

/// Each directory in `recordings_directory`, from the oldest. Empty if that does not exist.
std::vector<ExperimentSummary> list_experiments(const std::filesystem::path& recordings_directory);

/// A table for a terminal, with a header line.
std::string format_experiment_table(const std::vector<ExperimentSummary>& summaries);

/// Such as "2027-03-01 14:30:05 UTC".
std::string format_utc_time(std::int64_t unix_ns);

}  // namespace eit
