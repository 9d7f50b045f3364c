#include "daemon/web/exporter.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <format>

#include "daemon/child.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit::web {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kNiceness = 15;
constexpr std::chrono::minutes kLongest{30};
constexpr std::size_t kMaxLogBytes = 16 << 20;
constexpr std::size_t kQuotedBytes = 600;

/// The export shares its disk with the recording, which matters more.
constexpr std::uintmax_t kReservedBytes = 1 << 30;

Descriptor open_file(const fs::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0600));
  return file ? std::move(file) : throw std::system_error(errno, std::generic_category(), path.string());
}

/// A folder that is there only while this is.
class Scratch {
 public:
  explicit Scratch(const fs::path& folder) : folder_(folder) { fs::create_directories(folder); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { clear(folder_); }

  static void clear(const fs::path& folder) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

 private:
  const fs::path& folder_;
};

std::string last_words(const fs::path& log) {
  const std::string text = read_bytes(log, std::min<std::size_t>(fs::file_size(log), kMaxLogBytes));
  return text.substr(text.size() - std::min(text.size(), kQuotedBytes));
}

}  // namespace

Exporter::Exporter(fs::path scratch) : scratch_(std::move(scratch)) { Scratch::clear(scratch_); }

Export Exporter::run(const ExportKind& kind, const fs::path& experiment, const ExportOptions& options,
                     const std::function<bool()>& abandoned) {
  const std::unique_lock lock(running_, std::try_to_lock);
  if (!lock) throw InputError("Another export is running. Try again when it has ended.");
  if (experiment.empty()) throw InputError("There is no experiment to export yet.");
  if (kind.needs_mark && options.mark.empty())
    throw InputError("A dose response needs the mark that was made at dosing.");
  try {
    const Scratch scratch(scratch_);
    const fs::path result = scratch_ / kind.file;
    const fs::path log = scratch_ / "log";
    const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("eitlab");
    std::vector<std::string> arguments{program, std::string(kind.command), experiment, std::string(kind.option)};
    if (!kind.is_printed) arguments.push_back(result);
    if (!options.mark.empty()) arguments.push_back("--mark=" + options.mark);
    if (options.has_latest_regions) arguments.emplace_back("--regions=latest");
    constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND;
    Child child(arguments, {}, open_file(kind.is_printed ? result : log, kFlags).get(), open_file(log, kFlags).get());
    setpriority(PRIO_PGRP, child.pid(), kNiceness);

    const auto deadline = std::chrono::steady_clock::now() + kLongest;
    const std::uintmax_t reserved = std::min(kReservedBytes, fs::space(scratch_).available / 2);
    std::optional<int> status;
    while (!(status = child.wait(100ms, {}))) {
      if (abandoned()) throw InputError("The export was abandoned.");
      if (fs::space(scratch_).available < reserved) {
        throw InputError("The export would fill the recording's disk. Run `eitlab export`, and write to another.");
      }
      if (std::chrono::steady_clock::now() > deadline) {
        throw InputError(std::format("The export took over {} minutes. Run `eitlab export` itself.", kLongest.count()));
      }
    }
    if (*status != 0) throw InputError(std::format("The export failed with status {}: {}", *status, last_words(log)));
    return {open_file(result, O_RDONLY), fs::file_size(result)};
  } catch (const std::system_error& error) {
    throw InputError(std::format("The export failed: {}.", error.what()));
  }
}

}  // namespace eit::web
