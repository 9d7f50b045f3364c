#!/usr/bin/env bash
# Usage: pack.sh LIBRARIES_PREFIX CATCH2_SOURCE.tar.gz OUT.tar.gz
# Packs recon/, the daemon's scheduler, their tests and the libraries that they need, to build with CMake and LibTorch
# alone.
set -euo pipefail
libraries=$1 catch_archive=$2 archive=$3

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/eitd-recon
headers=$root/third_party
mkdir -p "$headers/nlohmann"

cp -r --parents CMakeLists.txt LICENSE cmake config daemon protocol recon tests/CMakeLists.txt tests/daemon/scheduler \
  tests/recon tests/tools/study/runs tools/emulator/defects tools/study/runs "$root"
cp tools/bundle/check.sh "$root"
cp -r "$libraries"/include/{eigen3/Eigen,eigen3/unsupported,fmt,hwy,spdlog} "$headers"
cp -r "$libraries"/include/nlohmann/{json_fwd.hpp,detail} "$headers/nlohmann"

tar -xzf "$catch_archive" -C "$headers" --strip-components=2 --wildcards '*/extras/catch_amalgamated.*'
grep -rhoP '(?<=#include <)catch2/[^>]+' "$root/tests" | sort -u | while read -r header; do
  mkdir -p "$(dirname "$headers/$header")"
  echo '#include <catch_amalgamated.hpp>' >"$headers/$header"
done

tar -czf "$archive" -C "$stage" eitd-recon
echo "$archive"
