#pragma once

#include <algorithm>
#include <thread>

#include "tools/eitlab/reconstruct.h"

namespace eit {

struct ReanalyzeOptions {
  ReconstructOptions files;  ///< Its `input`, `config`, `output`, `reference` and `well` are used.

  // For a plate. This process takes the wells whose index, modulo `job_count`, is `job_index`.
  std::size_t job_index = 0;
  std::size_t job_count = 1;
  std::size_t thread_count = std::max(1U, std::thread::hardware_concurrency());
};

/// Images the raw frame sets of an experiment or a plate again, and writes them with the new results, the marks and the
/// times as a directory of the same kind. It continues an interrupted run. Throws InputError.
void reanalyze(ReanalyzeOptions options);

}  // namespace eit
