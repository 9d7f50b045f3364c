#pragma once

#include "tools/eitlab/staged_file.h"
#include "tools/study/scene_file.h"

namespace eit {

/// Writes each frame set's true images and, as docs/scenes.md lists them, its hours and spheroids. Throws InputError.
void write_truth(const StagedFile& file, const SceneFile& scene, const SimulatedCase& simulated);

}  // namespace eit
