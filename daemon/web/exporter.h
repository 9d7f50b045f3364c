#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "protocol/util/descriptor.h"

namespace eit::web {

/// Runs `eitlab COMMAND DIRECTORY OPTION FILE`.
struct ExportKind {
  std::string_view name;
  std::string_view command;
  std::string_view option;
  std::string_view file;
  bool needs_mark = false;
  bool is_printed = false;  ///< The option takes no file, and the result is the standard output.
  bool needs_well = false;  ///< A plate gives a file for each well.
};

inline constexpr auto kExportKinds = std::to_array<ExportKind>({
    {"trends", "export", "--trends", "trends.csv"},
    {"spheroids", "export", "--spheroids", "spheroids.csv"},
    {"events", "export", "--events", "events.csv"},
    {"tiff", "export", "--tiff", "images.tif", false, false, true},
    {"report", "export", "--report", "report.html"},
    {"dose-response", "dose-response", "--json", "dose-response.json", true, true},
    {"dose-response-report", "dose-response", "--report", "dose-response.html", true},
    {"dose-response-svg", "dose-response", "--svg", "dose-response.svg", true},
    {"dose-response-csv", "dose-response", "--csv", "dose-response.csv", true},
});

struct ExportOptions {
  std::string mark;                 ///< The text of the dosing mark, or empty.
  bool has_latest_regions = false;  ///< As `--regions latest`.
};

/// A finished export. Its file has no name any more, so it lasts only as long as this.
struct Export {
  Descriptor file;
  std::size_t bytes = 0;
};

/// Runs the `eitlab` beside this program, at low priority. Any thread may call.
class Exporter {
 public:
  /// `scratch` is a folder of its own, which it empties.
  explicit Exporter(std::filesystem::path scratch);

  /// Waits for the result, unless `abandoned` says that nobody wants it. Throws InputError, also while another runs.
  Export run(const ExportKind& kind, const std::filesystem::path& experiment, const ExportOptions& options,
             const std::function<bool()>& abandoned);

 private:
  std::filesystem::path scratch_;
  std::mutex running_;
};

}  // namespace eit::web
