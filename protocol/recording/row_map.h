#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace eit {

/// Numbers the rows of several files from 0.
class RowMap {
 public:
  /// Consecutive rows of one file.
  struct Segment {
    std::size_t file_index = 0;
    std::size_t first_row = 0;
    std::size_t row_count = 0;
  };

  [[nodiscard]] std::size_t size() const { return starts_.back(); }

  void append(const Segment& segment) {
    segments_.push_back(segment);
    starts_.push_back(size() + segment.row_count);
  }

  /// The rows from `index` to the end of its segment. Throws std::out_of_range.
  [[nodiscard]] Segment locate(std::size_t index) const {
    const std::size_t position = std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
    const Segment& segment = segments_.at(position);
    const std::size_t offset = index - starts_[position];
    return {segment.file_index, segment.first_row + offset, segment.row_count - offset};
  }

  /// Replaces the rows from `begin` to before `end`.
  void replace(std::size_t begin, std::size_t end, const Segment& replacement) {
    RowMap result;
    result.append_rows(*this, 0, begin);
    result.append(replacement);
    result.append_rows(*this, end, size());
    *this = std::move(result);
  }

 private:
  void append_rows(const RowMap& source, std::size_t begin, std::size_t end) {
    while (begin < end) {
      Segment segment = source.locate(begin);
      segment.row_count = std::min(segment.row_count, end - begin);
      append(segment);
      begin += segment.row_count;
    }
  }

  std::vector<Segment> segments_;
  std::vector<std::size_t> starts_{0};  ///< The first index of each segment, and then the size.
};

}  // namespace eit
