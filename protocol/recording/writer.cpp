#include "protocol/recording/writer.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "protocol/recording/description.h"
#include "protocol/recording/dimension_scales.h"
#include "protocol/recording/recording_axes.h"
#include "protocol/types/image_set.h"
#include "protocol/util/durable.h"

namespace eit {
namespace {

namespace fs = std::filesystem;
using Storage = Tables::Storage;
using Volts = std::complex<float>;

constexpr const char* kFaultsAbout = "by electrode: 0 good, 1 lifted, 2 shorted, 3 noisy, 4 clipped";
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// The name of a file until its first batch is safe. A crash may have left one, of which nothing was promised.
fs::path staging_name(const fs::path& file) {
  fs::path staged = file.parent_path() / ".new";
  fs::remove(staged);
  return staged;
}

template <typename Header>
Moment moment_of(const Header& header) {
  return {header.frame, header.acquired_ns, header.elapsed_s};
}

std::vector<std::uint8_t> faults_of(const wire::Image& header, int electrodes) {
  std::vector<std::uint8_t> faults(electrodes);
  for (std::size_t k = 0; k < header.bad_electrodes.size(); ++k) {
    faults.at(header.bad_electrodes[k] - 1) =
        std::ranges::find(kFaultNames, header.electrode_faults.at(k)) - kFaultNames.begin();
  }
  return faults;
}

}  // namespace

struct RecordingWriter::State {
  fs::path path;
  Description description;
  fs::path staged = staging_name(path);
  JournaledFile file{staged, JournaledFile::Access::kCreate};
  Tables tables{file, JournaledFile::Access::kCreate};
  std::size_t batches = 0;
  std::map<std::string, int> region_numbers;
  std::map<std::string, int> baseline_numbers;
  std::map<std::string, int> spheroid_baseline_numbers;
  std::set<std::string> labelled_groups;

  /// Appends one field of each row: a value, or a list of them.
  template <typename Rows, typename Field>
  void put(const std::string& column, const Rows& rows, Field field) {
    using Value = std::remove_cvref_t<std::invoke_result_t<Field, const typename Rows::value_type&>>;
    if constexpr (std::ranges::range<Value> && !std::is_same_v<Value, std::string>) {
      Value values;
      for (const auto& row : rows) {
        const auto& list = std::invoke(field, row);
        values.append_range(list);
      }
      tables.append(column, values);
    } else {
      std::vector<Value> values;
      values.reserve(rows.size());
      for (const auto& row : rows) values.push_back(std::invoke(field, row));
      tables.append(column, values);
    }
  }

  /// The row of `name` in a column that lists each name once.
  int number_of(const std::string& name, std::map<std::string, int>& numbers, const std::string& column) {
    const auto [entry, added] = numbers.try_emplace(name, static_cast<int>(numbers.size()));
    if (added) tables.append(column, std::vector{name});
    return entry->second;
  }

  void create_times(const std::string& group) {
    tables.create<std::int64_t>(group + "/time_ns", {}, "ns", "Unix time");
    tables.create<double>(group + "/elapsed_s", {}, "s", "since the experiment began, on a clock that cannot step");
  }

  void create_moments(const std::string& group) {
    tables.create<std::uint64_t>(group + "/frame", {}, "", "counts the frame sets acquired");
    create_times(group);
  }

  template <typename Rows, typename Field>
  void put_moments(const std::string& group, const Rows& rows, Field field) {
    std::vector<Moment> moments;
    moments.reserve(rows.size());
    for (const auto& row : rows) moments.push_back(std::invoke(field, row));
    put(group + "/frame", moments, &Moment::frame);
    put(group + "/time_ns", moments, &Moment::time_ns);
    put(group + "/elapsed_s", moments, &Moment::elapsed_s);
  }

  /// The columns that trends, images and spheroid fits all have.
  void create_fit_columns(const std::string& group) {
    create_moments(group);
    tables.create<double>(group + "/misfit", {}, "1", "the reduced chi-square of the whitened residual");
    tables.create<std::uint8_t>(group + "/reliable", {}, "", "1 if the model explains the voltages, otherwise 0");
  }

  template <typename Rows, typename GetHeader = std::identity>
  void put_fit_columns(const std::string& group, const Rows& rows, GetHeader get_header = {}) {
    put_moments(group, rows, [&](const auto& row) { return moment_of(std::invoke(get_header, row)); });
    put(group + "/misfit", rows, [&](const auto& row) { return std::invoke(get_header, row).misfit; });
    put(group + "/reliable", rows,
        [&](const auto& row) { return static_cast<std::uint8_t>(std::invoke(get_header, row).reliable); });
  }

  /// What trends and images both have.
  void create_results(const std::string& group, const std::vector<double>& frequencies_hz) {
    create_fit_columns(group);
    tables.create<double>(group + "/medium", {}, "1", "the medium's conductivity, relative to the baseline");
    tables.create<double>(group + "/frequencies_hz", {}, "Hz", "");
    tables.append(group + "/frequencies_hz", frequencies_hz);
  }

  void create() {
    write_description(tables, description);
    const Tables::Shape frame_set{description.layout.frequencies_hz.size(), description.layout.table.size()};
    create_moments("raw");
    // The one instrument that gives magnitudes divides them by its current.
    const std::string units = description.layout.magnitudes ? "kohm" : "V";
    tables.create<Volts>("raw/volts", frame_set, units, "[frame set, frequency, row of table]", Storage::kChecked);

    tables.create<std::string>("baselines/id", {}, "", "");
    tables.create<std::uint64_t>("baselines/first_frame", {}, "", "it applies from this frame on");
    tables.create<int>("baselines/frames", {}, "", "the frame sets that it is the mean of");
    tables.create<Volts>("baselines/volts", frame_set, units, "as /raw/volts", Storage::kChecked);
    tables.create<std::uint8_t>("baselines/faults", {electrodes()}, "", kFaultsAbout);

    create_times("events");
    tables.create<std::string>("events/kind", {}, "", "");
    tables.create<std::string>("events/text", {}, "", "");

    tables.create<double>("regions/elapsed_s", {}, "s", "when the regions were set");
    tables.create<int>("regions/count", {}, "", "how many were set then: the next rows of name and circle_mm");
    tables.create<std::string>("regions/name", {}, "", "");
    tables.create<double>("regions/circle_mm", {3}, "mm", "x, y, radius");
  }

  [[nodiscard]] std::size_t electrodes() const { return description.sensor.electrodes; }

  void add(const std::vector<StoredBaseline>& rows) {
    put("baselines/id", rows, &StoredBaseline::id);
    put("baselines/first_frame", rows, &StoredBaseline::first_frame);
    put("baselines/frames", rows, [](const auto& row) { return row.baseline.frames; });
    put("baselines/volts", rows, [](const auto& row) { return row.baseline.mean.volts; });
    put("baselines/faults", rows, [&](const auto& row) {
      std::vector<std::uint8_t> faults;
      for (const Fault fault : row.baseline.faults) faults.push_back(std::to_underlying(fault));
      faults.resize(electrodes());
      return faults;
    });
  }

  void add(const std::vector<StoredRegions>& rows) {
    put("regions/elapsed_s", rows, &StoredRegions::elapsed_s);
    put("regions/count", rows, [](const auto& row) { return static_cast<int>(row.regions.size()); });
    for (const StoredRegions& row : rows) {
      put("regions/name", row.regions, &Region::name);
      put("regions/circle_mm", row.regions, [](const Region& r) { return std::vector{r.x_mm, r.y_mm, r.radius_mm}; });
    }
  }

  void add(const std::vector<wire::Event>& rows) {
    put("events/time_ns", rows, &wire::Event::time_ns);
    put("events/elapsed_s", rows, &wire::Event::elapsed_s);
    put("events/kind", rows, &wire::Event::kind);
    put("events/text", rows, &wire::Event::text);
  }

  void add_burst_statistics(const std::vector<StoredFrame>& frames) {
    std::vector<const StoredFrame*> rows;
    for (const StoredFrame& frame : frames) {
      if (frame.burst.frame_count > 0) rows.push_back(&frame);
    }
    if (rows.empty()) return;
    if (tables.rows("bursts/frame") == 0) {
      tables.create<std::uint64_t>("bursts/frame", {}, "", "as /raw/frame");
      tables.create<int>("bursts/frame_count", {}, "", "the frames received, whole or not");
      tables.create<int>("bursts/sound_frame_count", {}, "", "the frames that passed inspection and were averaged");
      tables.create<double>("bursts/variance", {description.layout.frequencies_hz.size()}, "(unit of /raw/volts)^2",
                            "by frequency: the sample variance of one sound frame, averaged over the measurements");
    }
    put("bursts/frame", rows, [](const auto* row) { return row->moment.frame; });
    put("bursts/frame_count", rows, [](const auto* row) { return row->burst.frame_count; });
    put("bursts/sound_frame_count", rows, [](const auto* row) { return row->burst.sound_frame_count; });
    put("bursts/variance", rows, [](const auto* row) { return row->burst.variance; });
  }

  void create_trends(const wire::Trend& first) {
    create_results("trends", first.frequencies_hz);
    tables.create<double>("trends/uniform_level", {first.frequencies_hz.size()}, "1",
                          "by frequency: the uniform relative change beyond medium; NaN if it was not estimated");
    tables.create<int>("trends/baseline", {}, "", "a row of baseline_ids");
    tables.create<std::string>("trends/baseline_ids", {}, "", "");
    tables.create<std::uint64_t>("trends/end_row", {}, "", "the rows in regions, up to and with this image set's");
    tables.create<std::string>("trends/region_names", {}, "", "");
    tables.create<int>("trends/regions/region", {}, "", "a row of /trends/region_names");
    tables.create<double>("trends/regions/elapsed_s", {}, "s", "");
    for (const Quantity& quantity : kQuantities) {
      tables.create<double>(column_of(quantity), {first.frequencies_hz.size()}, get_unit_suffix(quantity.name),
                            std::string(quantity.label));
    }
  }

  void add(const std::vector<wire::Trend>& rows) {
    if (rows.empty()) return;
    if (tables.rows("trends/frame") == 0) create_trends(rows.front());
    put_fit_columns("trends", rows);
    const std::size_t frequency_count = tables.row_shape("trends/uniform_level").front();
    put("trends/uniform_level", rows, [&](const auto& row) {
      std::vector<double> levels = row.uniform_level;
      levels.resize(frequency_count, kNan);
      return levels;
    });
    put("trends/medium", rows, &wire::Trend::medium);
    put("trends/baseline", rows,
        [&](const auto& row) { return number_of(row.baseline, baseline_numbers, "trends/baseline_ids"); });
    std::uint64_t end = tables.rows("trends/regions/region");
    put("trends/end_row", rows, [&](const auto& row) { return end += row.regions.size(); });

    std::vector<const RegionTrend*> regions;
    for (const wire::Trend& row : rows) {
      for (const RegionTrend& region : row.regions) regions.push_back(&region);
    }
    put("trends/regions/elapsed_s", rows,
        [](const auto& row) { return std::vector(row.regions.size(), row.elapsed_s); });
    put("trends/regions/region", regions,
        [&](const auto* region) { return number_of(region->name, region_numbers, "trends/region_names"); });
    for (const Quantity& quantity : kQuantities) put(column_of(quantity), regions, quantity.values);
  }

  void create_spheroids(const wire::Spheroids& first) {
    create_moments("spheroids");
    tables.create<int>("spheroids/id", {}, "", "from 1, and constant over time");
    tables.create<std::uint8_t>(
        "spheroids/kind", {}, "",
        "0 spheroid, 1 irregular, 2 bubble; diameter and volume are of living tissue, and NaN unless 0");
    for (const SpheroidQuantity& quantity : kSpheroidQuantities) {
      tables.create<double>(column_of(quantity), {}, get_unit_suffix(quantity.name), "");
    }
    tables.create<std::complex<float>>("spheroids/moment_mm3", {first.frequencies_hz.size()}, "mm3",
                                       "by frequency: volume * 3 (s - 1) / (s + 2), s being the relative admittivity");
    tables.create<double>("spheroids/frequencies_hz", {}, "Hz", "");
    tables.append("spheroids/frequencies_hz", first.frequencies_hz);

    create_fit_columns("spheroids/fits");
    tables.create<int>("spheroids/fits/baseline", {}, "", "a row of baseline_ids");
    tables.create<std::string>("spheroids/fits/baseline_ids", {}, "", "");
    tables.create<std::uint64_t>("spheroids/fits/end_row", {}, "", "the rows in /spheroids, up to and with this fit's");
  }

  void add(const std::vector<wire::Spheroids>& fits) {
    if (fits.empty()) return;
    if (tables.rows("spheroids/fits/frame") == 0) create_spheroids(fits.front());
    put_fit_columns("spheroids/fits", fits);
    put("spheroids/fits/baseline", fits, [&](const auto& fit) {
      return number_of(fit.baseline, spheroid_baseline_numbers, "spheroids/fits/baseline_ids");
    });
    std::uint64_t end_row = tables.rows("spheroids/id");
    put("spheroids/fits/end_row", fits, [&](const auto& fit) { return end_row += fit.spheroids.size(); });

    std::vector<Moment> moments;
    std::vector<const Spheroid*> objects;
    for (const wire::Spheroids& fit : fits) {
      for (const Spheroid& object : fit.spheroids) objects.push_back(&object);
      moments.resize(objects.size(), moment_of(fit));
    }
    put_moments("spheroids", moments, std::identity());
    put("spheroids/id", objects, &Spheroid::id);
    put("spheroids/kind", objects, [](const auto* object) { return std::to_underlying(object->kind); });
    for (const SpheroidQuantity& quantity : kSpheroidQuantities) put(column_of(quantity), objects, quantity.value);
    const std::size_t frequency_count = tables.row_shape("spheroids/moment_mm3").front();
    put("spheroids/moment_mm3", objects, [&](const auto* object) {
      std::vector<std::complex<float>> values(object->moment_mm3.begin(), object->moment_mm3.end());
      values.resize(frequency_count, {kNan, kNan});
      return values;
    });
  }

  void create_images(const wire::Image& first) {
    create_results("images", first.frequencies_hz);
    tables.set("images", "method", first.method);
    tables.create<float>("images/pixels", first.shape, "1",
                         "[image set, frequency, row, column]: the relative conductivity change; first row at the top",
                         Storage::kCompressed);
    tables.create<std::string>("images/baseline", {}, "", "its id");
    tables.create<int>("images/iterations", {}, "", "");
    tables.create<double>("images/residual", {}, "1", "the share of the voltage change that is left unexplained");
    tables.create<std::uint8_t>("images/faults", {electrodes()}, "", kFaultsAbout);
    tables.create<std::uint8_t>("images/untrusted", {description.layout.frequencies_hz.size()}, "",
                                "1 for each of /raw/frequencies_hz that does not fit the model");
    const std::size_t size = first.shape.at(2);
    std::vector<std::uint8_t> mask(size * size);
    for (const int pixel : Grid{static_cast<int>(size)}.inside_pixels()) mask[pixel] = 1;
    tables.create<std::uint8_t>("images/mask", {size}, "", "1 inside the sensor");
    tables.append("images/mask", mask);
  }

  void add(const std::vector<StoredImage>& rows) {
    if (rows.empty()) return;
    if (tables.rows("images/frame") == 0) create_images(rows.front().header);
    put_fit_columns("images", rows, &StoredImage::header);
    put("images/pixels", rows, &StoredImage::pixels);
    put("images/medium", rows, [](const auto& row) { return row.header.medium; });
    put("images/baseline", rows, [](const auto& row) { return row.header.baseline; });
    put("images/iterations", rows, [](const auto& row) { return row.header.iterations; });
    put("images/residual", rows, [](const auto& row) { return row.header.residual; });
    put("images/faults", rows, [&](const auto& row) { return faults_of(row.header, description.sensor.electrodes); });
    put("images/untrusted", rows, [&](const auto& row) {
      std::vector<std::uint8_t> flags;
      flags.reserve(description.layout.frequencies_hz.size());
      for (const double hz : description.layout.frequencies_hz) {
        flags.push_back(std::ranges::count(row.header.untrusted_frequencies_hz, hz));
      }
      return flags;
    });
  }

  /// Gives the file its name. On failure the caller still has the first batch, so the file goes.
  void publish() {
    if (fs::exists(path)) throw std::system_error(EEXIST, std::generic_category(), path.string());
    fs::rename(staged, path);
    staged = path;
    sync_path(fs::absolute(path).parent_path());
  }

  ~State() {
    std::error_code ignored;
    if (batches == 0) fs::remove(staged, ignored);
  }
};

RecordingWriter::RecordingWriter(const fs::path& file, const Description& description)
    : state_(std::make_unique<State>(file, description)) {
  state_->create();
}

RecordingWriter::~RecordingWriter() = default;

void RecordingWriter::write(const Batch& batch) {
  State& s = *state_;
  if (batch.instrument) s.tables.set("/", "instrument", *batch.instrument);
  if (batch.instrument_state) write_instrument_state(s.tables, *batch.instrument_state);
  s.add(batch.baselines);
  s.add(batch.regions);
  s.put_moments("raw", batch.frames, &StoredFrame::moment);
  s.put("raw/volts", batch.frames, &StoredFrame::volts);
  s.add_burst_statistics(batch.frames);
  s.add(batch.trends);
  s.add(batch.spheroids);
  s.add(batch.images);
  s.add(batch.events);
  label_new_groups(s.tables, s.description, s.labelled_groups);
  s.tables.flush();

  s.file.write_journal();
  if (s.batches == 0) s.publish();
  ++s.batches;
  s.file.apply_journal();
}

std::size_t RecordingWriter::batches() const { return state_->batches; }

std::uint64_t RecordingWriter::bytes() const { return state_->file.size(); }

bool RecordingWriter::is_moved_or_deleted() const {
  std::error_code error;
  return state_->file.unlinked() || (!fs::exists(state_->path, error) && !error);
}

}  // namespace eit
