#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "protocol/wire/wire.h"
#include "recon/analysis/dose_response.h"
#include "tools/eitlab/provenance.h"

namespace eit {

struct PlateSources {
  std::vector<std::filesystem::path> inputs;  ///< Plates, experiments of one well, and CSV files of volumes.
  std::optional<std::filesystem::path> plate_map;
  std::optional<std::string> mark;  ///< Exactly one of these two is set.
  std::optional<double> dosed_at_s;
  std::vector<std::string> wells;                         ///< Of each plate; all if empty.
  double to_s = std::numeric_limits<double>::infinity();  ///< The elapsed time at which experiments are cut off.
};

/// Where a well's volumes came from. The counts are of frame sets.
struct WellSource {
  Provenance provenance;
  std::size_t used_count = 0;
  std::size_t unreliable_count = 0;      ///< Flagged as unreliable, or without a volume.
  std::size_t other_baseline_count = 0;  ///< Measured against another baseline than that at dosing.
  std::string mark;                      ///< The text of the mark of dosing; empty if a time was given instead.
  std::optional<double> dosed_at_s;
  std::vector<wire::Event> outages;  ///< With missing files.
};

/// Both lists have one entry for each well.
struct PlateInput {
  std::vector<WellSeries> series;
  std::vector<WellSource> sources;
};

/// A well's volume is the sum over its spheroids. Throws InputError.
PlateInput read_plate_input(const PlateSources& sources);

}  // namespace eit
