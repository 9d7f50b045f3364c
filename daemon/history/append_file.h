#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "protocol/util/descriptor.h"

namespace eit::history {

/// A file that grows at its end. What is appended can be read at once, and waits in memory for `write`.
class AppendFile {
 public:
  /// The file need not exist yet. Throws std::system_error if its size cannot be had.
  explicit AppendFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::size_t size() const { return stored_ + tail_.size(); }
  [[nodiscard]] std::size_t unwritten() const { return tail_.size(); }

  /// True if another program has deleted or truncated the file.
  [[nodiscard]] bool has_lost_bytes() const;

  /// Forgets any bytes beyond `size`.
  void cut(std::size_t size);

  void append(std::string_view bytes) { tail_ += bytes; }

  /// Throws std::system_error, and can then be called again.
  void write();

  /// Holds the file open for a run of reads.
  class Reader {
   public:
    explicit Reader(const AppendFile& file) : file_(&file) {}

    /// The range must lie within the file. What the disk cannot give reads as zeros, as does a hole after a power cut.
    std::string read(std::size_t offset, std::size_t count);

   private:
    const AppendFile* file_;
    Descriptor descriptor_;
  };

 private:
  std::filesystem::path path_;
  std::size_t stored_ = 0;
  bool overlong_ = false;
  std::string tail_;
};

}  // namespace eit::history
