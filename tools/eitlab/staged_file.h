#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace eit {

/// The output path that stands for standard output.
inline constexpr std::string_view kStandardOutputPath = "-";

/// An output that appears whole or not at all. It is written under a hidden name in the same folder, which is removed
/// on destruction and on SIGINT, SIGTERM and SIGHUP; a file already at the target stays until `commit`.
/// kStandardOutputPath is staged in the temporary directory, since HDF5 and TIFF need a seekable file.
/// For the main thread; at most two may exist at a time.
class StagedFile {
 public:
  /// Throws InputError if `target` cannot be written, is a recording or a trained model, or is one of `inputs` or in
  /// one of them. It may not be named like an input either, except with the extension `allowed`.
  StagedFile(const std::filesystem::path& target, const std::vector<std::filesystem::path>& inputs,
             std::string_view allowed = {});
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// Where to write.
  [[nodiscard]] const std::filesystem::path& path() const { return staged_; }

  /// Adds to the file, unbuffered. Throws InputError.
  void write(std::string_view bytes) const;

  /// With links resolved.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }

  /// Throws InputError if the disk has no room for this much.
  void require_space(std::uintmax_t bytes) const;

  /// Puts the file on the disk and gives it the target's name, or copies it to standard output.
  void commit();

  /// Throws an InputError that names the target and this errno.
  [[noreturn]] void fail(int error) const;

 private:
  void create_staging_file(const std::filesystem::path& directory, unsigned permissions);
  void copy_to_standard_output() const;

  std::filesystem::path target_;
  std::filesystem::path staged_;
  int descriptor_ = -1;
};

}  // namespace eit
