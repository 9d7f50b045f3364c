#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "drivers/files/plate_wells.h"
#include "tools/export/excerpt.h"

namespace eit {

/// The excerpts of a plate's wells, or of one experiment. One is open at a time.
class WellExcerpts {
 public:
  /// `wells` is not empty. Throws InputError if there is only one, and that cannot be read.
  WellExcerpts(std::vector<WellInput> wells, Selection selection);

  [[nodiscard]] const std::vector<WellInput>& wells() const { return wells_; }
  [[nodiscard]] bool is_from_plate() const { return wells_.front().treatment.has_value(); }

  /// A well for which `callback` throws MissingResults, such as a dry one, is left out with a note on standard error.
  /// If that leaves none, the exception is passed on.
  void for_each(const std::function<void(Excerpt&)>& callback);

 private:
  std::vector<WellInput> wells_;
  Selection selection_;
  std::optional<Excerpt> excerpt_;
};

}  // namespace eit
