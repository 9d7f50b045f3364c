#include "tools/eitlab/reanalysis_plate_directory.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <format>

#include "protocol/recording/plate_directory.h"
#include "protocol/util/durable.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "tools/eitlab/reanalysis_directory.h"

namespace eit {
namespace {

constexpr std::size_t kMaxNoteBytes = 16 << 20;
/// A file, since NFS does not lock directories across hosts.
constexpr std::string_view kLockFileName = ".lock";

}  // namespace

ReanalysisPlateDirectory::ReanalysisPlateDirectory(std::filesystem::path target, const std::string& run_key)
    : target_(std::move(target)), partial_(create_partial_directory(target_)) {
  namespace fs = std::filesystem;
  const fs::path key_file = partial_ / kRunKeyFileName;
  // Jobs start together, so one at a time checks for the key, under a lock of its own.
  const Descriptor key_lock(open((partial_ / ".key-lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  lock_ = Descriptor(open((partial_ / kLockFileName).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (flock(lock_.get(), LOCK_SH) != 0 || flock(key_lock.get(), LOCK_EX) != 0) {
    throw InputError(std::format("cannot lock {}: {}.", partial_.string(), os_error()));
  }
  const auto is_hidden = [](const fs::path& path) { return path.filename().string().starts_with('.'); };
  if (std::ranges::all_of(fs::directory_iterator(partial_), is_hidden)) write_durably(key_file, run_key);
  require_run_key(partial_, run_key);
}

std::filesystem::path ReanalysisPlateDirectory::get_reason_path(const std::string& well) const {
  return partial_ / (well + ".unusable.txt");
}

bool ReanalysisPlateDirectory::is_well_finished(const std::string& well) const {
  return std::filesystem::exists(get_well_path(well)) || std::filesystem::exists(get_reason_path(well));
}

void ReanalysisPlateDirectory::mark_well_unusable(const std::string& well, const std::string& reason) const {
  write_durably(get_reason_path(well), reason);
}

bool ReanalysisPlateDirectory::commit_if_complete(const std::vector<WellInput>& wells) {
  // Whoever holds the lock now comes here later, or is here already.
  flock(lock_.get(), LOCK_UN);
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) return false;
  std::vector<WellTreatment> plate;
  std::string last_reason;
  std::size_t unusable_count = 0;
  for (const WellInput& input : wells) {
    WellTreatment& well = plate.emplace_back(input.treatment.value());
    if (!is_well_finished(well.well)) return false;
    if (std::filesystem::exists(get_well_path(well.well))) continue;
    ++unusable_count;
    last_reason = read_text(get_reason_path(well.well), kMaxNoteBytes);
    if (well.exclude_reason.empty()) well.exclude_reason = last_reason;
  }
  if (unusable_count == wells.size()) {
    std::filesystem::remove_all(partial_);
    throw InputError(std::format("no well can be imaged. Well {}: {}", plate.back().well, last_reason));
  }
  write_plate(partial_, plate);
  std::filesystem::rename(partial_, target_);
  sync_path(target_.parent_path());
  return true;
}

}  // namespace eit
