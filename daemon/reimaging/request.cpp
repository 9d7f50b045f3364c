#include "daemon/reimaging/request.h"

#include <format>
#include <set>
#include <sstream>

#include "protocol/recording/reimaged.h"
#include "protocol/util/durable.h"
#include "protocol/util/text_file.h"

namespace eit {
namespace {

constexpr std::string_view kRequestExtension = ".pending";
constexpr std::size_t kMaxRequestFileBytes = 4096;

}  // namespace

void write_reimaging_request(const std::filesystem::path& experiment_directory, const ReimagingRequest& request) {
  const std::filesystem::path directory = experiment_directory / kReimagedDirectoryName;
  create_folders_durably(directory);
  // Named by the elapsed milliseconds, so that the names are in order of time.
  write_durably(directory / std::format("{:013.0f}{}", 1000 * request.elapsed_s, kRequestExtension),
                std::format("{} {} {}\n", request.first_frame, request.elapsed_s, request.baseline));
}

std::optional<ReimagingRequest> find_reimaging_request(const std::filesystem::path& experiment_directory) {
  std::set<std::filesystem::path> files;
  std::error_code missing;
  for (const auto& entry :
       std::filesystem::directory_iterator(experiment_directory / kReimagedDirectoryName, missing)) {
    if (entry.path().extension() == kRequestExtension) files.insert(entry.path());
  }
  if (files.empty()) return std::nullopt;
  ReimagingRequest request{.file = *files.begin()};
  std::istringstream(read_text(request.file, kMaxRequestFileBytes)) >> request.first_frame >> request.elapsed_s >>
      request.baseline;
  return request;
}

}  // namespace eit
