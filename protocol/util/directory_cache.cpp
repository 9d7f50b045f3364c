#include "protocol/util/directory_cache.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

namespace eit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxEntryCount = 16;
constexpr std::string_view kFilePrefix = "eitd-model-";
constexpr std::size_t kTrailerSize = 32;

/// Follows the payload in a file, and ties it to its key.
std::string compute_trailer(std::string_view key, std::string_view bytes) {
  const std::hash<std::string_view> hash;
  return std::format("{:016x}{:016x}", hash(key), hash(bytes));
}

void evict_entries(const fs::path& directory) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (entry.path().filename().string().starts_with(kFilePrefix)) entries.emplace_back(entry.last_write_time(), entry);
  }
  std::ranges::sort(entries, std::greater{});
  for (std::size_t index = kMaxEntryCount; index < entries.size(); ++index) fs::remove(entries[index].second);
}

}  // namespace

fs::path DirectoryCache::get_path(std::string_view key) const {
  return directory_ / std::format("{}{:016x}", kFilePrefix, std::hash<std::string_view>{}(key));
}

std::optional<std::string> DirectoryCache::load(std::string_view key) const {
  const fs::path path = get_path(key);
  std::ostringstream buffer;
  buffer << std::ifstream(path, std::ios::binary).rdbuf();
  std::string bytes = std::move(buffer).str();
  if (bytes.size() < kTrailerSize) return std::nullopt;
  const std::string trailer = bytes.substr(bytes.size() - kTrailerSize);
  bytes.resize(bytes.size() - kTrailerSize);
  if (trailer != compute_trailer(key, bytes)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return bytes;
}

void DirectoryCache::store(std::string_view key, std::string_view bytes) const try {
  fs::create_directories(directory_);
  const fs::path temporary = std::format("{}.{:x}", get_path(key).string(), std::random_device{}());
  std::ofstream file(temporary, std::ios::binary);
  file << bytes << compute_trailer(key, bytes);
  file.close();
  if (file) {
    fs::rename(temporary, get_path(key));
  } else {
    fs::remove(temporary);
  }
  evict_entries(directory_);
} catch (const fs::filesystem_error&) {  // NOLINT(bugprone-empty-catch): the next run computes the entry again
}

std::shared_ptr<const ByteCache> open_user_cache() {
  for (const auto& [variable, subdirectory] :
       {std::pair{"CACHE_DIRECTORY", ""}, std::pair{"XDG_CACHE_HOME", "eitd"}, std::pair{"HOME", ".cache/eitd"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::make_shared<DirectoryCache>(fs::path(value) / subdirectory);
  }
  return nullptr;
}

}  // namespace eit
