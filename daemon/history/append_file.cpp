#include "daemon/history/append_file.h"

#include <fcntl.h>

#include <algorithm>
#include <tuple>

namespace eit::history {

AppendFile::AppendFile(std::filesystem::path path) : path_(std::move(path)) {
  if (std::filesystem::exists(path_)) stored_ = std::filesystem::file_size(path_);
}

bool AppendFile::has_lost_bytes() const {
  if (stored_ == 0) return false;
  std::error_code error;
  const std::uintmax_t byte_count = std::filesystem::file_size(path_, error);
  return error ? error == std::errc::no_such_file_or_directory : byte_count < stored_;
}

void AppendFile::cut(std::size_t size) {
  overlong_ = overlong_ || size < stored_;
  stored_ = std::min(stored_, size);
  tail_.resize(std::min(tail_.size(), size - stored_));
}

void AppendFile::write() {
  if (tail_.empty() && !overlong_) return;
  const auto fail = [&] { throw std::system_error(errno, std::generic_category(), path_.string()); };
  const Descriptor file(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file || (overlong_ && ::ftruncate(file.get(), static_cast<off_t>(stored_)) != 0)) fail();
  overlong_ = false;
  while (!tail_.empty()) {
    const ssize_t written = ::pwrite(file.get(), tail_.data(), tail_.size(), static_cast<off_t>(stored_));
    if (written < 0) fail();
    stored_ += written;
    tail_.erase(0, written);
  }
  tail_.shrink_to_fit();
}

std::string AppendFile::Reader::read(std::size_t offset, std::size_t count) {
  const std::size_t stored = file_->stored_;
  std::string bytes(offset < stored ? std::min(count, stored - offset) : 0, '\0');
  if (!bytes.empty()) {
    if (!descriptor_) descriptor_ = Descriptor(::open(file_->path_.c_str(), O_RDONLY | O_CLOEXEC));
    std::ignore = ::pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  }
  return bytes.append(file_->tail_, std::max(offset, stored) - stored, count - bytes.size());
}

}  // namespace eit::history
