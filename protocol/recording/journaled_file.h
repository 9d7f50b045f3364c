#pragma once

// A file that changes in atomic steps, whatever a crash or a power cut drops, tears or reorders.
//
// Writes gather in memory. A commit first adds to the end of the file, and syncs,
//
//     the new bytes | the patches: {offset, length, bytes} ... | {old size, new size, CRC-32 of all this, "eitdjrnl"}
//
// Only then does it patch the old bytes, sync again, and cut off the journal. So a file that does not end in a whole
// journal is as some commit left it, and one that does needs only its patches. The numbers are little-endian uint64.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "protocol/util/descriptor.h"

namespace eit {

enum class Repair { kNotNeeded, kDone, kInUse };

/// Completes an interrupted commit, in place and with no more room. Leaves alone a file that is being written, and any
/// that has no journal. Throws std::system_error.
Repair repair_file(const std::filesystem::path& file);

/// Failures are std::system_error, which names the path.
class JournaledFile {
 public:
  enum class Access {
    kCreate,  ///< Holds a shared flock, which lets HDF5's readers in and keeps its writers and repair_file out.
    kRead,    ///< Sees the last commit, also an interrupted one. Takes no lock.
  };

  JournaledFile(std::filesystem::path path, Access access);

  [[nodiscard]] std::uint64_t size() const { return stored_ + tail_.size(); }

  /// Zeros beyond the end. A reader's call fails once the file has `changed`, so that it never mixes two commits.
  void read(std::uint64_t offset, std::span<char> bytes) const;

  /// Whether another has written to it since it was opened.
  [[nodiscard]] bool changed() const;

  /// Whether its last name was deleted.
  [[nodiscard]] bool unlinked() const;

  // These two touch only memory.
  void write(std::uint64_t offset, std::span<const char> bytes);
  void grow(std::uint64_t size);

  // A commit is these two. After a failure of either, write no more.
  /// On return the changes are safe. On failure the file is as it was.
  void write_journal();
  /// On failure, repair_file does the same later.
  void apply_journal();

 private:
  friend Repair repair_file(const std::filesystem::path& file);

  struct Patch {
    std::uint64_t offset;
    std::string bytes;
  };

  struct Version {
    std::uint64_t size;
    std::int64_t modified_ns;

    bool operator==(const Version&) const = default;
  };

  JournaledFile(std::filesystem::path path, int flags);

  [[nodiscard]] Version version() const;
  void load_journal();
  void read_at(std::uint64_t offset, std::span<char> bytes) const;
  void write_at(std::uint64_t offset, std::span<const char> bytes) const;
  void require(bool done) const;

  std::filesystem::path path_;
  Descriptor descriptor_;
  bool reading_ = false;
  Version opened_{};
  bool interrupted_ = false;    ///< It ends in a journal.
  std::uint64_t stored_ = 0;    ///< The size as of the last commit.
  std::vector<Patch> patches_;  ///< Below `stored_`, oldest first.
  std::string tail_;            ///< From `stored_` on.
};

}  // namespace eit
