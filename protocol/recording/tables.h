#pragma once

// An HDF5 file as columns that grow by rows, and attributes. It keeps HighFive out of the reader and the writer.

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "protocol/recording/journaled_file.h"

namespace HighFive {
class Group;
}

namespace eit {

/// T is std::string, std::complex<float>, float, double, std::uint8_t, int, std::int64_t or std::uint64_t.
/// Every failure is a std::exception.
class Tables {
 public:
  using Shape = std::vector<std::size_t>;

  enum class Storage {
    kPlain,
    kChecked,     ///< Each row has a checksum.
    kCompressed,  ///< And is compressed.
  };

  /// `file` must outlive this.
  Tables(JournaledFile& file, JournaledFile::Access access);
  ~Tables();

  /// An empty column whose rows have this shape. `about` is for people who look at the file.
  template <typename T>
  void create(const std::string& column, const Shape& row, const std::string& units, const std::string& about,
              Storage storage = Storage::kPlain);

  /// Whole rows.
  template <typename T>
  void append(const std::string& column, const std::vector<T>& values);

  /// Makes the group if need be.
  template <typename T>
  void set(const std::string& group, const std::string& attribute, const T& value);

  /// For dimension_scales.h. It must not outlive this.
  [[nodiscard]] HighFive::Group get_group(const std::string& name) const;

  /// Hands all changes to the JournaledFile.
  void flush();

  [[nodiscard]] bool has_attribute(const std::string& attribute) const;  ///< Of the root.

  [[nodiscard]] bool has_column(const std::string& column) const;  ///< Its group must exist.

  /// 0 if the column's top-level group is absent.
  std::size_t rows(const std::string& column);
  Shape row_shape(const std::string& column);

  /// Fails unless the rows are there, with `width` values in each.
  template <typename T>
  std::vector<T> read(const std::string& column, std::size_t first, std::size_t count, std::size_t width = 1);

  template <typename T>
  std::vector<T> read_all(const std::string& column, std::size_t width = 1) {
    return read<T>(column, 0, rows(column), width);
  }

  template <typename T>
  [[nodiscard]] T get(const std::string& group, const std::string& attribute) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
