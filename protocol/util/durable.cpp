#include "protocol/util/durable.h"

#include <fcntl.h>

#include "protocol/util/descriptor.h"

namespace eit {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path) {
  throw std::system_error(errno, std::generic_category(), path.string());
}

}  // namespace

void sync_path(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || ::fsync(file.get()) != 0) fail(path);
}

void create_folders_durably(const std::filesystem::path& folder) {
  if (std::filesystem::is_directory(folder)) return;
  const std::filesystem::path parent = std::filesystem::absolute(folder).parent_path();
  create_folders_durably(parent);
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  if (error) throw std::system_error(error, folder.string());
  sync_path(parent);
}

void write_durably(const std::filesystem::path& file, std::string_view bytes) {
  const std::filesystem::path staged = file.string() + ".new";
  const Descriptor out(::open(staged.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!out || !write_all(out.get(), bytes)) fail(file);
  if (::fsync(out.get()) != 0 || ::rename(staged.c_str(), file.c_str()) != 0) fail(file);
  sync_path(std::filesystem::absolute(file).parent_path());
}

}  // namespace eit
