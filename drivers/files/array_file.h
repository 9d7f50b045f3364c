#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "drivers/files/matrix.h"

namespace eit {

/// A file of named numeric arrays. Every failure is an InputError.
class ArrayFile {
 public:
  virtual ~ArrayFile() = default;

  [[nodiscard]] const std::string& get_name() const { return name_; }
  [[nodiscard]] bool has_array(const std::string& variable) const { return value_counts_.contains(variable); }

  /// Refuses an array with more than two axes.
  Matrix read_table(const std::string& variable);

  /// Reads `variable`. If that is empty, reads the only array of more than a few values, or else names `option`.
  Matrix read_selected_array(const std::string& variable, const std::string& option);

 protected:
  explicit ArrayFile(std::string name) : name_(std::move(name)) {}

  void add_array(const std::string& variable, double value_count) { value_counts_[variable] = value_count; }

 private:
  Matrix read_array(const std::string& variable);

  /// `variable` was given to add_array().
  virtual Matrix load_array(const std::string& variable) = 0;

  [[nodiscard]] std::string list_variables() const;

  std::string name_;
  std::map<std::string, double> value_counts_;
};

/// Null unless `file` is a MATLAB file or a zip archive, which must then be an .npz file.
std::unique_ptr<ArrayFile> open_array_file(const std::filesystem::path& file);

}  // namespace eit
