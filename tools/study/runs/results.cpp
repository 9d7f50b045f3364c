#include "tools/study/runs/results.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <format>
#include <string_view>

#include "protocol/util/checksum.h"
#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

// A file is a line each of: format, key, device, seconds, note. Then come the float32 pixels, and a digest of it all.

namespace eit {
namespace {

constexpr std::string_view kFormat = "eitd study run 1";
constexpr std::size_t kDigestLength = 16;
constexpr std::size_t kMaxFileBytes = 16 << 20;

std::string digest(std::string_view bytes) { return std::format("{:016x}", checksum(bytes)); }

std::string encode(const std::string& key, const RunResult& result) {
  std::string bytes = std::format("{}\n{}\n{}\n{}\n{}\n", kFormat, key, result.device, result.seconds, result.note);
  bytes += bytes_of(result.pixels);
  return bytes + digest(bytes);
}

std::optional<RunResult> decode(const std::string& key, std::string_view bytes) {
  if (bytes.size() < kDigestLength) return std::nullopt;
  std::string_view rest = bytes.substr(0, bytes.size() - kDigestLength);
  const auto line = [&] {
    const std::string_view text = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), text.size() + 1));
    return text;
  };
  if (!bytes.ends_with(digest(rest)) || line() != kFormat || line() != key) return std::nullopt;
  RunResult result{.device = std::string(line())};
  const std::string_view seconds = line();
  std::from_chars(seconds.begin(), seconds.end(), result.seconds);
  result.note = line();
  result.pixels.resize(rest.size() / sizeof(float));
  std::memcpy(result.pixels.data(), rest.data(), result.pixels.size() * sizeof(float));
  return result;
}

[[noreturn]] void fail(const std::filesystem::path& path, int error) {
  throw InputError(std::format("cannot write {}: {}. Give a folder that may be written to and has room.", path.string(),
                               os_error(error)));
}

}  // namespace

Results::Results(const std::filesystem::path& folder) : folder_(folder / "runs") {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) fail(folder_, error.value());
}

std::filesystem::path Results::file_of(const std::string& key) const { return folder_ / (digest(key) + ".run"); }

std::optional<RunResult> Results::find(const std::string& key) const {
  const std::filesystem::path file = file_of(key);
  if (!std::filesystem::exists(file)) return std::nullopt;
  return decode(key, read_bytes(file, checked_file_size(file, kMaxFileBytes)));
}

bool Results::provide(const std::string& key, IfTaken if_taken, const std::function<RunResult()>& make) const {
  if (find(key)) return false;
  const std::filesystem::path file = file_of(key);
  const Descriptor claim(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!claim) fail(file, errno);
  if (flock(claim.get(), LOCK_EX | (if_taken == IfTaken::kSkip ? LOCK_NB : 0)) != 0) {
    if (errno == EWOULDBLOCK) return false;
    fail(file, errno);
  }
  if (find(key)) return false;

  const std::string bytes = encode(key, make());
  errno = ENOSPC;  // A short write sets none.
  if (ftruncate(claim.get(), 0) != 0 || write(claim.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    fail(file, errno);
  }
  return true;
}

}  // namespace eit
