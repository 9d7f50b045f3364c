#include "protocol/recording/recording_file.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <optional>
#include <span>
#include <thread>

#include "protocol/recording/description.h"

namespace eit {
namespace {

using Volts = std::complex<float>;

std::string group_of(RecordingFile::Rows rows) {
  return std::array{"raw", "trends", "images"}.at(static_cast<std::size_t>(rows));
}

std::vector<Moment> read_moments(Tables& tables, const std::string& group, std::size_t first, std::size_t count) {
  const auto frames = tables.read<std::uint64_t>(group + "/frame", first, count);
  const auto times = tables.read<std::int64_t>(group + "/time_ns", first, count);
  const auto elapsed = tables.read<double>(group + "/elapsed_s", first, count);
  std::vector<Moment> moments(count);
  for (std::size_t k = 0; k < count; ++k) moments[k] = {frames[k], times[k], elapsed[k]};
  return moments;
}

template <typename T>
T read_one(Tables& tables, const std::string& column, std::size_t row) {
  return tables.read<T>(column, row, 1).front();
}

Faults read_faults(Tables& tables, const std::string& column, std::size_t row, int electrodes) {
  Faults faults;
  for (const std::uint8_t code : tables.read<std::uint8_t>(column, row, 1, electrodes)) {
    if (code >= kFaultNames.size()) throw std::runtime_error(std::format("/{} holds an unknown fault", column));
    faults.push_back(static_cast<Fault>(code));
  }
  return faults;
}

/// Sets `misfit` and `reliable` of each header, from row `first` on. Without those columns, `misfit` is NaN.
template <typename Header>
void read_fit_quality(Tables& tables, const std::string& group, std::size_t first, std::span<Header> headers) {
  if (!tables.has_column(group + "/misfit")) {
    for (Header& header : headers) header.misfit = std::numeric_limits<double>::quiet_NaN();
    return;
  }
  const auto misfit = tables.read<double>(group + "/misfit", first, headers.size());
  const auto reliable = tables.read<std::uint8_t>(group + "/reliable", first, headers.size());
  for (std::size_t k = 0; k < headers.size(); ++k) {
    headers[k].misfit = misfit[k];
    headers[k].reliable = reliable[k] != 0;
  }
}

/// Leaves `uniform_level` empty where it was not estimated, or the file has no such column.
void read_uniform_levels(Tables& tables, std::size_t first, std::span<wire::Trend> trends) {
  if (!tables.has_column("trends/uniform_level")) return;
  const std::size_t width = trends.front().frequencies_hz.size();
  const auto levels = tables.read<double>("trends/uniform_level", first, trends.size(), width);
  for (std::size_t k = 0; k < trends.size(); ++k) {
    const auto row = std::span(levels).subspan(k * width, width);
    if (!std::ranges::all_of(row, [](double level) { return std::isnan(level); })) {
      trends[k].uniform_level.assign_range(row);
    }
  }
}

/// From a group's `end_row`: the index of the first child row of each of `count` rows, and then the end of the last.
std::vector<std::uint64_t> read_row_offsets(Tables& tables, const std::string& group, std::size_t first,
                                            std::size_t count) {
  const std::string column = group + "/end_row";
  auto offsets = tables.read<std::uint64_t>(column, first, count);
  offsets.insert(offsets.begin(), first == 0 ? 0 : read_one<std::uint64_t>(tables, column, first - 1));
  if (!std::ranges::is_sorted(offsets)) throw std::runtime_error(std::format("/{} decreases", column));
  return offsets;
}

/// Moves the children of row `index` out of those that `offsets` spans.
template <typename Child>
std::vector<Child> take_children(std::vector<Child>& children, const std::vector<std::uint64_t>& offsets,
                                 std::size_t index) {
  const auto begin = std::make_move_iterator(children.begin());
  return {begin + (offsets[index] - offsets.front()), begin + (offsets[index + 1] - offsets.front())};
}

std::vector<Spheroid> read_objects(Tables& tables, std::size_t first, std::size_t count, std::size_t frequency_count) {
  const auto ids = tables.read<int>("spheroids/id", first, count);
  const auto kinds = tables.read<std::uint8_t>("spheroids/kind", first, count);
  const auto moments = tables.read<std::complex<float>>("spheroids/moment_mm3", first, count, frequency_count);
  std::vector<Spheroid> objects(count);
  for (std::size_t row = 0; row < count; ++row) {
    if (kinds[row] >= kObjectKindNames.size()) {
      throw std::runtime_error(std::format("/spheroids/kind holds the unknown value {}", kinds[row]));
    }
    objects[row].id = ids[row];
    objects[row].kind = static_cast<ObjectKind>(kinds[row]);
    objects[row].moment_mm3.assign_range(std::span(moments).subspan(row * frequency_count, frequency_count));
  }
  for (const SpheroidQuantity& quantity : kSpheroidQuantities) {
    const auto values = tables.read<double>(column_of(quantity), first, count);
    for (std::size_t row = 0; row < count; ++row) objects[row].*quantity.value = values[row];
  }
  return objects;
}

}  // namespace

struct RecordingFile::Snapshot {
  JournaledFile file;
  std::optional<Tables> tables;
};

template <typename Read>
auto RecordingFile::consistently(Read read) {
  // A daemon commits twice a second, and a read takes milliseconds.
  constexpr int kAttempts = 500;
  for (int attempt = 1;; ++attempt) {
    try {
      if (!snapshot_) snapshot_ = std::make_unique<Snapshot>(JournaledFile(path_, JournaledFile::Access::kRead));
      if (!snapshot_->tables) snapshot_->tables.emplace(snapshot_->file, JournaledFile::Access::kRead);
      return read(*snapshot_->tables);
    } catch (const InputError&) {
      throw;
    } catch (const std::system_error& error) {
      throw InputError(std::format("cannot read {}: {}.", path_.string(), error.code().message()));
    } catch (const std::exception& error) {
      const bool changed = snapshot_ && snapshot_->file.changed();
      snapshot_.reset();
      if (!changed) {
        throw InputError(
            std::format("{} is damaged, cut short or not HDF5: {}. If it is a copy, copy it again; to read the rest "
                        "of its folder, move it out.",
                        path_.string(), error.what()));
      }
      if (attempt == kAttempts) throw InputError(path_.string() + " keeps changing. Wait until it has been copied.");
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

RecordingFile::RecordingFile(std::filesystem::path path) : path_(std::move(path)) {
  description_ = consistently([&](Tables& tables) {
    if (!tables.has_attribute("format") || tables.get<std::string>("/", "format") != kRecordingFormat) {
      throw NotARecording(std::format(
          "{} is HDF5, but not a recording. Give a file or an experiment's folder from STATE_DIR/recordings.",
          path_.string()));
    }
    if (const int version = tables.get<int>("/", "format_version"); version > kRecordingVersion) {
      throw InputError(std::format("{} has format version {}, and this release reads up to {}. Use a newer eitd.",
                                   path_.string(), version, kRecordingVersion));
    }
    if (tables.has_attribute("software")) software_ = tables.get<std::string>("/", "software");
    return read_description(tables);
  });
  description_.experiment.folder = std::filesystem::absolute(path_).parent_path();
}

RecordingFile::~RecordingFile() = default;

RecordingFile::Counts RecordingFile::counts() {
  return consistently([](Tables& tables) {
    const auto count = [&](Rows rows) { return tables.rows(group_of(rows) + "/frame"); };
    return Counts{count(Rows::kFrames), count(Rows::kTrends), count(Rows::kImages),
                  tables.rows("spheroids/fits/frame")};
  });
}

Moment RecordingFile::moment(Rows rows, std::size_t index) { return read_moment_range(rows, index, 1).front(); }

std::vector<Moment> RecordingFile::read_moment_range(Rows rows, std::size_t first, std::size_t count) {
  return consistently([&](Tables& tables) { return read_moments(tables, group_of(rows), first, count); });
}

std::vector<RecordingFile::FitQuality> RecordingFile::read_image_quality(std::size_t first, std::size_t count) {
  if (count == 0) return {};
  return consistently([&](Tables& tables) {
    std::vector<FitQuality> rows(count);
    read_fit_quality(tables, "images", first, std::span(rows));
    return rows;
  });
}

std::vector<Volts> RecordingFile::volts(std::size_t index) {
  return consistently(
      [&](Tables& tables) { return tables.read<Volts>("raw/volts", index, 1, description_.layout.size()); });
}

std::vector<wire::Trend> RecordingFile::trends(std::size_t first, std::size_t count) {
  if (count == 0) return {};
  return consistently([&](Tables& tables) {
    const auto frequencies_hz = tables.read_all<double>("trends/frequencies_hz");
    const auto moments = read_moments(tables, "trends", first, count);
    const auto medium = tables.read<double>("trends/medium", first, count);
    const auto baseline = tables.read<int>("trends/baseline", first, count);
    const auto baseline_ids = tables.read_all<std::string>("trends/baseline_ids");
    const auto offsets = read_row_offsets(tables, "trends", first, count);
    const std::size_t begin = offsets.front();

    const auto names = tables.read_all<std::string>("trends/region_names");
    std::vector<RegionTrend> regions;
    for (const int number : tables.read<int>("trends/regions/region", begin, offsets.back() - begin)) {
      regions.emplace_back().name = names.at(number);
    }
    const std::size_t width = frequencies_hz.size();
    for (const Quantity& quantity : kQuantities) {
      const auto values = tables.read<double>(column_of(quantity), begin, regions.size(), width);
      for (std::size_t row = 0; row < regions.size(); ++row) {
        (regions[row].*quantity.values).assign(values.data() + row * width, values.data() + (row + 1) * width);
      }
    }

    std::vector<wire::Trend> trends;
    trends.reserve(count);
    for (std::size_t k = 0; k < count; ++k) {
      trends.push_back({.frame = moments[k].frame,
                        .acquired_ns = moments[k].time_ns,
                        .elapsed_s = moments[k].elapsed_s,
                        .frequencies_hz = frequencies_hz,
                        .baseline = baseline_ids.at(baseline[k]),
                        .medium = medium[k],
                        .regions = take_children(regions, offsets, k)});
    }
    read_fit_quality(tables, "trends", first, std::span(trends));
    read_uniform_levels(tables, first, trends);
    return trends;
  });
}

std::vector<wire::Spheroids> RecordingFile::read_spheroid_fits(std::size_t first, std::size_t count) {
  if (count == 0) return {};
  return consistently([&](Tables& tables) {
    const auto frequencies_hz = tables.read_all<double>("spheroids/frequencies_hz");
    const auto moments = read_moments(tables, "spheroids/fits", first, count);
    const auto baseline = tables.read<int>("spheroids/fits/baseline", first, count);
    const auto baseline_ids = tables.read_all<std::string>("spheroids/fits/baseline_ids");
    const auto offsets = read_row_offsets(tables, "spheroids/fits", first, count);
    auto objects = read_objects(tables, offsets.front(), offsets.back() - offsets.front(), frequencies_hz.size());

    std::vector<wire::Spheroids> fits;
    fits.reserve(count);
    for (std::size_t k = 0; k < count; ++k) {
      fits.push_back({.frame = moments[k].frame,
                      .acquired_ns = moments[k].time_ns,
                      .elapsed_s = moments[k].elapsed_s,
                      .frequencies_hz = frequencies_hz,
                      .baseline = baseline_ids.at(baseline[k]),
                      .spheroids = take_children(objects, offsets, k)});
    }
    read_fit_quality(tables, "spheroids/fits", first, std::span(fits));
    return fits;
  });
}

StoredImage RecordingFile::image(std::size_t index) {
  return consistently([&](Tables& tables) {
    const Moment moment = read_moments(tables, "images", index, 1).front();
    wire::Image header{.frame = moment.frame,
                       .acquired_ns = moment.time_ns,
                       .elapsed_s = moment.elapsed_s,
                       .shape = tables.row_shape("images/pixels"),
                       .frequencies_hz = tables.read_all<double>("images/frequencies_hz"),
                       .method = tables.get<std::string>("images", "method"),
                       .iterations = read_one<int>(tables, "images/iterations", index),
                       .residual = read_one<double>(tables, "images/residual", index),
                       .baseline = read_one<std::string>(tables, "images/baseline", index),
                       .medium = read_one<double>(tables, "images/medium", index),
                       .diameter_mm = description_.sensor.diameter_mm};
    read_fit_quality(tables, "images", index, std::span(&header, 1));
    Health health{read_faults(tables, "images/faults", index, description_.sensor.electrodes)};
    const std::vector<double>& measured_hz = description_.layout.frequencies_hz;
    const auto untrusted = tables.read<std::uint8_t>("images/untrusted", index, 1, measured_hz.size());
    for (std::size_t k = 0; k < untrusted.size(); ++k) {
      if (untrusted[k] != 0) health.untrusted_hz.push_back(measured_hz[k]);
    }
    wire::set_health(header, health);
    const std::size_t size = header.shape.at(2);
    if (header.shape != Tables::Shape{header.frequencies_hz.size(), size, size}) {
      throw std::runtime_error("/images/pixels is not a square for each frequency");
    }
    return StoredImage{header, tables.read<float>("images/pixels", index, 1, header.shape[0] * size * size)};
  });
}

std::vector<wire::Event> RecordingFile::events() {
  return consistently([&](Tables& tables) {
    const auto kinds = tables.read_all<std::string>("events/kind");
    const auto texts = tables.read<std::string>("events/text", 0, kinds.size());
    const auto times = tables.read<std::int64_t>("events/time_ns", 0, kinds.size());
    const auto elapsed = tables.read<double>("events/elapsed_s", 0, kinds.size());
    std::vector<wire::Event> events(kinds.size());
    for (std::size_t k = 0; k < kinds.size(); ++k) events[k] = {kinds[k], texts[k], times[k], elapsed[k]};
    return events;
  });
}

std::vector<StoredBaseline> RecordingFile::baselines() {
  return consistently([&](Tables& tables) {
    std::vector<StoredBaseline> baselines;
    for (const std::string& id : tables.read_all<std::string>("baselines/id")) {
      const std::size_t row = baselines.size();
      // Not as nested braces, which GCC 15 destroys twice if a later member throws.
      StoredBaseline& stored =
          baselines.emplace_back(id, read_one<std::uint64_t>(tables, "baselines/first_frame", row));
      stored.baseline.mean.volts = tables.read<Volts>("baselines/volts", row, 1, description_.layout.size());
      stored.baseline.faults = read_faults(tables, "baselines/faults", row, description_.sensor.electrodes);
      stored.baseline.frames = read_one<int>(tables, "baselines/frames", row);
    }
    return baselines;
  });
}

BurstsByFrame RecordingFile::read_bursts() {
  return consistently([&](Tables& tables) {
    BurstsByFrame bursts;
    const std::size_t count = tables.rows("bursts/frame");
    if (count == 0) return bursts;
    const std::size_t width = description_.layout.frequencies_hz.size();
    const auto frames = tables.read<std::uint64_t>("bursts/frame", 0, count);
    const auto frame_counts = tables.read<int>("bursts/frame_count", 0, count);
    const auto sound_counts = tables.read<int>("bursts/sound_frame_count", 0, count);
    const auto variances = tables.read<double>("bursts/variance", 0, count, width);
    for (std::size_t row = 0; row < count; ++row) {
      wire::BurstStatistics& burst = bursts[frames[row]] = {frame_counts[row], sound_counts[row]};
      burst.variance.assign_range(std::span(variances).subspan(row * width, width));
    }
    return bursts;
  });
}

std::vector<StoredRegions> RecordingFile::regions() {
  return consistently([&](Tables& tables) {
    const auto names = tables.read_all<std::string>("regions/name");
    const auto circles = tables.read<double>("regions/circle_mm", 0, names.size(), 3);
    std::vector<StoredRegions> changes;
    std::size_t row = 0;
    for (const int count : tables.read_all<int>("regions/count")) {
      StoredRegions change{read_one<double>(tables, "regions/elapsed_s", changes.size())};
      for (int k = 0; k < count; ++k, ++row) {
        const std::string& name = names.at(row);
        change.regions.push_back({name, circles[3 * row], circles[3 * row + 1], circles[3 * row + 2]});
      }
      changes.push_back(std::move(change));
    }
    return changes;
  });
}

}  // namespace eit
