#pragma once

#include <cstdint>

#include "protocol/recording/journaled_file.h"

namespace eit {

/// A property for HighFive's FileAccessProps: HDF5 then does all its reading and writing through `file`, which must
/// outlive it. So HDF5 never meets a failed write, from which it could not recover, and each flush can be one commit.
struct JournaledAccess {
  JournaledFile* file;

  void apply(std::int64_t list) const;
};

}  // namespace eit
