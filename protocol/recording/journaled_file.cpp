#include "protocol/recording/journaled_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace eit {
namespace {

constexpr std::array<char, 8> kMagic{'e', 'i', 't', 'd', 'j', 'r', 'n', 'l'};

/// Far above any commit. It bounds what a damaged file can make a reader allocate.
constexpr std::uint64_t kMaxJournalBytes = std::uint64_t{1} << 28;

struct PatchHeader {
  std::uint64_t offset;
  std::uint64_t length;
};

struct Trailer {
  std::uint64_t old_size = 0;
  std::uint64_t new_size = 0;
  std::uint64_t crc = 0;
  std::array<char, 8> magic = kMagic;
};

template <typename T>
std::span<char> bytes_of(T& value) {
  return {reinterpret_cast<char*>(&value), sizeof value};
}

std::uint64_t checksum(std::string_view fresh, std::string_view patches, Trailer trailer) {
  uLong crc = 0;
  for (const std::string_view piece : {fresh, patches, {bytes_of(trailer).data(), offsetof(Trailer, crc)}}) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  return crc;
}

/// Copies what two ranges of a file have in common.
void overlay(std::uint64_t from_offset, std::string_view from, std::uint64_t to_offset, std::span<char> to) {
  const std::uint64_t begin = std::max(from_offset, to_offset);
  const std::uint64_t end = std::min(from_offset + from.size(), to_offset + to.size());
  if (begin < end) std::memcpy(&to[begin - to_offset], &from[begin - from_offset], end - begin);
}

}  // namespace

Repair repair_file(const std::filesystem::path& file) {
  if (!JournaledFile(file, JournaledFile::Access::kRead).interrupted_) return Repair::kNotNeeded;
  JournaledFile locked(file, O_RDWR);
  if (::flock(locked.descriptor_.get(), LOCK_EX | LOCK_NB) != 0) {
    locked.require(errno == EWOULDBLOCK);
    return Repair::kInUse;
  }
  locked.load_journal();
  if (!locked.interrupted_) return Repair::kNotNeeded;
  // After a kill the journal may be only in the system's cache.
  locked.require(::fdatasync(locked.descriptor_.get()) == 0);
  locked.apply_journal();
  return Repair::kDone;
}

// O_NONBLOCK, so that a pipe with a recording's name holds nothing up.
JournaledFile::JournaledFile(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
  require(static_cast<bool>(descriptor_));
}

JournaledFile::JournaledFile(std::filesystem::path path, Access access)
    : JournaledFile(std::move(path), access == Access::kRead ? O_RDONLY : O_RDWR | O_CREAT | O_EXCL) {
  reading_ = access == Access::kRead;
  if (reading_) {
    load_journal();
  } else {
    // Where there are no locks, repair_file gets none either.
    ::flock(descriptor_.get(), LOCK_SH | LOCK_NB);
  }
}

void JournaledFile::load_journal() {
  opened_ = version();
  stored_ = opened_.size;
  if (stored_ < sizeof(Trailer)) return;
  const std::uint64_t end = stored_ - sizeof(Trailer);
  Trailer trailer{.magic = {}};
  read_at(end, bytes_of(trailer));
  if (trailer.magic != kMagic || trailer.old_size > trailer.new_size || trailer.new_size > end ||
      end - trailer.old_size > kMaxJournalBytes) {
    return;
  }
  std::string journal(end - trailer.old_size, 0);
  read_at(trailer.old_size, journal);
  const std::string_view fresh = std::string_view(journal).substr(0, trailer.new_size - trailer.old_size);
  std::string_view rest = std::string_view(journal).substr(fresh.size());
  if (checksum(fresh, rest, trailer) != trailer.crc) return;

  std::vector<Patch> patches;
  while (rest.size() >= sizeof(PatchHeader)) {
    PatchHeader header{};
    rest.remove_prefix(rest.copy(bytes_of(header).data(), sizeof header));
    if (header.length > std::min(rest.size(), trailer.old_size) || header.offset > trailer.old_size - header.length) {
      return;
    }
    patches.emplace_back(header.offset, std::string(rest.substr(0, header.length)));
    rest.remove_prefix(header.length);
  }
  patches_ = std::move(patches);
  stored_ = trailer.new_size;
  interrupted_ = true;
}

JournaledFile::Version JournaledFile::version() const {
  struct stat status{};
  require(::fstat(descriptor_.get(), &status) == 0);
  return {static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

bool JournaledFile::changed() const { return version() != opened_; }

bool JournaledFile::unlinked() const {
  struct stat status{};
  require(::fstat(descriptor_.get(), &status) == 0);
  return status.st_nlink == 0;
}

void JournaledFile::read(std::uint64_t offset, std::span<char> bytes) const {
  std::ranges::fill(bytes, 0);
  if (offset < stored_) read_at(offset, bytes.first(std::min(bytes.size(), stored_ - offset)));
  if (reading_ && changed()) throw std::system_error(EAGAIN, std::generic_category(), path_.string());
  for (const Patch& patch : patches_) overlay(patch.offset, patch.bytes, offset, bytes);
  overlay(stored_, tail_, offset, bytes);
}

void JournaledFile::write(std::uint64_t offset, std::span<const char> bytes) {
  if (offset < stored_) {
    patches_.emplace_back(offset, std::string(bytes.data(), std::min(bytes.size(), stored_ - offset)));
  }
  grow(offset + bytes.size());
  overlay(offset, {bytes.data(), bytes.size()}, stored_, tail_);
}

void JournaledFile::grow(std::uint64_t size) {
  if (size > this->size()) tail_.resize(size - stored_);
}

void JournaledFile::write_journal() {
  std::string patches;
  for (const Patch& patch : patches_) {
    PatchHeader header{patch.offset, patch.bytes.size()};
    patches.append(bytes_of(header).data(), sizeof header).append(patch.bytes);
  }
  Trailer trailer{stored_, size()};
  trailer.crc = checksum(tail_, patches, trailer);
  try {
    // In this order no size that the file passes through comes again, so readers need no fine clock to see a change.
    write_at(size(), patches);
    write_at(stored_, tail_);
    write_at(size() + patches.size(), bytes_of(trailer));
    require(::fdatasync(descriptor_.get()) == 0);
  } catch (const std::system_error&) {
    if (::ftruncate(descriptor_.get(), static_cast<off_t>(stored_)) == 0) ::fdatasync(descriptor_.get());
    throw;
  }
  stored_ = size();
  tail_.clear();
}

void JournaledFile::apply_journal() {
  for (const Patch& patch : patches_) write_at(patch.offset, patch.bytes);
  if (!patches_.empty()) require(::fdatasync(descriptor_.get()) == 0);
  // This needs no sync: to apply the journal again does no harm.
  require(::ftruncate(descriptor_.get(), static_cast<off_t>(stored_)) == 0);
  patches_.clear();
}

void JournaledFile::read_at(std::uint64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    require(count >= 0);
    if (count == 0) return;
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void JournaledFile::write_at(std::uint64_t offset, std::span<const char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    require(count >= 0);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void JournaledFile::require(bool done) const {
  if (!done) throw std::system_error(errno, std::generic_category(), path_.string());
}

}  // namespace eit
