#pragma once

// The re-analysis of one well.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "protocol/util/error.h"
#include "tools/eitlab/progress.h"
#include "tools/eitlab/reconstruct.h"

namespace eit {

/// No frame set of the well can be imaged, as when it is dry.
class UnusableWell : public InputError {
 public:
  using InputError::InputError;
};

/// What the wells of one run share. Any thread may call.
class ReanalysisContext {
 public:
  /// `frame_count` is that of all its wells.
  explicit ReanalysisContext(std::size_t frame_count) : frame_count_(frame_count) {}

  /// Gives `pipeline` the model of an earlier well with the same sensor, or else builds it.
  void provide_model(const std::shared_ptr<Pipeline>& pipeline);

  void add_progress(std::size_t frame_count);

  /// As Progress::note.
  void print_note(const std::string& text);

 private:
  Progress& get_progress();

  std::mutex model_mutex_;
  std::vector<std::shared_ptr<const Pipeline>> model_owners_;

  std::mutex progress_mutex_;
  std::size_t frame_count_;
  std::size_t done_count_ = 0;
  std::optional<Progress> progress_;
};

/// Writes the experiment directory `target`, or continues an interrupted run. Of the options, which are those of
/// select_input_well(), it uses `input`, `config`, `reference` and `well`. Returns what it wrote, in sentences that
/// follow its name. Throws InputError.
std::string reanalyze_well(const ReconstructOptions& options, const std::filesystem::path& target,
                           ReanalysisContext& context);

/// Absolute, with links resolved and no final slash.
std::filesystem::path resolve_path(const std::filesystem::path& path);

}  // namespace eit
