#pragma once

// After a baseline is undone, the frame sets that were imaged against it are imaged again. The results go into
// EXPERIMENT/reimaged/N.hdf5: a recording without frame sets, whose trends, spheroids and images replace those of its
// span. It has one baseline, one entry of regions at the start of the span, and one event at its end.

#include <filesystem>
#include <string_view>
#include <vector>

#include "protocol/recording/contents.h"

namespace eit {

inline constexpr std::string_view kReimagedDirectoryName = "reimaged";
/// Not .h5, so that a search for the recordings does not find these files.
inline constexpr std::string_view kReimagedExtension = ".hdf5";

struct ReimagedSpan {
  std::filesystem::path file;
  StoredRegions regions;  ///< Those that its trends were measured in.
  wire::Event event;

  [[nodiscard]] double from_s() const { return regions.elapsed_s; }
  [[nodiscard]] double to_s() const { return event.elapsed_s; }
};

/// From the oldest; a later one takes precedence. Empty unless `experiment_directory` is a directory.
std::vector<std::filesystem::path> list_reimaged_files(const std::filesystem::path& experiment_directory);

/// Throws InputError.
ReimagedSpan read_reimaged_span(const std::filesystem::path& file);

}  // namespace eit
