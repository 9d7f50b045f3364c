#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "protocol/types/image_set.h"

namespace eit {

/// One sentence: the object's kind, id and position, and for a spheroid its size with one standard deviation.
std::string describe_object(const Spheroid& object);

/// The fit quality and the gain steps of a run, and the objects of its last image set.
class FitSummary {
 public:
  /// In ascending order of `frame_number`, which counts from 1. Skipped frame sets are not added. `diagnose`
  /// gives the likeliest cause, and is called for the first unreliable image set only.
  void add(std::size_t frame_number, const ImageSet& images, const std::function<std::string()>& diagnose = {});

  /// Whole lines; empty if nothing was added.
  [[nodiscard]] std::string format_text() const;

 private:
  struct GainStep {
    std::size_t frame_number;
    double size;
  };

  [[nodiscard]] std::string format_reliability() const;
  [[nodiscard]] std::string format_gain_steps() const;
  [[nodiscard]] std::string format_objects() const;

  std::size_t frame_count_ = 0;
  std::size_t last_frame_number_ = 0;
  double max_misfit_ = 0;
  std::size_t unreliable_count_ = 0;
  std::size_t first_unreliable_ = 0;  ///< These two are frame numbers.
  std::size_t last_unreliable_ = 0;
  std::string cause_line_;
  std::size_t gain_step_count_ = 0;
  std::vector<GainStep> first_gain_steps_;
  std::optional<std::vector<Spheroid>> last_objects_;
};

}  // namespace eit
