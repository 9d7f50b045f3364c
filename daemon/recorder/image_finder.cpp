#include "daemon/recorder/image_finder.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
constexpr auto kImages = RecordingFile::Rows::kImages;

StoredImage nearest_in(const fs::path& path, double elapsed_s) {
  RecordingFile file(path);
  const auto offset_s = [&](std::size_t index) { return file.moment(kImages, index).elapsed_s - elapsed_s; };
  const auto all_but_last = std::views::iota(std::size_t{0}, std::max<std::size_t>(file.counts().images, 1) - 1);
  const std::size_t after = *std::ranges::partition_point(all_but_last, [&](auto k) { return offset_s(k) < 0; });
  return file.image(after > 0 && -offset_s(after - 1) < offset_s(after) ? after - 1 : after);
}

}  // namespace

fs::path ImageFinder::find_reimaged_file(double elapsed_s) {
  for (const fs::path& file : list_reimaged_files(folder_) | std::views::reverse) {
    if (!reimaged_spans_.contains(file)) reimaged_spans_.emplace(file, read_reimaged_span(file));
    const ReimagedSpan& span = reimaged_spans_.at(file);
    if (elapsed_s >= span.from_s() && elapsed_s <= span.to_s()) return file;
  }
  return {};
}

std::optional<StoredImage> ImageFinder::nearest(const fs::path& folder, double elapsed_s,
                                                std::chrono::milliseconds budget) {
  const auto end = std::chrono::steady_clock::now() + budget;
  if (folder != std::exchange(folder_, folder)) {
    spans_.clear();
    reimaged_spans_.clear();
  }
  fs::path best;
  double least_s = std::numeric_limits<double>::infinity();
  try {
    for (const fs::path& path : list_h5_files(folder)) {
      std::error_code ignored;
      const Span now{fs::file_size(path, ignored), fs::last_write_time(path, ignored)};
      Span& span = spans_[path];
      if (span.bytes != now.bytes || span.modified != now.modified) {
        if (std::chrono::steady_clock::now() > end) return std::nullopt;
        span = now;
        try {
          RecordingFile file(path);
          const std::size_t count = file.counts().images;
          if (count == 0) continue;
          span = {now.bytes, now.modified, count, file.moment(kImages, 0).elapsed_s,
                  file.moment(kImages, count - 1).elapsed_s};
        } catch (const InputError&) {
          continue;  // A damaged or foreign file hides no other's images.
        }
      }
      const double distance_s = std::max({span.first_s - elapsed_s, elapsed_s - span.last_s, 0.0});
      if (span.images > 0 && distance_s < least_s) {
        least_s = distance_s;
        best = path;
      }
    }
    if (best.empty()) return std::nullopt;
    StoredImage image = nearest_in(best, elapsed_s);
    const fs::path reimaged_file = find_reimaged_file(image.header.elapsed_s);
    return reimaged_file.empty() ? std::move(image) : nearest_in(reimaged_file, elapsed_s);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace eit
