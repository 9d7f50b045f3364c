#include "daemon/recorder/late_batch.h"

#include <format>
#include <memory>

#include "daemon/recorder/archive.h"
#include "protocol/recording/reader.h"
#include "protocol/util/error.h"

namespace eit {

void record_late_batch(const std::filesystem::path& directory, Batch batch) {
  if (!looks_like_recording(directory)) return;
  const auto description = std::make_shared<Description>(RecordingReader(directory).description());
  description->experiment.folder = directory;
  batch.instrument_state = description->instrument_state;
  if (!Archive(Recording{}).write({.target = description, .batch = std::move(batch)}).kept) {
    throw InputError(std::format("Cannot record the change in {}. Check the disk and the directory's permissions.",
                                 directory.string()));
  }
}

}  // namespace eit
