#pragma once

#include "fluorescence/volume.h"

namespace eit::fluorescence {

struct Scores {
  /// The mean over the targets of the distance from the true centre to the found one. A target is a connected piece of
  /// the truth above a quarter of its peak. Both centres are centroids of the voxels nearest to that target, over those
  /// above half of their own peak. Where nothing is found, it is the distance to the centre of all those voxels.
  double position_mm = 0;
  double nmse = 0;  ///< |found - truth|^2 / |truth|^2, with no rescaling.
  double dice = 0;  ///< Of the voxels that reach half of each volume's peak.
};

/// Both give the mean over the rows of two [case, voxel] matrices. Throws InputError if a truth has nothing above zero.
Scores score(const RowMatrix& found, const RowMatrix& truth, const Volume& volume);
double nmse(const RowMatrix& found, const RowMatrix& truth);

}  // namespace eit::fluorescence
