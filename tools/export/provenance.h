#pragma once

#include <string>
#include <vector>

#include "tools/eitlab/provenance.h"
#include "tools/export/excerpt.h"

namespace eit {

/// Of all the recording's files. `baseline` is left empty, since it depends on the rows.
Provenance read_provenance(const Excerpt& excerpt);

/// Appends `item` to a list with the separator " | ", unless the list has it.
void append_distinct(std::string& list, const std::string& item);

/// The baselines of a sequence of results. Values on either side of a change are not comparable.
class BaselineChanges {
 public:
  /// In order of time.
  void add(double elapsed_s, const std::string& baseline);

  /// Events of the kind "baseline", each midway between the results that it separates.
  [[nodiscard]] const std::vector<wire::Event>& changes() const { return changes_; }

  /// `events` and `changes`, in order of time.
  [[nodiscard]] std::vector<wire::Event> merge_events(std::vector<wire::Event> events) const;

  /// Each id, and from when it applies; "none" in frequency difference.
  [[nodiscard]] const std::string& description() const { return description_; }

 private:
  std::vector<wire::Event> changes_;
  std::string description_;
  std::string current_;
  double previous_s_ = 0;
};

}  // namespace eit
