#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "protocol/recording/writer.h"
#include "protocol/util/descriptor.h"

namespace eit {

/// The file that identifies a run: its input, reference, settings and software.
inline constexpr std::string_view kRunKeyFileName = "reanalysis.txt";

/// Returns TARGET.partial, which may exist already. Throws InputError if `target` has files.
std::filesystem::path create_partial_directory(const std::filesystem::path& target);

/// Throws InputError unless `directory` has this key.
void require_run_key(const std::filesystem::path& directory, const std::string& run_key);

/// What a re-analysis needs to continue after the frame sets that it has written.
struct Checkpoint {
  std::size_t frame_count = 0;
  std::vector<float> warm_state;
  std::vector<Region> tracked_objects;
};

/// The output of `reanalyze`. It is written as TARGET.partial, which survives a kill, and is renamed by `commit`.
class ReanalysisDirectory {
 public:
  /// Continues a partial directory with the same `run_key`. Throws InputError if `target` has files, if the partial
  /// directory is of another run, or if another process is writing it.
  ReanalysisDirectory(std::filesystem::path target, const std::string& run_key);

  /// Where the earlier runs stopped.
  [[nodiscard]] Checkpoint read_checkpoint() const;

  /// Further batches go into a new file.
  void start_file(const Description& description);

  /// `checkpoint` is the state after `batch`.
  void write(const Batch& batch, const Checkpoint& checkpoint);

  /// False if no frame set that was written has been imaged.
  [[nodiscard]] bool has_results() const;

  void commit();
  void discard();

 private:
  void remove_checkpoints_except(const std::filesystem::path& kept) const;

  std::filesystem::path target_;
  std::filesystem::path partial_;
  Descriptor lock_;
  std::unique_ptr<RecordingWriter> writer_;
};

}  // namespace eit
