#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fluorescence/volume.h"
#include "tools/eitlab/staged_file.h"

/// The files of `eitlab fmt`. Everything here throws InputError.
namespace eit {

/// A table of finite real numbers, turned if need be so that its rows have `length` values. For messages, `option` is
/// what chooses a `variable` in a MATLAB file, and `what` says what there are `length` of.
RowMatrix read_rows(const std::filesystem::path& file, const std::string& variable, const std::string& option,
                    Eigen::Index length, const std::string& what);

/// True of an HDF5 file that is not MATLAB's.
bool is_hdf5(const std::filesystem::path& file);

/// A dataset of an HDF5 file, with each case as a row of `length` values. If the file names a subject, it must be this.
RowMatrix read_dataset(const std::filesystem::path& file, const std::string& name, Eigen::Index length,
                       const std::string& subject);

struct FmtDataset {
  std::string name;
  const RowMatrix& rows;
  std::string row_axis;
  std::string column_axis;  ///< Empty for volumes, which are stored as [row, z_mm, y_mm, x_mm].
};

void write_datasets(const StagedFile& file, const std::vector<FmtDataset>& datasets, const fluorescence::Volume& volume,
                    const std::string& subject);

/// Draws the first few rows side by side, seen from above: the largest value along z, over the largest of all.
/// Unless `square`, the corners are left out.
void draw_volumes(const StagedFile& file, const RowMatrix& volumes, const fluorescence::Volume& volume, bool square);

}  // namespace eit
