#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "drivers/files/plate_wells.h"
#include "protocol/util/descriptor.h"

namespace eit {

/// The output of `reanalyze` for a plate. Several processes may write different wells into TARGET.partial, and the last
/// of them renames it. Any thread may call the const members.
class ReanalysisPlateDirectory {
 public:
  /// Continues a partial directory with the same `run_key`. Throws InputError if `target` has files, or if the partial
  /// directory is of another run.
  ReanalysisPlateDirectory(std::filesystem::path target, const std::string& run_key);

  /// The target of the well's ReanalysisDirectory.
  [[nodiscard]] std::filesystem::path get_well_path(const std::string& well) const { return partial_ / well; }

  [[nodiscard]] bool is_well_finished(const std::string& well) const;

  /// Finishes a well without recordings. The plate map will exclude it with `reason`.
  void mark_well_unusable(const std::string& well, const std::string& reason) const;

  /// If every well is finished and no other process is working, writes the plate map and renames the directory. Call it
  /// once. If no well is usable it removes the directory instead, and throws InputError.
  bool commit_if_complete(const std::vector<WellInput>& wells);

 private:
  [[nodiscard]] std::filesystem::path get_reason_path(const std::string& well) const;

  std::filesystem::path target_;
  std::filesystem::path partial_;
  Descriptor lock_;  ///< Shared while working, and exclusive for the commit.
};

}  // namespace eit
