#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <span>
#include <vector>

#include "daemon/history/append_file.h"

namespace eit::history {

inline constexpr double kForever = std::numeric_limits<double>::infinity();

/// What some points of a series have in common. Each list is by column. NaN is a missing value: it is left out, and
/// results only where every point has it.
struct Summary {
  std::size_t count = 0;
  double first_s = kForever;
  double last_s = -kForever;
  bool after_gap = false;  ///< Whether an outage came just before the first point.
  std::vector<float> mean;
  std::vector<float> min;
  std::vector<float> max;

  [[nodiscard]] double middle_s() const { return (first_s + last_s) / 2; }
  void merge(const Summary& other);
};

/// Points of a fixed number of columns, in the files STEM.0 to STEM.5. Level 0 holds the points, and a record of each
/// further level sums up 16 of the level below. Every record has a checksum, so damage costs only the points it hit.
class Series {
 public:
  /// Goes on from what the files hold. Throws std::system_error.
  Series(const std::filesystem::path& stem, std::size_t columns);

  /// Points may come in any order of time.
  void add(double elapsed_s, bool after_gap, std::span<const float> values);

  /// Removes the points from `from_s` to `to_s`.
  void erase(double from_s, double to_s);

  /// Of all the points. With none, the first is infinite.
  [[nodiscard]] double first_s() const { return first_s_; }
  [[nodiscard]] double last_s() const { return last_s_; }

  /// The points from `from_s` to `to_s` in order of time: each alone if there are at most `most`, and otherwise in at
  /// most that many groups of about equal duration. Time and memory depend on `most`, not on the span.
  [[nodiscard]] std::vector<Summary> read(double from_s, double to_s, std::size_t most) const;

  /// The times of the points from `from_s` to `to_s` that follow a gap, in order. Reads all points of the span.
  [[nodiscard]] std::vector<double> find_gap_ends(double from_s, double to_s) const;

  /// True if it has points, and each passes its checksum. Reads them all.
  [[nodiscard]] bool is_intact() const;

  /// By level.
  [[nodiscard]] const std::vector<AppendFile>& files() const { return files_; }
  std::vector<AppendFile>& files() { return files_; }

 private:
  class Walk;

  [[nodiscard]] std::size_t record_bytes(std::size_t level) const;
  [[nodiscard]] std::size_t records(std::size_t level) const;
  [[nodiscard]] bool decode(std::size_t level, std::size_t index, const char* bytes, Summary& into) const;
  [[nodiscard]] Summary total(double from_s, double to_s) const;
  void seal(std::size_t level, std::string record);
  void sum_up();
  /// Keeps the first `point_count` points, and the records that sum up only those.
  void truncate(std::size_t point_count);

  std::size_t columns_;
  std::vector<AppendFile> files_;
  double first_s_ = kForever;
  double last_s_ = -kForever;
};

}  // namespace eit::history
