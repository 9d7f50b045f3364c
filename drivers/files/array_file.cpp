#include "drivers/files/array_file.h"

#include <algorithm>
#include <format>

#include "drivers/files/matlab_file.h"
#include "drivers/files/npz_file.h"
#include "drivers/files/text.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit {

Matrix ArrayFile::read_array(const std::string& variable) {
  if (!has_array(variable)) {
    throw InputError(std::format("{} has no numeric array \"{}\". It has {}.", name_, variable, list_variables()));
  }
  return load_array(variable);
}

Matrix ArrayFile::read_table(const std::string& variable) {
  return require_table(read_array(variable), std::format("{}: {}", name_, variable));
}

Matrix ArrayFile::read_selected_array(const std::string& variable, const std::string& option) {
  constexpr double kMaxMetadataValueCount = 16;
  if (!variable.empty()) return read_array(variable);
  if (value_counts_.size() == 1) return read_array(value_counts_.begin()->first);
  const auto is_large = [](const auto& entry) { return entry.second > kMaxMetadataValueCount; };
  if (std::ranges::count_if(value_counts_, is_large) == 1) {
    return read_array(std::ranges::find_if(value_counts_, is_large)->first);
  }
  if (value_counts_.empty()) {
    throw InputError(std::format("{} holds no full numeric array. Save the values as a plain matrix.", name_));
  }
  throw InputError(std::format("{} holds several arrays: {}. {}.", name_, list_variables(),
                               option.empty() ? "Save the one that is meant by itself" : "Choose one with " + option));
}

std::string ArrayFile::list_variables() const {
  constexpr std::size_t kMaxLength = 300;
  std::string list;
  for (const auto& [variable, value_count] : value_counts_) {
    if (list.size() > kMaxLength) return list + " and more";
    list += (list.empty() ? "" : ", ") + excerpt(variable);
  }
  return list.empty() ? "none" : list;
}

std::unique_ptr<ArrayFile> open_array_file(const std::filesystem::path& file) {
  checked_file_size(file, kMaxMatrixFileBytes);
  if (is_matlab_file(file)) return open_matlab_file(file);
  return read_bytes(file, kZipMagic.size()) == kZipMagic ? open_npz_file(file) : nullptr;
}

}  // namespace eit
