#include "tools/export/well_excerpts.h"

#include <iostream>
#include <utility>

namespace eit {

WellExcerpts::WellExcerpts(std::vector<WellInput> wells, Selection selection)
    : wells_(std::move(wells)), selection_(std::move(selection)) {
  if (wells_.size() == 1) excerpt_.emplace(wells_.front(), selection_);
}

void WellExcerpts::for_each(const std::function<void(Excerpt&)>& callback) {
  std::vector<std::string> notes;
  for (const WellInput& well : wells_) {
    try {
      if (!excerpt_ || excerpt_->input() != well.path) excerpt_.emplace(well, selection_);
      callback(*excerpt_);
    } catch (const MissingResults& error) {
      if (notes.size() + 1 == wells_.size()) throw;
      notes.emplace_back(error.what());
    }
  }
  for (const std::string& note : notes) std::println(std::cerr, "eitlab: a well is left out. {}", note);
}

}  // namespace eit
