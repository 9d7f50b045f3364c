#include "daemon/recorder/archive.h"

#include <spdlog/spdlog.h>

#include <charconv>
#include <format>

#include "protocol/recording/journaled_file.h"
#include "protocol/recording/reader.h"
#include "protocol/util/durable.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// The number keeps the names in order when the clock steps, and the time keeps them apart when files are moved away.
fs::path next_name(const fs::path& folder) {
  unsigned last = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    unsigned number = 0;
    const char* end = std::from_chars(name.data(), name.data() + name.size(), number).ptr;
    if (*end == '-' && name.ends_with("Z.h5")) last = std::max(last, number);
  }
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return folder / std::format("{:06}-{:%Y%m%dT%H%M%S}Z.h5", last + 1, now);
}

std::string explain(const std::exception& error, const std::string& folder) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  const bool full = system != nullptr && (system->code().value() == ENOSPC || system->code().value() == EDQUOT);
  return std::format("Cannot record in {}: {}. {}; recording then resumes by itself.", folder,
                     system != nullptr ? system->code().message() : error.what(),
                     full ? "The disk is full, so free some space" : "Check the disk and the folder's permissions");
}

}  // namespace

Archive::Outcome Archive::write(const Job& job) {
  const Batch& batch = job.batch;
  if (job.target != target_) {
    close();
    target_ = job.target;
    carried_ = {};
  }
  Outcome outcome{.kept = true};
  std::size_t batches = writer_ ? writer_->batches() : 0;
  try {
    if (writer_ && should_rotate(batch)) {
      close();
      batches = 0;
    }
    if (writer_) {
      const std::uint64_t before = writer_->bytes();
      writer_->write(batch);
      outcome.bytes = writer_->bytes() - before;
    } else if (batch.frames.size() + batch.trends.size() + batch.spheroids.size() + batch.images.size() +
                   batch.events.size() + batch.baselines.size() >
               0) {
      start_file(batch);
    }
  } catch (const std::exception& error) {
    outcome = {writer_ && writer_->batches() > batches, explain(error, target_->experiment.folder)};
    if (!file_.empty()) suspects_.push_back(file_);
    close();
  }
  if (outcome.kept) carry(batch);
  return outcome;
}

bool Archive::should_rotate(const Batch& batch) const {
  if (writer_->is_moved_or_deleted()) return true;
  // So that each file has frame sets, and is an input by itself.
  if (batch.frames.empty()) return false;
  return Clock::now() - opened_ >= std::chrono::duration<double>(settings_.rotate_s) ||
         writer_->bytes() >= settings_.rotate_mb * 1e6;
}

void Archive::start_file(const Batch& batch) {
  const fs::path folder = target_->experiment.folder;
  create_folders_durably(folder);
  // Whoever made the folders may have been killed, or failed, before their names were safe.
  sync_path(folder / "..");
  sync_path(folder / "../..");
  Batch first = batch;
  if (!first.instrument) first.instrument = carried_.instrument;
  if (!first.instrument_state) first.instrument_state = carried_.instrument_state;
  first.baselines.insert_range(first.baselines.begin(), carried_.baselines);
  first.regions.insert_range(first.regions.begin(), carried_.regions);
  const fs::path name = next_name(folder);
  writer_ = std::make_unique<RecordingWriter>(name, *target_);
  opened_ = Clock::now();
  writer_->write(first);
  file_ = name;
}

void Archive::close() {
  writer_.reset();
  file_.clear();
}

void Archive::carry(const Batch& batch) {
  if (batch.instrument) carried_.instrument = batch.instrument;
  if (batch.instrument_state) carried_.instrument_state = batch.instrument_state;
  if (!batch.baselines.empty()) carried_.baselines = {batch.baselines.back()};
  if (!batch.regions.empty()) carried_.regions = {batch.regions.back()};
}

void Archive::suspect(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  try {
    for (const fs::path& file : list_h5_files(folder)) files.emplace_back(fs::last_write_time(file, error), file);
  } catch (const InputError& failure) {
    spdlog::warn("Earlier recordings were not checked: {}", failure.what());
  }
  std::ranges::sort(files);
  for (auto& [time, file] : files) suspects_.push_back(std::move(file));
}

bool Archive::repair(std::chrono::milliseconds budget) {
  for (const auto end = Clock::now() + budget; !suspects_.empty() && Clock::now() < end; suspects_.pop_back()) {
    const fs::path& file = suspects_.back();
    try {
      if (repair_file(file) == Repair::kDone) spdlog::info("Repaired {}.", file.string());
    } catch (const std::system_error& error) {
      spdlog::warn("Cannot check or repair {}: {}. eitlab can still read it.", file.string(), error.code().message());
    }
  }
  return !suspects_.empty();
}

}  // namespace eit
