#pragma once

// The cells of a table in text: how a line splits into them, and what number each one spells.

#include <complex>
#include <string_view>
#include <vector>

#include "drivers/files/text.h"

namespace eit {

struct Cell {
  enum class Kind { kEmpty, kNumber, kText };

  std::string_view text;  ///< Without blanks or quotes around it.
  Kind kind = Kind::kText;
  std::complex<double> value;  ///< NaN unless it is a number.
  char decimal_mark = 0;       ///< '.', ',' or none.
};

/// Reads 1.5, 1,5, +1.5E-3, 1.5%, NaN, #N/A, 1+2i and (1+2j), and negatives with a typographic minus or in brackets.
Cell parse_cell(std::string_view text);

/// Replaces `cells` with those of `line`. A separator of ' ' stands for any run of blanks; quotes protect separators.
void split_cells(std::string_view line, char separator, std::vector<Cell>& cells);

/// Extends `line`, the last one read from `lines`, over the line breaks in its quoted cells. A quotation mark that
/// opens no cell, or is not closed within 64 kB, is plain text.
std::string_view complete_record(std::string_view line, Lines& lines);

/// Letters and digits only, in lower case.
std::string normalize_heading(std::string_view heading);

/// Total, Sum, Mean and the like, which label a row that is computed from the others.
bool is_summary_label(std::string_view label);

/// Those, and Min, Max, Median, SD and the like.
bool is_statistic_label(std::string_view label);

}  // namespace eit
