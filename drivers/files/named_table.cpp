#include "drivers/files/named_table.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit {
namespace {

constexpr std::size_t kMaxNamedTableBytes = std::size_t{512} << 20;
constexpr std::size_t kMaxRecordBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxTitleLineCount = 100;

/// Also removes no-break spaces.
std::string_view trim_cell_text(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  text = trim(text);
  while (text.starts_with(kNoBreakSpace)) text = trim(text.substr(kNoBreakSpace.size()));
  while (text.ends_with(kNoBreakSpace)) text = trim(text.substr(0, text.size() - kNoBreakSpace.size()));
  return text;
}

}  // namespace

NamedTable::NamedTable(const std::filesystem::path& file, const std::vector<std::string_view>& required_columns)
    : NamedTable(file, read_text(file, kMaxNamedTableBytes), required_columns) {}

NamedTable::NamedTable(std::filesystem::path origin, std::string text,
                       const std::vector<std::string_view>& required_columns)
    : file_(std::move(origin)), text_(std::move(text)), lines_(text_) {
  if (!read_header(required_columns)) {
    throw InputError(std::format("{} has no header row with the columns {}. Give a CSV file that has them.",
                                 file_.string(), comma_list(required_columns)));
  }
  for (const std::string_view name : required_columns) {
    min_cell_count_ = std::max(min_cell_count_, *find_column(name) + 1);
  }
}

bool NamedTable::read_header(const std::vector<std::string_view>& required_columns) {
  while (const auto line = lines_.next()) {
    if (lines_.number() > kMaxTitleLineCount || line->size() > kMaxRecordBytes) break;
    for (const char separator : {',', ';', '\t', '|'}) {
      separator_ = separator;
      split_cells(*line, separator, cells_);
      headings_.clear();
      for (const Cell& cell : cells_) headings_.emplace_back(trim_cell_text(cell.text));
      if (std::ranges::all_of(required_columns, [&](auto name) { return find_column(name).has_value(); })) return true;
    }
  }
  return false;
}

NamedTable::Column NamedTable::find_column(std::string_view name) const {
  const std::string key = normalize_heading(name);
  Column found;
  for (std::size_t column = 0; column < headings_.size(); ++column) {
    const std::string& heading = headings_[column];
    const bool matches_with_unit =
        !name.contains('_') && normalize_heading(heading.substr(0, heading.find_first_of("(["))) == key;
    if (!matches_with_unit && normalize_heading(heading) != key) continue;
    if (found) fail(std::format("columns {} and {} are both named {}. Remove one.", *found + 1, column + 1, name));
    found = column;
  }
  return found;
}

std::string NamedTable::get_heading_unit(std::size_t column) const {
  const std::string_view heading = headings_[column];
  const std::size_t open = heading.find_first_of("([");
  if (open == std::string_view::npos) return "";
  return std::string(trim(heading.substr(open + 1, heading.find_last_of(")]") - open - 1)));
}

bool NamedTable::read_row() {
  while (auto record = lines_.next()) {
    record = complete_record(*record, lines_);
    if (std::ranges::count(*record, '"') % 2 == 1) fail("a quotation mark is never closed.");
    if (record->size() > kMaxRecordBytes) fail(std::format("the row is longer than {} bytes.", kMaxRecordBytes));
    split_cells(*record, separator_, cells_);
    const auto count_filled = [&](std::size_t first) {
      return std::count_if(cells_.begin() + std::min(first, cells_.size()), cells_.end(),
                           [](const Cell& cell) { return !cell.text.empty(); });
    };
    if (count_filled(0) < 2 || std::ranges::equal(cells_, headings_, {}, &Cell::text)) continue;
    if (is_summary_label(cells_.front().text)) continue;
    if (cells_.size() < min_cell_count_ || count_filled(headings_.size()) > 0) {
      fail(std::format("the row has {} cells, but the header has {}.", cells_.size(), headings_.size()));
    }
    return true;
  }
  return false;
}

std::string NamedTable::get_text(Column column) const {
  if (!column || *column >= cells_.size()) return "";
  std::string text(trim_cell_text(cells_[*column].text));
  for (std::size_t index = 0; (index = text.find("\"\"", index)) != std::string::npos; ++index) text.erase(index, 1);
  return text;
}

std::optional<double> NamedTable::get_number(Column column) {
  return column ? convert_number(get_text(column), *column) : std::nullopt;
}

std::optional<double> NamedTable::convert_number(std::string_view text, std::size_t column) {
  const Cell cell = parse_cell(text);
  if (cell.kind == Cell::Kind::kText || std::isinf(cell.value.real()) || cell.value.imag() != 0) {
    fail(std::format("{} in the column {} is not a number. Correct it.", excerpt(text), excerpt(headings_[column])));
  }
  if (cell.decimal_mark != 0 &&
      std::exchange(decimal_mark_, cell.decimal_mark) == (cell.decimal_mark == '.' ? ',' : '.')) {
    fail(std::format(
        "{} has another decimal mark than earlier numbers. Use one throughout, and no thousands separators.",
        excerpt(text)));
  }
  const bool may_be_grouped = separator_ == ',' && cell.decimal_mark == ',' && !cell.text.starts_with('0') &&
                              cell.text.size() == cell.text.find(',') + 4;
  if (may_be_grouped)
    fail(
        std::format("the comma in {} could be a decimal mark or a thousands separator. Use decimal points, and no "
                    "thousands separators.",
                    excerpt(text)));
  if (std::isnan(cell.value.real())) return std::nullopt;
  return cell.value.real();
}

void NamedTable::fail(std::string_view problem) const {
  throw InputError(std::format("{}, line {}: {}", file_.string(), lines_.number(), problem));
}

}  // namespace eit
