#include "tools/eitlab/repair.h"

#include <format>
#include <iostream>

#include "protocol/recording/journaled_file.h"
#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

void repair_one(const fs::path& path) {
  const std::size_t frames = RecordingFile(path).counts().frames;
  try {
    const Repair repair = repair_file(path);
    const char* state = repair == Repair::kDone    ? "repaired"
                        : repair == Repair::kInUse ? "in use by another program, and left alone"
                                                   : "needs no repair";
    std::println(std::cout, "{}: {}; {} frame sets.", path.string(), state, frames);
  } catch (const std::system_error& error) {
    throw InputError(std::format("cannot repair {}: {}. Repair a copy; eitlab reads the file as it is.", path.string(),
                                 error.code().message()));
  }
}

}  // namespace

void repair_recordings(const std::vector<fs::path>& paths) {
  std::size_t found = 0;
  std::size_t failed = 0;
  for (const fs::path& path : paths) {
    for (const fs::path& file : list_h5_files(path)) {
      try {
        repair_one(file);
      } catch (const InputError& error) {
        if (file != path && dynamic_cast<const NotARecording*>(&error) != nullptr) continue;
        std::cerr << "eitlab: " << error.what() << '\n';
        ++failed;
      }
      ++found;
    }
  }
  if (found == 0) throw InputError("no recording is there. Give .h5 files or folders from STATE_DIR/recordings.");
  if (failed > 0) throw InputError(std::format("{} of {} files could not be repaired.", failed, found));
}

}  // namespace eit
