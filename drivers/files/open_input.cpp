#include <algorithm>
#include <format>
#include <variant>

#include "drivers/files/array_file.h"
#include "drivers/files/frequency_selection.h"
#include "drivers/files/input.h"
#include "drivers/files/kuopio_input.h"
#include "drivers/files/recording_input.h"
#include "drivers/files/sciospec_hdf5.h"
#include "drivers/files/sciospec_input.h"
#include "drivers/files/text.h"
#include "drivers/files/vector_input.h"
#include "drivers/spectra/log.h"
#include "protocol/recording/reader.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

/// A folder of Sciospec frames may hold their images too.
bool holds_sciospec_frames(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(std::filesystem::directory_iterator(folder, ignored),
                             [](const auto& entry) { return extension_of(entry.path()) == ".eit"; });
}

/// An input, or a table of bare numbers that has yet to be understood.
using OpenedFile = std::variant<std::unique_ptr<Input>, Matrix>;

OpenedFile open_or_read_table(const std::filesystem::path& path, const InputOptions& options) {
  std::error_code ignored;
  const bool is_directory = std::filesystem::is_directory(path, ignored);
  const bool has_hdf5 = !holds_sciospec_frames(path) && looks_like_recording(path);
  const bool has_frames = !has_hdf5 && (is_directory || is_sciospec_frame(path));
  if (has_hdf5 || has_frames || spectra::is_log(path)) {
    const auto files = has_hdf5 ? list_h5_files(path) : std::vector<std::filesystem::path>();
    const bool is_export = files.size() == 1 && !is_recording(files.front()) && is_sciospec_hdf5(files.front());
    if (options.describes_table() || !options.frequencies_hz.empty() || (!is_export && !options.variable.empty())) {
      throw InputError(std::format("{} states its own pattern and frequencies. Leave out the options for tables{}.",
                                   path.string(),
                                   options.frequencies_hz.empty() ? "" : "; --select-frequencies chooses among them"));
    }
    if (is_export) return open_sciospec_hdf5(files.front(), options);
    if (has_hdf5) return open_recording(path, options.repairs_recordings);
    return has_frames ? open_sciospec(path) : spectra::open_log(path, options);
  }
  if (const auto file = open_array_file(path)) {
    if (is_kuopio(*file)) return open_kuopio(*file, options);
    return file->read_selected_array(options.variable, options.variable_option);
  }
  return read_table_or_array(path, options.variable, options.variable_option);
}

std::unique_ptr<Input> make_input(OpenedFile file, const std::filesystem::path& path, const InputOptions& options) {
  if (auto* matrix = std::get_if<Matrix>(&file)) return open_vectors(std::move(*matrix), path.string(), options);
  return std::get<std::unique_ptr<Input>>(std::move(file));
}

}  // namespace

std::unique_ptr<Input> open_input(const std::filesystem::path& path, const InputOptions& options) {
  return select_frequencies(make_input(open_or_read_table(path, options), path, options), path.string(),
                            options.frequency_selection);
}

InputPair open_input_pair(const std::filesystem::path& path, const InputOptions& options,
                          const std::filesystem::path& reference_path, const InputOptions& reference_options) {
  OpenedFile frames = open_or_read_table(path, options);
  OpenedFile reference = open_or_read_table(reference_path, reference_options);
  InputPair pair = std::holds_alternative<Matrix>(frames) && std::holds_alternative<Matrix>(reference)
                       ? open_vector_pair(std::get<Matrix>(std::move(frames)), path.string(),
                                          std::get<Matrix>(std::move(reference)), reference_path.string(), options)
                       : InputPair{make_input(std::move(frames), path, options),
                                   make_input(std::move(reference), reference_path, reference_options)};
  pair.frames = select_frequencies(std::move(pair.frames), path.string(), options.frequency_selection);
  pair.reference =
      select_frequencies(std::move(pair.reference), reference_path.string(), reference_options.frequency_selection);
  pair.reference->adopt_layout(pair.frames->layout());
  return pair;
}

}  // namespace eit
