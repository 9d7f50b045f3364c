#include "tools/eitlab/staged_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <format>
#include <fstream>
#include <random>

#include "drivers/files/text.h"
#include "protocol/recording/reader.h"
#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"
#include "recon/nn/redn/model.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 10> kInputExtensions{".eit", ".setup", ".json", ".csv", ".tsv",
                                                            ".txt", ".dat",   ".mat",  ".npy", ".npz"};

std::array<std::atomic<const char*>, 2> staged_paths;

void remove_staged_and_stop(int signal) {
  for (const auto& slot : staged_paths) {
    if (const char* path = slot) unlink(path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup ignores stays ignored.
    if (std::signal(signal, remove_staged_and_stop) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // These would end the program with no chance to clean up. Ignored, they become errors of the write.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

void swap_slot(const char* from, const char* to) {
  for (auto& slot : staged_paths) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

bool has_input_extension(const fs::path& file) { return std::ranges::contains(kInputExtensions, extension_of(file)); }

bool is_input(const fs::path& target, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  if (!fs::exists(target, ignored)) return false;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(target, input, ignored)) return true;
    for (const auto& entry : fs::directory_iterator(input, ignored)) {
      if (has_input_extension(entry.path()) && fs::equivalent(target, entry.path(), ignored)) return true;
    }
  }
  return false;
}

}  // namespace

StagedFile::StagedFile(const fs::path& target, const std::vector<fs::path>& inputs, std::string_view allowed)
    : target_(target) {
  std::error_code error;
  if (target == kStandardOutputPath) {
    const fs::path directory = fs::temp_directory_path(error);
    if (error) fail(error.value());
    create_staging_file(directory, 0600);
    return;
  }
  const fs::path resolved = fs::weakly_canonical(fs::absolute(target, error), error);
  if (error) fail(error.value());
  if (is_input(resolved, inputs)) {
    throw InputError(std::format("{} is an input, and is never overwritten. Choose another output.", target.string()));
  }
  if (const bool recording = is_recording(resolved); recording || redn::is_model(resolved)) {
    throw InputError(std::format("{} is a {}, and is never overwritten. Choose another output.", target.string(),
                                 recording ? "recording" : "trained model"));
  }
  if (has_input_extension(resolved) && extension_of(resolved) != allowed) {
    throw InputError(
        std::format("{} is named like an input, and an input is never overwritten. Give it the "
                    "extension of what it is, such as .h5 or .png.",
                    resolved.string()));
  }
  if (!resolved.has_filename() || (fs::exists(resolved, error) && !fs::is_regular_file(resolved, error))) {
    throw InputError(
        std::format("{} is a directory or a device. Give a file name, or - for standard output.", target.string()));
  }
  target_ = resolved;
  if (fs::exists(target_, error) && access(target_.c_str(), W_OK) != 0) fail(errno);
  create_staging_file(target_.parent_path(), 0666);
}

void StagedFile::create_staging_file(const fs::path& directory, unsigned permissions) {
  staged_ = directory / std::format(".eitlab-{:08x}.part", std::random_device{}());
  handle_signals();
  swap_slot(nullptr, staged_.c_str());
  descriptor_ = open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
  if (descriptor_ < 0) {
    swap_slot(staged_.c_str(), nullptr);
    fail(errno);
  }
}

StagedFile::~StagedFile() {
  close(descriptor_);
  unlink(staged_.c_str());
  swap_slot(staged_.c_str(), nullptr);
}

void StagedFile::write(std::string_view bytes) const {
  if (!write_all(descriptor_, bytes)) fail(errno);
}

void StagedFile::require_space(std::uintmax_t bytes) const {
  std::error_code error;
  const std::uintmax_t available = fs::space(staged_, error).available;
  if (!error && available < bytes) {
    throw InputError(
        std::format("{} needs {:.1f} MB, but its disk has {:.1f} MB free. Free some space, or write it "
                    "elsewhere.",
                    target_.string(), bytes / 1e6, available / 1e6));
  }
}

void StagedFile::copy_to_standard_output() const {
  std::ifstream stream(staged_, std::ios::binary);
  std::string block(1 << 20, '\0');
  while (stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0) {
    if (write_all(STDOUT_FILENO, std::string_view(block).substr(0, stream.gcount()))) continue;
    // The reader has exited, as `head` does. End like any other program in a pipeline.
    if (errno == EPIPE) remove_staged_and_stop(SIGPIPE);
    fail(errno);
  }
  if (!stream.eof()) fail(EIO);
}

void StagedFile::commit() {
  if (target_ == kStandardOutputPath) return copy_to_standard_output();
  if (fsync(descriptor_) != 0 || std::rename(staged_.c_str(), target_.c_str()) != 0) fail(errno);
}

void StagedFile::fail(int error) const {
  if (target_ == kStandardOutputPath) {
    throw InputError(std::format("cannot write to standard output, or stage it in $TMPDIR: {}.", std::strerror(error)));
  }
  throw InputError(std::format("cannot write {}: {}. Check that its folder exists, may be written to and has room.",
                               target_.string(), std::strerror(error)));
}

}  // namespace eit
