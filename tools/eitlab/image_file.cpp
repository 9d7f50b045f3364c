#include "tools/eitlab/image_file.h"

#include <algorithm>
#include <format>
#include <highfive/highfive.hpp>
#include <limits>

#include "protocol/recording/dimension_scales.h"
#include "protocol/types/frame_set.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "tools/eitlab/spheroid_group.h"

namespace eit {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::size_t kMaxPixelsAcross = 1024;
constexpr std::size_t kBatchFrames = 1024;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// HDF5 prints every error, and its handler at exit can crash on a file that failed to close.
[[maybe_unused]] const bool kNoExitHandler = H5dont_atexit() >= 0;
void silence_hdf5() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

/// A dataset that takes its room in the file at once.
template <typename T>
HighFive::DataSet create(HighFive::File& file, const std::string& name, const std::vector<std::size_t>& shape,
                         const std::string& units = "") {
  HighFive::DataSetCreateProps properties;
  properties.add(HighFive::AllocationTime(H5D_ALLOC_TIME_EARLY));
  HighFive::DataSet dataset = file.createDataSet<T>(name, HighFive::DataSpace(shape), properties);
  if (!units.empty()) dataset.createAttribute("units", units);
  return dataset;
}

/// One number or one array for each frame, written in batches. It gets its dataset with its first values.
template <typename T>
struct Series {
  std::string name;
  std::vector<std::size_t> row;
  std::string units;
  std::vector<T> pending;
  std::optional<HighFive::DataSet> dataset;

  /// The pending rows end at `end`. Any before the first of all are blank.
  void write_up_to(std::size_t end, HighFive::File& file, std::size_t frames) {
    if (pending.empty()) return;
    const std::size_t width = std::ranges::fold_left(row, std::size_t{1}, std::multiplies());
    std::vector<std::size_t> shape = row;
    shape.insert(shape.begin(), frames);
    if (!dataset) {
      dataset = create<T>(file, name, shape, units);
      pending.insert(pending.begin(), end * width - pending.size(), std::numeric_limits<T>::quiet_NaN());
    }
    std::vector<std::size_t> start(shape.size());
    shape[0] = pending.size() / width;
    start[0] = end - shape[0];
    dataset->select(start, shape).write_raw(pending.data());
    pending.clear();
  }

  [[nodiscard]] bool begun() const { return dataset || !pending.empty(); }
};

}  // namespace

struct ImageWriter::State {
  const StagedFile& staged;
  std::size_t frames;
  std::vector<double> frequencies_hz;
  std::vector<std::size_t> one_frame;
  HighFive::File file;
  HighFive::DataSet images;
  Series<std::uint8_t> bad_electrodes;
  Series<float> attention{"attention", {frequencies_hz.size(), frequencies_hz.size()}, "1"};
  Series<float> scales{"scales", {frequencies_hz.size()}, "1"};
  Series<int> iterations{"iterations"};
  Series<double> residual{"residual", {}, "1"};
  Series<double> misfit{"misfit", {}, "1"};
  Series<std::uint8_t> reliable{"reliable"};
  Series<double> medium{"medium", {}, "1"};
  Series<double> uniform_level{"uniform_level", {frequencies_hz.size()}, "1"};
  Series<std::uint8_t> restarted{"restarted"};
  Series<std::uint64_t> frame{"frame"};
  Series<std::int64_t> time_ns{"time_ns", {}, "ns"};
  Series<double> elapsed_s{"elapsed_s", {}, "s"};
  std::optional<SpheroidGroupWriter> spheroids;
  std::size_t first_index = 0;
  std::size_t written = 0;

  void write_series() {
    const auto write = [&](auto&... series) { (series.write_up_to(written, file, frames), ...); };
    write(bad_electrodes, attention, scales, iterations, residual, misfit, reliable, medium, uniform_level, restarted,
          frame, time_ns, elapsed_s);
    if (spheroids) spheroids->flush();
  }

  void label_axes(const std::vector<double>& untrusted_hz) {
    HighFive::Group root = file.getGroup("/");
    create_scale(root, "untrusted_frequencies_hz", untrusted_hz, "Hz");
    if (attention.dataset) create_scale(root, "attended_frequencies_hz", frequencies_hz, "Hz");
    attach_scales(root, "frame",
                  {{"images", {"frame", "frequencies_hz", "y_mm", "x_mm"}},
                   {"mask", {"y_mm", "x_mm"}},
                   {"bad_electrodes", {"frame", "electrode"}},
                   {"attention", {"frame", "frequencies_hz", "attended_frequencies_hz"}},
                   {"untrusted_frequencies_hz", {}}});
    if (spheroids) spheroids->label_axes();
  }

  /// The method sees only the trusted frequencies, or all if none is. The others get NaN.
  void add_attention(const ImageSet& set) {
    const std::size_t count = frequencies_hz.size();
    std::vector<std::size_t> seen;
    for (std::size_t k = 0; k < count; ++k) {
      if (set.scales.size() == count || !std::ranges::contains(set.health.untrusted_hz, frequencies_hz[k])) {
        seen.push_back(k);
      }
    }
    const bool given =
        !seen.empty() && set.scales.size() == seen.size() && set.attention.size() == seen.size() * seen.size();
    if (!given && !scales.begun()) return;
    const auto new_scales = scales.pending.insert(scales.pending.end(), count, kNan);
    const auto new_attention = attention.pending.insert(attention.pending.end(), count * count, kNan);
    for (std::size_t row = 0; given && row < seen.size(); ++row) {
      new_scales[seen[row]] = set.scales[row];
      for (std::size_t column = 0; column < seen.size(); ++column) {
        new_attention[seen[row] * count + seen[column]] = set.attention[row * seen.size() + column];
      }
    }
  }
};

namespace {

template <typename Write>
void checked(const StagedFile& staged, Write write) {
  try {
    errno = 0;
    write();
  } catch (const HighFive::Exception&) {
    staged.fail(errno != 0 ? errno : EIO);
  }
}

}  // namespace

ImageWriter::ImageWriter(const StagedFile& staged, std::size_t frames, const std::vector<double>& frequencies_hz,
                         const Imaging& imaging, const Sensor& sensor) {
  const auto electrodes = static_cast<std::size_t>(sensor.electrodes);
  const auto size = static_cast<std::size_t>(imaging.grid);
  const std::size_t frequencies = frequencies_hz.size();
  staged.require_space(frames * (frequencies * (size * size * sizeof(float) + sizeof(double)) + 65 + electrodes) +
                       (1 << 17));
  std::vector<std::uint8_t> mask(size * size);
  for (const int pixel : Grid{imaging.grid}.inside_pixels()) mask[pixel] = 1;

  silence_hdf5();
  checked(staged, [&] {
    HighFive::FileAccessProps access;
    access.add(HighFive::FileVersionBounds(H5F_LIBVER_EARLIEST, H5F_LIBVER_V110));
    H5Pset_file_locking(access.getId(), false, true);  // No one else knows this name, and NFS may have no locks.
    H5Pset_sieve_buf_size(access.getId(), 0);          // Or small frames are read before they are written.
    HighFive::File file(staged.path().string(), HighFive::File::Truncate, access);
    file.createAttribute("format_version", kFormatVersion);
    file.createAttribute("method", imaging.method);
    file.createAttribute("seed", imaging.seed);
    file.createAttribute("mode",
                         std::string(imaging.mode == Mode::kTimeDifference ? "time" : "frequency") + "-difference");
    file.createAttribute("part", std::string(imaging.part == Part::kReal ? "real" : "imaginary"));
    HighFive::Group root = file.getGroup("/");
    create_scale(root, "frequencies_hz", frequencies_hz, "Hz");
    create_pixel_scales(root, size, sensor.diameter_mm);
    create_index_scale(root, "electrode", 1, electrodes);
    create<std::uint8_t>(file, "mask", {size, size}).write_raw(mask.data());
    state_ = std::make_unique<State>(State{
        .staged = staged,
        .frames = frames,
        .frequencies_hz = frequencies_hz,
        .one_frame = {1, frequencies, size, size},
        .file = file,
        .images = create<float>(file, "images", {frames, frequencies, size, size}, "1"),
        .bad_electrodes = {"bad_electrodes", {electrodes}},
    });
    file.flush();
  });
}

ImageWriter::~ImageWriter() = default;

void ImageWriter::start_at(std::size_t index) { state_->first_index = index; }

void ImageWriter::enable_spheroids() { state_->spheroids.emplace(state_->file, state_->frequencies_hz.size()); }

void ImageWriter::set_provenance(const Provenance& provenance) {
  checked(state_->staged, [&] {
    state_->file.createAttribute("software", provenance.software);
    state_->file.createAttribute("sensor", provenance.sensor);
    state_->file.createAttribute("baseline", provenance.baseline);
  });
}

void ImageWriter::append(const std::optional<ImageSet>& images, const Faults& faults,
                         const std::optional<Moment>& moment) {
  State& s = *state_;
  ImageSet blank{.medium = kNan, .residual = kNan, .misfit = kNan, .reliable = false};
  if (!images) blank.pixels.assign(s.one_frame[1] * s.one_frame[2] * s.one_frame[3], kNan);
  const ImageSet& set = images ? *images : blank;
  s.iterations.pending.push_back(set.iterations);
  s.residual.pending.push_back(set.residual);
  s.misfit.pending.push_back(set.misfit);
  s.reliable.pending.push_back(set.reliable ? 1 : 0);
  s.medium.pending.push_back(set.medium);
  for (std::size_t k = 0; k < s.frequencies_hz.size(); ++k) {
    s.uniform_level.pending.push_back(k < set.uniform_level.size() ? set.uniform_level[k] : kNan);
  }
  if (s.spheroids && set.spheroids) s.spheroids->append(s.written, *set.spheroids);
  s.restarted.pending.push_back(set.restarted ? 1 : 0);
  for (std::size_t electrode = 0; electrode < s.bad_electrodes.row[0]; ++electrode) {
    s.bad_electrodes.pending.push_back(electrode < faults.size() ? static_cast<std::uint8_t>(faults[electrode]) : 0);
  }
  s.add_attention(set);
  s.frame.pending.push_back(moment ? moment->frame : s.first_index + s.written);
  if (moment) {
    s.time_ns.pending.push_back(moment->time_ns);
    s.elapsed_s.pending.push_back(moment->elapsed_s);
  }
  checked(s.staged, [&] {
    s.images.select({s.written, 0, 0, 0}, s.one_frame).write_raw(set.pixels.data());
    if (++s.written % kBatchFrames == 0) s.write_series();
  });
}

void ImageWriter::close(const std::vector<double>& untrusted_hz) {
  checked(state_->staged, [&] {
    state_->write_series();
    if (auto& faults = state_->bad_electrodes.dataset) {
      faults->createAttribute("faults", std::vector<std::string>(kFaultNames.begin(), kFaultNames.end()));
    }
    state_->file.createAttribute("first_index", state_->first_index);
    state_->label_axes(untrusted_hz);
    state_->file.flush();
  });
  state_.reset();
}

struct ImageReader::State {
  std::string name;
  std::optional<HighFive::DataSet> images;
  std::array<std::size_t, 4> shape{};
  std::vector<std::uint8_t> mask;

  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError(
        std::format("{} {}. Expected an HDF5 file with /images [frame, frequency, row, column], as "
                    "eitlab reconstruct writes.",
                    name, problem));
  }

  void open() {
    const HighFive::File file(name, HighFive::File::ReadOnly);
    if (!file.exist("images")) fail("has no /images");
    images = file.getDataSet("images");
    const std::vector<std::size_t> dimensions = images->getDimensions();
    if (dimensions.size() != shape.size()) fail(std::format("has /images with {} dimensions", dimensions.size()));
    std::ranges::copy(dimensions, shape.begin());
    if (std::ranges::contains(shape, 0)) fail("has an empty /images");
    if (shape[1] > kMaxFrequencies || std::max(shape[2], shape[3]) > kMaxPixelsAcross) {
      fail(std::format("has more than {} frequencies or {} pixels across", kMaxFrequencies, kMaxPixelsAcross));
    }
    if (!file.exist("mask")) return;
    const HighFive::DataSet stored = file.getDataSet("mask");
    if (stored.getDimensions() != std::vector{shape[2], shape[3]}) fail("has a /mask of another size than its images");
    mask.resize(shape[2] * shape[3]);
    stored.read_raw(mask.data());
  }
};

ImageReader::ImageReader(const std::filesystem::path& file) : state_(std::make_unique<State>(file.string())) {
  read_bytes(file, 1);  // For the system's own words on a file that is missing or forbidden.
  silence_hdf5();
  try {
    state_->open();
  } catch (const HighFive::Exception&) {
    state_->fail("is damaged, or is not HDF5");
  }
}

ImageReader::~ImageReader() = default;

const std::array<std::size_t, 4>& ImageReader::shape() const { return state_->shape; }

const std::vector<std::uint8_t>& ImageReader::mask() const { return state_->mask; }

std::vector<float> ImageReader::read(std::size_t frame) const {
  const auto [frames, frequencies, rows, columns] = shape();
  std::vector<float> pixels(frequencies * rows * columns);
  try {
    state_->images->select({frame, 0, 0, 0}, {1, frequencies, rows, columns}).read_raw(pixels.data());
  } catch (const HighFive::Exception&) {
    state_->fail(std::format("has no readable numbers in frame {}", frame + 1));
  }
  return pixels;
}

}  // namespace eit
