#!/usr/bin/env bash
# Builds the reconstruction and the daemon's scheduler against the LibTorch of `python3`'s PyTorch, or the one on
# CMAKE_PREFIX_PATH, then runs their tests and benchmarks on the CPU and on the GPU, if there is one. Arguments name the
# tables: `plate`, or those of recon_benchmark.
set -euo pipefail
cd "$(dirname "$0")"

torch=${CMAKE_PREFIX_PATH:-$(python3 -c 'import torch; print(torch.utils.cmake_prefix_path)')}
cmake -B build -DCMAKE_PREFIX_PATH="$torch"
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --output-on-failure
export XDG_CACHE_HOME=$PWD/build
(($#)) || set -- plate recipe speed quality
for table; do
  if [[ $table == plate ]]; then
    build/tests/scheduler_test '[benchmark]'
  else
    build/tests/recon_benchmark "$table"
  fi
done
