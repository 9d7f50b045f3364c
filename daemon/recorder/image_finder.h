#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>

#include "protocol/recording/contents.h"
#include "protocol/recording/reimaged.h"

namespace eit {

/// Finds the stored image set that is nearest to a time. It remembers which times each file spans.
class ImageFinder {
 public:
  /// Nothing if there is none, or if `budget` is too short to look at every file; a later call goes on from there.
  std::optional<StoredImage> nearest(const std::filesystem::path& folder, double elapsed_s,
                                     std::chrono::milliseconds budget);

 private:
  struct Span {
    std::uintmax_t bytes = 0;  ///< Of the file, with `modified`, when it was looked at.
    std::filesystem::file_time_type modified;
    std::size_t images = 0;
    double first_s = 0;
    double last_s = 0;
  };

  /// The file of the newest re-imaged span that holds this time; empty if there is none.
  std::filesystem::path find_reimaged_file(double elapsed_s);

  std::filesystem::path folder_;
  std::map<std::filesystem::path, Span> spans_;
  std::map<std::filesystem::path, ReimagedSpan> reimaged_spans_;
};

}  // namespace eit
