#include <cmath>

#include "protocol/recording/missing_files.h"
#include "protocol/recording/plate_directory.h"
#include "protocol/recording/reader.h"
#include "protocol/recording/recording_file.h"
#include "protocol/types/quantity.h"
#include "tools/python/binding/convert.h"

namespace eit::python {
namespace {

nb::object read_plate_map(const std::string& directory) {
  const auto wells = read_plate(directory);
  if (!wells) return nb::none();
  nb::dict columns;
  columns["well"] = to_list(*wells, &WellTreatment::well);
  columns["treatment"] = to_list(*wells, &WellTreatment::treatment);
  columns["dose"] = to_column(*wells, &WellTreatment::dose);
  columns["dose_unit"] = to_list(*wells, &WellTreatment::dose_unit);
  columns["exclude_reason"] = to_list(*wells, &WellTreatment::exclude_reason);
  return columns;
}

nb::dict describe_part(const RecordingReader::Part& part) {
  const Description& description = part.description;
  nb::dict values;
  values["file"] = part.file.string();
  values["name"] = description.experiment.name;
  values["notes"] = description.experiment.notes;
  values["started_ns"] = description.experiment.started_ns;
  values["well"] = description.well;
  values["settings"] = description.settings;
  values["sensor"] = describe_sensor_keys(description.sensor);
  values["table"] = table_to_array(description.layout.table);
  values["frequencies_hz"] = description.layout.frequencies_hz;
  values["magnitudes"] = description.layout.magnitudes;
  values["current_a"] = description.current_a;
  values["frame_count"] = part.frames;
  values["image_count"] = part.images;
  values["trend_count"] = part.trends;
  values["fit_count"] = part.spheroid_fits;
  return values;
}

/// The columns that trends and spheroid fits share. `headers` are of one file, and at least one.
template <typename Header>
nb::dict tabulate_headers(const std::vector<Header>& headers) {
  nb::dict columns;
  columns["frequencies_hz"] = headers.at(0).frequencies_hz;
  columns["time_ns"] = to_column(headers, &Header::acquired_ns);
  columns["elapsed_s"] = to_column(headers, &Header::elapsed_s);
  columns["frame"] = to_column(headers, &Header::frame);
  columns["misfit"] = to_column(headers, &Header::misfit);
  columns["reliable"] = to_column(headers, &Header::reliable);
  columns["baseline"] = to_list(headers, &Header::baseline);
  return columns;
}

/// Never writes. Indices count through all files. One thread at a time may call.
struct BoundReader {
  std::filesystem::path path;
  std::unique_ptr<RecordingReader> reader;

  explicit BoundReader(const std::string& file_or_directory) : path(file_or_directory) {
    const nb::gil_scoped_release release;
    reader = std::make_unique<RecordingReader>(path, RecordingReader::Access::kReadOnly);
  }

  [[nodiscard]] nb::list describe_parts() const { return to_list(reader->parts(), describe_part); }

  nb::list find_gaps() {
    return to_list(run_without_gil([&] { return find_missing_files(path, *reader); }), &wire::Event::text);
  }

  /// When each frame set or image set of one file was measured, and the fit quality of image sets.
  [[nodiscard]] nb::dict read_index(std::size_t part_index, bool of_images) const {
    using enum RecordingFile::Rows;
    const RecordingReader::Part& part = reader->parts().at(part_index);
    std::vector<RecordingFile::FitQuality> quality;
    const std::vector<Moment> moments = run_without_gil([&] {
      if (!of_images) return RecordingFile(part.file).read_moment_range(kFrames, 0, part.frames);
      std::vector<Moment> image_moments;
      for (const auto& [file_path, first_row, row_count] : reader->locate_images(part_index)) {
        RecordingFile file(file_path);
        quality.append_range(file.read_image_quality(first_row, row_count));
        image_moments.append_range(file.read_moment_range(kImages, first_row, row_count));
      }
      return image_moments;
    });
    nb::dict columns;
    columns["frame"] = to_column(moments, &Moment::frame);
    columns["time_ns"] = to_column(moments, &Moment::time_ns);
    columns["elapsed_s"] = to_column(moments, &Moment::elapsed_s);
    if (of_images) {
      columns["misfit"] = to_column(quality, &RecordingFile::FitQuality::misfit);
      columns["reliable"] = to_column(quality, &RecordingFile::FitQuality::reliable);
    }
    return columns;
  }

  nb::object read_volts(std::size_t index) {
    return to_array(run_without_gil([&] { return reader->volts(index); }));
  }

  nb::tuple read_image(std::size_t index) {
    const StoredImage image = run_without_gil([&] { return reader->image(index); });
    return nb::make_tuple(to_array(image.pixels), image.header.frequencies_hz, image.header.shape.at(2));
  }

  /// A batch from `first` on: columns by image set, and columns by region.
  nb::tuple read_trends(std::size_t first) {
    std::vector<wire::Trend> trends = run_without_gil([&] { return reader->trends(first); });
    std::vector<RegionTrend> regions;
    for (wire::Trend& trend : trends) {
      regions.append_range(trend.regions);
      trend.uniform_level.resize(trend.frequencies_hz.size(), NAN);
    }
    nb::dict columns = tabulate_headers(trends);
    columns["medium"] = to_column(trends, &wire::Trend::medium);
    columns["uniform_level"] = to_column(trends, &wire::Trend::uniform_level);
    columns["row_count"] = to_column(trends, [](const wire::Trend& trend) { return std::ssize(trend.regions); });
    nb::dict region_columns;
    region_columns["region"] = to_list(regions, &RegionTrend::name);
    for (const Quantity& quantity : kQuantities) {
      region_columns[std::string(quantity.name).c_str()] = to_column(regions, quantity.values);
    }
    return nb::make_tuple(columns, region_columns);
  }

  /// A batch from `first` on: columns by fit, and columns by object.
  nb::tuple read_spheroid_fits(std::size_t first) {
    const std::vector<wire::Spheroids> fits = run_without_gil([&] { return reader->read_spheroid_fits(first); });
    std::vector<Spheroid> objects;
    for (const wire::Spheroids& fit : fits) objects.append_range(fit.spheroids);
    nb::dict columns = tabulate_headers(fits);
    columns["row_count"] = to_column(fits, [](const wire::Spheroids& fit) { return std::ssize(fit.spheroids); });
    return nb::make_tuple(columns, tabulate_objects(objects));
  }

  nb::dict read_events() {
    const std::vector<wire::Event> events = run_without_gil([&] { return reader->events(); });
    nb::dict columns;
    columns["time_ns"] = to_column(events, &wire::Event::time_ns);
    columns["elapsed_s"] = to_column(events, &wire::Event::elapsed_s);
    columns["kind"] = to_list(events, &wire::Event::kind);
    columns["text"] = to_list(events, &wire::Event::text);
    return columns;
  }

  nb::list read_baselines() {
    return to_list(run_without_gil([&] { return reader->baselines(); }), [](const StoredBaseline& stored) {
      nb::dict values;
      values["id"] = stored.id;
      values["first_frame"] = stored.first_frame;
      values["volts"] = to_array(stored.baseline.mean.volts);
      values["fault_codes"] = to_list(stored.baseline.faults, [](Fault fault) { return static_cast<int>(fault); });
      values["frame_count"] = stored.baseline.frames;
      values["current_a"] = stored.current_a;
      return values;
    });
  }
};

}  // namespace

void bind_recording(nb::module_& module) {
  module.def("read_plate_map", read_plate_map);
  nb::class_<BoundReader>(module, "RecordingReader")
      .def(nb::init<const std::string&>())
      .def("describe_parts", &BoundReader::describe_parts)
      .def("find_gaps", &BoundReader::find_gaps)
      .def("read_index", &BoundReader::read_index)
      .def("read_volts", &BoundReader::read_volts)
      .def("read_image", &BoundReader::read_image)
      .def("read_trends", &BoundReader::read_trends)
      .def("read_spheroid_fits", &BoundReader::read_spheroid_fits)
      .def("read_events", &BoundReader::read_events)
      .def("read_baselines", &BoundReader::read_baselines);
}

}  // namespace eit::python
