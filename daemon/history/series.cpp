#include "daemon/history/series.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <format>
#include <functional>
#include <ranges>

// A record, little-endian:
//   level 0   f64 elapsed_s,            u32 after_gap, f32 value[columns],                            u32 checksum
//   others    f64 first_s, f64 last_s,  u32 after_gap, f32 mean[columns], min[columns], max[columns], u32 checksum

namespace eit::history {
namespace {

constexpr std::size_t kLevels = 6;
constexpr std::size_t kFanBits = 4;
constexpr std::size_t kFan = 1 << kFanBits;

template <class T>
void put(std::string& bytes, const T* values, std::size_t count = 1) {
  bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

template <class T>
void take(const char*& bytes, T* values, std::size_t count = 1) {
  std::memcpy(values, bytes, count * sizeof(T));
  bytes += count * sizeof(T);
}

/// It starts from the record's index, so that a record counts only in its own place.
std::uint32_t checksum(std::size_t index, const char* bytes, std::size_t count) {
  return crc32_z(static_cast<std::uint32_t>(index), reinterpret_cast<const Bytef*>(bytes), count);
}

}  // namespace

void Summary::merge(const Summary& other) {
  if (count == 0) {
    *this = other;
    return;
  }
  if (other.first_s < first_s) after_gap = other.after_gap;
  first_s = std::min(first_s, other.first_s);
  last_s = std::max(last_s, other.last_s);
  count += other.count;
  const float share = static_cast<float>(other.count) / static_cast<float>(count);
  for (std::size_t column = 0; column < mean.size(); ++column) {
    if (std::isnan(mean[column])) {
      mean[column] = other.mean[column];
    } else if (!std::isnan(other.mean[column])) {
      // `count` includes missing values, so beside them the weights are approximate.
      mean[column] += share * (other.mean[column] - mean[column]);
    }
    min[column] = std::fmin(min[column], other.min[column]);
    max[column] = std::fmax(max[column], other.max[column]);
  }
}

/// Visits every point of a span once, in the coarsest records that lie within it and last at most `longest_s`.
class Series::Walk {
 public:
  using Visit = std::function<void(const Summary&)>;

  static void over(const Series& series, double from_s, double to_s, double longest_s, const Visit& visit) {
    Walk walk(series, from_s, to_s, longest_s, visit);
    for (std::size_t level = kLevels; level-- > 0;) {
      const std::size_t end = series.records(level);
      for (std::size_t at = level + 1 < kLevels ? series.records(level + 1) * kFan : 0; at < end; at += kFan) {
        walk.descend(level, at, std::min(kFan, end - at));
      }
    }
  }

 private:
  Walk(const Series& series, double from_s, double to_s, double longest_s, const Visit& visit)
      : series_(series),
        from_s_(from_s),
        to_s_(to_s),
        longest_s_(longest_s),
        visit_(visit),
        readers_(series.files_.begin(), series.files_.end()) {}

  void descend(std::size_t level, std::size_t first, std::size_t count) {
    const std::size_t size = series_.record_bytes(level);
    const std::string bytes = readers_[level].read(first * size, count * size);
    for (std::size_t i = 0; i < count; ++i) {
      const bool sound = series_.decode(level, first + i, &bytes[i * size], record_);
      if (sound && (record_.last_s < from_s_ || record_.first_s > to_s_)) continue;
      const bool within = record_.first_s >= from_s_ && record_.last_s <= to_s_;
      if (sound && (level == 0 || (within && record_.last_s - record_.first_s <= longest_s_))) {
        record_.after_gap = std::exchange(lost_, false) || record_.after_gap;
        visit_(record_);
      } else if (level > 0) {
        descend(level - 1, (first + i) * kFan, kFan);
      } else {
        lost_ = true;
      }
    }
  }

  const Series& series_;
  double from_s_;
  double to_s_;
  double longest_s_;
  const Visit& visit_;
  std::vector<AppendFile::Reader> readers_;
  Summary record_;
  bool lost_ = false;
};

Series::Series(const std::filesystem::path& stem, std::size_t columns) : columns_(columns) {
  for (std::size_t level = 0; level < kLevels; ++level) files_.emplace_back(std::format("{}.{}", stem.string(), level));
  // A crash can leave half a record, or a level that sums up points which never reached the disk.
  truncate(records(0));
}

void Series::truncate(std::size_t point_count) {
  for (std::size_t level = 0; level < kLevels; ++level) {
    const std::size_t record_count = level == 0 ? point_count : std::min(records(level), records(level - 1) / kFan);
    files_[level].cut(record_count * record_bytes(level));
  }
  sum_up();
  const Summary all = total(-kForever, kForever);
  first_s_ = all.first_s;
  last_s_ = all.last_s;
}

void Series::erase(double from_s, double to_s) {
  std::size_t remaining_count = total(from_s, to_s).count;
  if (remaining_count == 0) return;
  // The span is near the end of the file, so that is rewritten from the first point in the span.
  const std::size_t record_size = record_bytes(0);
  AppendFile::Reader reader(files_.front());
  std::vector<Summary> kept_points;
  std::size_t index = records(0);
  for (Summary point; index > 0 && remaining_count > 0;) {
    --index;
    if (!decode(0, index, reader.read(index * record_size, record_size).data(), point)) continue;
    if (point.first_s >= from_s && point.first_s <= to_s) {
      --remaining_count;
    } else {
      kept_points.push_back(point);
    }
  }
  truncate(index);
  for (const Summary& point : kept_points | std::views::reverse) add(point.first_s, point.after_gap, point.mean);
}

std::vector<double> Series::find_gap_ends(double from_s, double to_s) const {
  std::vector<double> times_s;
  Walk::over(*this, from_s, to_s, -1, [&](const Summary& point) {
    if (point.after_gap) times_s.push_back(point.first_s);
  });
  std::ranges::sort(times_s);
  return times_s;
}

void Series::add(double elapsed_s, bool after_gap, std::span<const float> values) {
  std::string record;
  const std::uint32_t gap = after_gap ? 1 : 0;
  put(record, &elapsed_s);
  put(record, &gap);
  put(record, values.data(), columns_);
  seal(0, std::move(record));
  sum_up();
  first_s_ = std::min(first_s_, elapsed_s);
  last_s_ = std::max(last_s_, elapsed_s);
}

std::vector<Summary> Series::read(double from_s, double to_s, std::size_t most) const {
  std::vector<Summary> groups;
  const Summary all = total(from_s, to_s);
  if (all.count <= most) {
    Walk::over(*this, from_s, to_s, -1, [&](const Summary& point) { groups.push_back(point); });
    std::ranges::stable_sort(groups, {}, &Summary::first_s);
    return groups;
  }
  const double step_s = std::max((all.last_s - all.first_s) / static_cast<double>(most), 1e-9);
  groups.resize(most);
  Walk::over(*this, from_s, to_s, step_s, [&](const Summary& part) {
    const double place = (part.middle_s() - all.first_s) / step_s;
    groups[static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(most - 1)))].merge(part);
  });
  std::erase_if(groups, [](const Summary& group) { return group.count == 0; });
  return groups;
}

bool Series::is_intact() const {
  constexpr std::size_t kRecordsPerRead = 4096;
  const std::size_t record_size = record_bytes(0);
  AppendFile::Reader reader(files_.front());
  Summary point;
  for (std::size_t first = 0; first < records(0); first += kRecordsPerRead) {
    const std::size_t count = std::min(kRecordsPerRead, records(0) - first);
    const std::string bytes = reader.read(first * record_size, count * record_size);
    for (std::size_t index = 0; index < count; ++index) {
      if (!decode(0, first + index, &bytes[index * record_size], point)) return false;
    }
  }
  return records(0) > 0;
}

Summary Series::total(double from_s, double to_s) const {
  Summary all;
  Walk::over(*this, from_s, to_s, kForever, [&](const Summary& part) { all.merge(part); });
  return all;
}

std::size_t Series::record_bytes(std::size_t level) const {
  return level == 0 ? 16 + columns_ * sizeof(float) : 24 + 3 * columns_ * sizeof(float);
}

std::size_t Series::records(std::size_t level) const { return files_[level].size() / record_bytes(level); }

bool Series::decode(std::size_t level, std::size_t index, const char* bytes, Summary& into) const {
  std::uint32_t stored = 0;
  const std::size_t body = record_bytes(level) - sizeof stored;
  std::memcpy(&stored, bytes + body, sizeof stored);
  if (stored != checksum(index, bytes, body)) return false;

  into.count = std::size_t{1} << (kFanBits * level);
  take(bytes, &into.first_s);
  into.last_s = into.first_s;
  if (level > 0) take(bytes, &into.last_s);
  std::uint32_t gap = 0;
  take(bytes, &gap);
  into.after_gap = gap != 0;
  for (std::vector<float>* list : {&into.mean, &into.min, &into.max}) {
    list->resize(columns_);
    std::memcpy(list->data(), bytes, columns_ * sizeof(float));
    if (level > 0) bytes += columns_ * sizeof(float);
  }
  return true;
}

void Series::seal(std::size_t level, std::string record) {
  const std::uint32_t sum = checksum(records(level), record.data(), record.size());
  put(record, &sum);
  files_[level].append(record);
}

void Series::sum_up() {
  for (std::size_t level = 1; level < kLevels; ++level) {
    AppendFile::Reader reader(files_[level - 1]);
    const std::size_t size = record_bytes(level - 1);
    while (records(level) < records(level - 1) / kFan) {
      const std::size_t first = records(level) * kFan;
      const std::string bytes = reader.read(first * size, kFan * size);
      Summary sum;
      Summary part;
      std::size_t sound = 0;
      for (; sound < kFan && decode(level - 1, first + sound, &bytes[sound * size], part); ++sound) sum.merge(part);
      if (sound < kFan) {
        // A record that fails its checksum sends readers to the level below.
        files_[level].append(std::string(record_bytes(level), '\0'));
        continue;
      }
      std::string record;
      const std::uint32_t gap = sum.after_gap ? 1 : 0;
      put(record, &sum.first_s);
      put(record, &sum.last_s);
      put(record, &gap);
      for (const std::vector<float>* list : {&sum.mean, &sum.min, &sum.max}) put(record, list->data(), columns_);
      seal(level, std::move(record));
    }
  }
}

}  // namespace eit::history
