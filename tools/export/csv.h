#pragma once

#include <algorithm>
#include <filesystem>
#include <format>
#include <iterator>
#include <string>

#include "tools/eitlab/provenance.h"
#include "tools/eitlab/staged_file.h"
#include "tools/export/byte_order_mark.h"
#include "tools/export/well_excerpts.h"

namespace eit {

/// A text as one cell, which a spreadsheet does not take for a formula.
std::string csv_text(std::string_view text);

/// A number as one cell, which is empty for NaN.
std::string format_csv_number(double value, int significant_digits);

/// The cells `software,method,sensor`.
std::string format_provenance_cells(const Provenance& provenance);

/// The cells `well,treatment,dose`, which are empty for an unnamed well.
std::string format_well_cells(const WellTreatment& well);

/// A CSV file that appears whole, at `commit`.
class CsvFile {
 public:
  CsvFile(const std::filesystem::path& target, std::string_view header) : file_(target, {}, ".csv") {
    add("{}", header);
  }

  template <class... Values>
  void add(std::format_string<Values...> row, Values&&... values) {
    std::format_to(std::back_inserter(waiting_), row, std::forward<Values>(values)...);
    waiting_ += '\n';
    if (waiting_.size() > kBufferBytes) flush();
  }

  void commit() {
    flush();
    if (!is_ascii_) prepend_byte_order_mark(file_);
    file_.commit();
  }

 private:
  static constexpr std::size_t kBufferBytes = 1 << 20;

  void flush() {
    is_ascii_ = is_ascii_ && std::ranges::all_of(waiting_, [](unsigned char byte) { return byte < 0x80; });
    file_.write(waiting_);
    waiting_.clear();
  }

  StagedFile file_;
  std::string waiting_;
  bool is_ascii_ = true;
};

// Each returns what it wrote, in words.
std::string write_trends(WellExcerpts& excerpts, const std::filesystem::path& file);
std::string write_spheroids(WellExcerpts& excerpts, const std::filesystem::path& file);
std::string write_events(WellExcerpts& excerpts, const std::filesystem::path& file);

}  // namespace eit
