#pragma once

// Options that name an output. Its extension must match its format, and `-` is standard output.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <format>
#include <iostream>
#include <string>
#include <string_view>

#include "drivers/files/text.h"
#include "protocol/util/error.h"
#include "tools/eitlab/staged_file.h"

namespace eit {

struct OutputFormat {
  enum class Stream { kText, kBinary, kUnsupported };

  std::string_view name;
  std::array<std::string_view, 3> extensions;  ///< The usual one first. A path without an extension is accepted too.
  Stream stream;                               ///< What `-` writes to standard output.
};

inline constexpr OutputFormat kCsvOutput{"CSV", {".csv"}, OutputFormat::Stream::kText};
inline constexpr OutputFormat kHtmlOutput{"HTML", {".html", ".htm"}, OutputFormat::Stream::kText};
inline constexpr OutputFormat kSvgOutput{"SVG", {".svg"}, OutputFormat::Stream::kText};
inline constexpr OutputFormat kPngOutput{"PNG", {".png"}, OutputFormat::Stream::kBinary};
inline constexpr OutputFormat kTiffOutput{"TIFF", {".tif", ".tiff"}, OutputFormat::Stream::kBinary};
inline constexpr OutputFormat kHdf5Output{"HDF5", {".h5", ".hdf5", ".hdf"}, OutputFormat::Stream::kBinary};
inline constexpr OutputFormat kRecordingOutput{"a recording with files beside it", kHdf5Output.extensions,
                                               OutputFormat::Stream::kUnsupported};
inline constexpr OutputFormat kModelOutput{"a resumable model", {".model", ".bin"}, OutputFormat::Stream::kUnsupported};

/// Begins the type name of every option of add_output_option().
inline constexpr std::string_view kOutputTypePrefix = "OUT.";

/// Throws InputError unless the option named `option_name` can write `format` to `path`.
inline void check_output_path(const std::string& option_name, const std::string& path, const OutputFormat& format) {
  if (path == kStandardOutputPath) {
    if (format.stream == OutputFormat::Stream::kUnsupported) {
      throw InputError(
          std::format("{} writes {}, which cannot go to standard output. Give a file name.", option_name, format.name));
    }
    if (format.stream == OutputFormat::Stream::kBinary && isatty(STDOUT_FILENO) != 0) {
      throw InputError(
          std::format("{} - would write {} to the terminal. Redirect standard output, or give a file name.",
                      option_name, format.name));
    }
  } else if (const std::string extension = extension_of(path);
             !extension.empty() && !std::ranges::contains(format.extensions, extension)) {
    throw InputError(std::format("{} writes {}, but {} has the extension {}. Use {}.", option_name, format.name, path,
                                 extension, format.extensions.front()));
  }
}

/// `Path` is std::filesystem::path or an optional one, to be written through a StagedFile.
template <typename Path>
CLI::Option* add_output_option(CLI::App& command, const std::string& name, Path& path, const OutputFormat& format,
                               const std::string& help) {
  return command.add_option(name, path, help)
      ->type_name(std::format("{}{}", kOutputTypePrefix, format.extensions.front().substr(1)))
      ->each([name, format](const std::string& text) { check_output_path(name, text, format); });
}

template <typename Path>
CLI::Option* add_output_directory_option(CLI::App& command, const std::string& name, Path& path,
                                         const std::string& help) {
  return command.add_option(name, path, help)->type_name("DIRECTORY")->each([name](const std::string& text) {
    constexpr std::array<std::string_view, 5> kFileExtensions{".png", ".h5", ".csv", ".html", ".pdf"};
    if (text == kStandardOutputPath || std::ranges::contains(kFileExtensions, extension_of(text))) {
      throw InputError(std::format("{} writes a directory, but {} names {}. Give a directory.", name, text,
                                   text == kStandardOutputPath ? "standard output" : "a file"));
    }
  });
}

/// Call after parsing and before the command runs. If an output is `-`, std::cout goes to standard error from then on,
/// so that summaries do not mix with the data. Throws InputError if two options would use standard output.
inline void reserve_standard_output(const CLI::App& command) {
  std::vector<std::string> writers;
  bool has_streamed_output = false;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() == 0) continue;
    const bool is_streamed =
        option->get_type_name().starts_with(kOutputTypePrefix) && option->results().front() == kStandardOutputPath;
    if (is_streamed || option->check_name("--json")) writers.push_back(option->get_name());
    has_streamed_output |= is_streamed;
  }
  if (writers.size() > 1) {
    throw InputError(std::format("{} and {} would both write to standard output. Give a file name instead of -.",
                                 writers[0], writers[1]));
  }
  if (has_streamed_output) std::cout.rdbuf(std::cerr.rdbuf());
  for (const CLI::App* subcommand : command.get_subcommands()) reserve_standard_output(*subcommand);
}

}  // namespace eit
