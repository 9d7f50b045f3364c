#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace eit {

struct RunResult {
  std::vector<float> pixels;  ///< Blank if the frame set was refused.
  std::string device;
  double seconds = 0;
  std::string note;  ///< One line on what was refused or left out; usually empty.

  static constexpr const char* kNoImage = "No image: ";  ///< Begins the note of a refused frame set.
  [[nodiscard]] bool imaged() const { return !note.starts_with(kNoImage); }
};

/// A study's results, each in a file of FOLDER/runs/ that is named after its key and repeats it. So a result is only
/// ever found under the options that made it. A file that was cut short or damaged counts as absent. Any number of
/// processes may share the folder, and folders merge by copying. Failures to write are InputErrors.
class Results {
 public:
  enum class IfTaken { kSkip, kWait };

  /// Makes the folder if need be.
  explicit Results(const std::filesystem::path& folder);

  [[nodiscard]] std::optional<RunResult> find(const std::string& key) const;

  /// Stores what `make` returns, unless there is a result already or it skips one that another process has taken on.
  /// True if it stored one.
  bool provide(const std::string& key, IfTaken if_taken, const std::function<RunResult()>& make) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::string& key) const;

  std::filesystem::path folder_;
};

}  // namespace eit
