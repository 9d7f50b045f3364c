#include "protocol/recording/tables.h"

#include <algorithm>
#include <complex>
#include <format>
#include <highfive/highfive.hpp>
#include <limits>
#include <map>
#include <numeric>

#include "protocol/recording/hdf5_driver.h"

namespace eit {
namespace {

constexpr std::size_t kChunkBytes = 4096;

/// Bounds what a damaged file can make a reader allocate.
constexpr std::size_t kMaxValuesRead = std::size_t{1} << 24;

struct Column {
  HighFive::DataSet dataset;
  Tables::Shape shape = dataset.getDimensions();

  [[nodiscard]] std::size_t width() const {
    return std::accumulate(shape.begin() + 1, shape.end(), std::size_t{1}, std::multiplies());
  }

  [[nodiscard]] HighFive::Selection select(std::size_t first, std::size_t count) const {
    Tables::Shape start(shape.size());
    Tables::Shape extent = shape;
    start[0] = first;
    extent[0] = count;
    return dataset.select(start, extent);
  }
};

/// Rows that a file has lost read as NaN, and not as measurements of zero.
struct NanFill {
  HighFive::DataType type;

  void apply(hid_t list) const {
    constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
    const std::complex<float> value(kNan, kNan);
    H5Pset_fill_value(list, type.getId(), &value);
  }
};

struct Checksum {
  static void apply(hid_t list) { H5Pset_fletcher32(list); }
};

/// Or the first row of a chunk would bring the writing of all of it.
struct NoFill {
  static void apply(hid_t list) { H5Pset_fill_time(list, H5D_FILL_TIME_NEVER); }
};

HighFive::File open(JournaledFile& file, JournaledFile::Access access) {
  HighFive::FileAccessProps properties;
  properties.add(JournaledAccess{&file});
  const bool reading = access == JournaledFile::Access::kRead;
  HighFive::File opened("recording", reading ? HighFive::File::ReadOnly : HighFive::File::Truncate, properties);
  // From here on the format of 1.10, whose chunk indices have checksums and only ever grow at their end.
  if (!reading) H5Fset_libver_bounds(opened.getId(), H5F_LIBVER_V110, H5F_LIBVER_V110);
  return opened;
}

/// HighFive's own test reports a read error as absence.
bool has_link(const HighFive::File& file, const std::string& path) {
  const htri_t found = H5Lexists(file.getId(), path.c_str(), H5P_DEFAULT);
  if (found < 0) throw std::runtime_error(std::format("the link to /{} cannot be read", path));
  return found > 0;
}

}  // namespace

struct Tables::State {
  HighFive::File file;
  std::map<std::string, Column> columns;

  Column& column(const std::string& name) {
    auto found = columns.find(name);
    if (found == columns.end()) found = columns.emplace(name, Column{file.getDataSet(name)}).first;
    if (found->second.shape.empty()) throw std::runtime_error(std::format("/{} has no rows", name));
    return found->second;
  }
};

Tables::Tables(JournaledFile& file, JournaledFile::Access access)
    : state_(std::make_unique<State>(open(file, access))) {}

Tables::~Tables() = default;

template <typename T>
void Tables::create(const std::string& column, const Shape& row, const std::string& units, const std::string& about,
                    Storage storage) {
  const HighFive::DataType type = HighFive::create_datatype<T>();
  Shape shape{0};
  shape.append_range(row);
  Shape limit = shape;
  limit[0] = HighFive::DataSpace::UNLIMITED;
  std::vector<hsize_t> chunk(shape.begin(), shape.end());
  const std::size_t row_bytes = std::ranges::fold_left(row, sizeof(T), std::multiplies());
  chunk[0] = storage == Storage::kPlain ? std::max<std::size_t>(1, kChunkBytes / row_bytes) : 1;

  HighFive::DataSetCreateProps properties;
  properties.add(HighFive::Chunking(chunk));
  if (storage == Storage::kCompressed) {
    properties.add(HighFive::Shuffle());
    properties.add(HighFive::Deflate(1));
  }
  if (storage != Storage::kPlain) {
    properties.add(Checksum());
    properties.add(NanFill{type});
  } else if (!type.isVariableStr()) {
    properties.add(NoFill());
  }
  HighFive::DataSet dataset = state_->file.createDataSet(column, HighFive::DataSpace(shape, limit), type, properties);
  if (!units.empty()) dataset.createAttribute("units", units);
  if (!about.empty()) dataset.createAttribute("about", about);
  state_->columns.emplace(column, Column{dataset});
}

template <typename T>
void Tables::append(const std::string& column, const std::vector<T>& values) {
  if (values.empty()) return;
  Column& to = state_->column(column);
  const std::size_t first = to.shape[0];
  if (values.size() % to.width() != 0) throw std::logic_error(std::format("a row does not fit /{}", column));
  to.shape[0] += values.size() / to.width();
  to.dataset.resize(to.shape);
  HighFive::Selection added = to.select(first, to.shape[0] - first);
  if constexpr (std::is_same_v<T, std::string>) {
    added.write(values);
  } else {
    added.write_raw(values.data());
  }
}

template <typename T>
void Tables::set(const std::string& group, const std::string& attribute, const T& value) {
  HighFive::File& file = state_->file;
  HighFive::Group owner = file.exist(group) ? file.getGroup(group) : file.createGroup(group);
  if (owner.hasAttribute(attribute)) {
    owner.getAttribute(attribute).write(value);
  } else {
    owner.createAttribute(attribute, value);
  }
}

HighFive::Group Tables::get_group(const std::string& name) const { return state_->file.getGroup(name); }

void Tables::flush() { state_->file.flush(); }

bool Tables::has_attribute(const std::string& attribute) const { return state_->file.hasAttribute(attribute); }

bool Tables::has_column(const std::string& column) const {
  return state_->columns.contains(column) || has_link(state_->file, column);
}

std::size_t Tables::rows(const std::string& column) {
  if (!state_->columns.contains(column) && !has_link(state_->file, column.substr(0, column.find('/')))) return 0;
  return state_->column(column).shape[0];
}

Tables::Shape Tables::row_shape(const std::string& column) {
  const Shape& shape = state_->column(column).shape;
  return {shape.begin() + 1, shape.end()};
}

template <typename T>
std::vector<T> Tables::read(const std::string& column, std::size_t first, std::size_t count, std::size_t width) {
  if (count == 0) return {};
  const Column& from = state_->column(column);
  if (from.width() != width || width == 0 || count > kMaxValuesRead / width || first > from.shape[0] ||
      count > from.shape[0] - first) {
    throw std::runtime_error(std::format("/{} does not have the size that the rest of the file implies", column));
  }
  std::vector<T> values(count * width);
  if constexpr (std::is_same_v<T, std::string>) {
    // HighFive would follow the null pointers that a damaged file can give.
    std::vector<char*> texts(values.size());
    from.select(first, count).read_raw(texts.data(), HighFive::create_datatype<std::string>());
    const bool whole = !std::ranges::contains(texts, nullptr);
    if (whole) std::ranges::copy(texts, values.begin());
    std::ranges::for_each(texts, H5free_memory);
    if (!whole) throw std::runtime_error(std::format("/{} has lost a text", column));
  } else {
    from.select(first, count).read_raw(values.data());
  }
  return values;
}

template <typename T>
T Tables::get(const std::string& group, const std::string& attribute) const {
  return state_->file.getGroup(group).getAttribute(attribute).read<T>();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EIT_COLUMN(T)                                                                                                 \
  template void Tables::create<T>(const std::string&, const Shape&, const std::string&, const std::string&, Storage); \
  template void Tables::append(const std::string&, const std::vector<T>&);                                            \
  template std::vector<T> Tables::read(const std::string&, std::size_t, std::size_t, std::size_t)
#define EIT_ATTRIBUTE(T)                                                       \
  template void Tables::set(const std::string&, const std::string&, const T&); \
  template T Tables::get(const std::string&, const std::string&) const
// NOLINTEND(bugprone-macro-parentheses)

EIT_COLUMN(std::string);
EIT_COLUMN(std::complex<float>);
EIT_COLUMN(float);
EIT_COLUMN(double);
EIT_COLUMN(std::uint8_t);
EIT_COLUMN(int);
EIT_COLUMN(std::int64_t);
EIT_COLUMN(std::uint64_t);
EIT_ATTRIBUTE(std::string);
EIT_ATTRIBUTE(double);
EIT_ATTRIBUTE(int);
EIT_ATTRIBUTE(std::int64_t);

}  // namespace eit
