#pragma once

// Tables that state each measurement's electrodes in four columns: current source and sink (a, b), and the voltage's
// positive and negative electrodes (m, n).

#include <filesystem>
#include <optional>
#include <string>

#include "drivers/files/matrix.h"
#include "drivers/files/measurement_pattern.h"

namespace eit {

struct StatedPattern {
  MeasurementPattern entries;
  bool has_frequencies = false;  ///< Otherwise each entry's is 1 Hz.
};

/// The file of --pattern. Throws InputError.
StatedPattern read_pattern_file(const std::filesystem::path& file, const InputOptions& options);

struct ElectrodeTable {
  StatedPattern pattern;
  Matrix frames;  ///< A row for each frame set, and a column for each entry of the pattern.
};

/// Regroups a table with a row for each measurement. Empty if it has no electrode columns. Throws InputError, which
/// begins with `name`.
std::optional<ElectrodeTable> read_electrode_table(const Matrix& table, const std::string& name,
                                                   const InputOptions& options);

}  // namespace eit
