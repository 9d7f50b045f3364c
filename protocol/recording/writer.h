#pragma once

#include <filesystem>
#include <memory>

#include "protocol/recording/contents.h"

namespace eit {

/// Writes one new recording. After each batch the file is whole and on the disk, so there is nothing to close.
class RecordingWriter {
 public:
  /// The file gets its name with the first batch; no file is ever replaced. One writer at a time may use a folder.
  RecordingWriter(const std::filesystem::path& file, const Description& description);
  ~RecordingWriter();

  /// Frame sets and baselines must fit the description; trends, spheroids and images, the first of their kind. Throws
  /// std::exception; then write no more, and `batches` tells whether the file holds this one.
  void write(const Batch& batch);

  [[nodiscard]] std::size_t batches() const;
  [[nodiscard]] std::uint64_t bytes() const;

  /// True if the file is no longer at its path, so that further batches would be lost to the experiment.
  [[nodiscard]] bool is_moved_or_deleted() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
