#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <vector>

#include "config/recording_section.h"
#include "daemon/recorder/backlog.h"
#include "protocol/recording/writer.h"

namespace eit {

/// The files under STATE_DIR/recordings: names them, rotates them and repairs them. Its calls wait for the disk.
class Archive {
 public:
  explicit Archive(const Recording& settings) : settings_(settings) {}

  struct Outcome {
    bool kept = false;        ///< If not, offer the job again: it then goes to a new file.
    std::string problem;      ///< What failed, which something can even if the job was kept.
    std::uint64_t bytes = 0;  ///< By which a file grew, not counting its first batch.
  };

  Outcome write(const Job& job);

  /// The one being written; empty if there is none.
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

  /// Notes that a crash may have left something under this folder.
  void suspect(const std::filesystem::path& folder);

  /// Looks at such files for about this long, the latest first. True if there are more.
  bool repair(std::chrono::milliseconds budget);

 private:
  [[nodiscard]] bool should_rotate(const Batch& batch) const;
  void start_file(const Batch& batch);
  void close();
  void carry(const Batch& batch);

  Recording settings_;
  std::shared_ptr<const Description> target_;
  Batch carried_;  ///< The instrument, baseline and regions in force, which each new file repeats.
  std::unique_ptr<RecordingWriter> writer_;
  std::filesystem::path file_;
  std::chrono::steady_clock::time_point opened_;
  std::vector<std::filesystem::path> suspects_;
};

}  // namespace eit
