#include "tools/eitlab/reanalysis_directory.h"

#include <fcntl.h>
#include <sys/file.h>

#include <format>
#include <sstream>

#include "protocol/recording/reader.h"
#include "protocol/util/durable.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit {
namespace {

constexpr std::string_view kCheckpointExtension = ".checkpoint";
constexpr std::size_t kMaxCheckpointBytes = std::size_t{1} << 30;

std::string format_checkpoint_name(std::size_t frame_count) {
  return std::format("{}{}", frame_count, kCheckpointExtension);
}

/// Text for the objects, and then the warm state's bytes. Only the same build reads it.
std::string encode_checkpoint(const Checkpoint& checkpoint) {
  std::string bytes = std::format("{} {}\n", checkpoint.tracked_objects.size(), checkpoint.warm_state.size());
  for (const auto& [name, x_mm, y_mm, radius_mm] : checkpoint.tracked_objects) {
    bytes += std::format("{} {} {}:{}\n", x_mm, y_mm, radius_mm, name);
  }
  return bytes.append(reinterpret_cast<const char*>(checkpoint.warm_state.data()),
                      sizeof(float) * checkpoint.warm_state.size());
}

}  // namespace

std::filesystem::path create_partial_directory(const std::filesystem::path& target) {
  namespace fs = std::filesystem;
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target))) {
    throw InputError(std::format("{} exists, and is never overwritten. Give a new directory.", target.string()));
  }
  fs::path partial = target.string() + ".partial";
  std::error_code error;
  fs::create_directories(partial, error);
  if (error) throw InputError(std::format("cannot create {}: {}.", partial.string(), error.message()));
  return partial;
}

void require_run_key(const std::filesystem::path& directory, const std::string& run_key) {
  const std::filesystem::path key_file = directory / kRunKeyFileName;
  if (std::filesystem::exists(key_file) && read_text(key_file, kMaxCheckpointBytes) == run_key) return;
  throw InputError(
      std::format("{} exists, and is not a re-analysis with this input, reference, settings and software. Remove "
                  "it, or give another --output.",
                  directory.string()));
}

ReanalysisDirectory::ReanalysisDirectory(std::filesystem::path target, const std::string& run_key)
    : target_(std::move(target)), partial_(create_partial_directory(target_)) {
  namespace fs = std::filesystem;
  lock_ = Descriptor(open(partial_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(std::format("another process is writing {}. Wait for it to end.", partial_.string()));
  }
  const fs::path key_file = partial_ / kRunKeyFileName;
  if (fs::is_empty(partial_) || (fs::exists(key_file) && list_h5_files(partial_).empty())) {
    write_durably(key_file, run_key);
  }
  require_run_key(partial_, run_key);
}

Checkpoint ReanalysisDirectory::read_checkpoint() const {
  if (list_h5_files(partial_).empty()) return {};
  Checkpoint checkpoint{.frame_count = RecordingReader(partial_).frame_count()};
  const std::filesystem::path file = partial_ / format_checkpoint_name(checkpoint.frame_count);
  std::istringstream stream(read_bytes(file, checked_file_size(file, kMaxCheckpointBytes)));
  std::size_t object_count = 0;
  std::size_t value_count = 0;
  (stream >> object_count >> value_count).ignore();
  while (stream && checkpoint.tracked_objects.size() < object_count) {
    Region& object = checkpoint.tracked_objects.emplace_back();
    std::getline((stream >> object.x_mm >> object.y_mm >> object.radius_mm).ignore(), object.name);
  }
  checkpoint.warm_state.resize(std::min(value_count, stream.view().size()));
  if (!stream.read(reinterpret_cast<char*>(checkpoint.warm_state.data()),
                   sizeof(float) * checkpoint.warm_state.size())) {
    throw InputError(std::format("{} is damaged. Remove its directory to start again.", file.string()));
  }
  return checkpoint;
}

void ReanalysisDirectory::start_file(const Description& description) {
  writer_.reset();
  const std::string name = std::format("{:06}-reanalyzed.h5", list_h5_files(partial_).size() + 1);
  writer_ = std::make_unique<RecordingWriter>(partial_ / name, description);
}

void ReanalysisDirectory::write(const Batch& batch, const Checkpoint& checkpoint) {
  // In this order, a checkpoint matches the recordings whenever the process is killed.
  const std::filesystem::path file = partial_ / format_checkpoint_name(checkpoint.frame_count);
  write_durably(file, encode_checkpoint(checkpoint));
  writer_->write(batch);
  remove_checkpoints_except(file);
}

bool ReanalysisDirectory::has_results() const { return RecordingReader(partial_).trend_count() > 0; }

void ReanalysisDirectory::discard() {
  writer_.reset();
  std::filesystem::remove_all(partial_);
}

void ReanalysisDirectory::commit() {
  writer_.reset();
  std::filesystem::rename(partial_, target_);
  partial_ = target_;
  remove_checkpoints_except({});
  sync_path(target_.parent_path());
}

void ReanalysisDirectory::remove_checkpoints_except(const std::filesystem::path& kept) const {
  for (const auto& entry : std::filesystem::directory_iterator(partial_)) {
    if (entry.path().extension() == kCheckpointExtension && entry.path() != kept) std::filesystem::remove(entry.path());
  }
}

}  // namespace eit
