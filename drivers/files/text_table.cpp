#include "drivers/files/text_table.h"

#include <algorithm>
#include <format>
#include <limits>
#include <ranges>
#include <span>

#include "drivers/files/table_header.h"
#include "drivers/files/text.h"
#include "drivers/files/text_cell.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

constexpr std::size_t kSampleLines = 101;
constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxTextRows = 1000;

bool is_number(const Cell& cell) { return cell.kind == Cell::Kind::kNumber; }
bool is_text(const Cell& cell) { return cell.kind == Cell::Kind::kText; }
bool is_filled(const Cell& cell) { return cell.kind != Cell::Kind::kEmpty; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// One past the last cell that passes `test`.
std::size_t extent(const std::vector<Cell>& cells, bool (*test)(const Cell&)) {
  return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), test);
}

/// Such as 1,234: a thousand and more, or one and a bit?
bool may_be_grouped(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const std::size_t comma = number.find(',');
  return comma <= 3 && !number.starts_with('0') && number.size() == comma + 4 && is_digit(number.back()) &&
         number.find_first_of("eE") == std::string_view::npos;
}

class TableParser {
 public:
  TableParser(std::string_view text, std::string_view name) : text_(text), lines_(text), name_(name) {}

  Matrix parse() {
    study_sample();
    lines_ = Lines(text_);
    header_ = {};
    while (const auto line = next_line()) take_row(*line);
    if (ends_.empty()) fail_no_table();
    check_block_sizes();
    if (comma_line_ != 0 && !plainly_decimal_) {
      fail(comma_line_, "its commas could mark decimals or thousands. Save the table with decimal points, ungrouped.");
    }
    Matrix matrix = gather();
    std::vector<std::size_t> columns(matrix.columns);
    for (std::size_t index = 0; index < columns.size(); ++index)
      columns[index] = get_file_column(labels_ + margin_ + index);
    matrix.headings = header_.find_headings(columns, first_row_cell_count_, separator_);
    if (statistic_line_ != 0) {
      matrix.warnings.push_back(
          std::format("{}, line {}: the row {} is not a measurement. Rows of statistics are left out.", name_,
                      statistic_line_, excerpt(statistic_label_)));
    }
    return matrix;
  }

 private:
  [[noreturn]] void fail(std::size_t line, std::string_view problem) const {
    throw InputError(std::format("{}, line {}: {}", name_, line, problem));
  }

  [[noreturn]] void fail_no_table() const {
    const auto first = Lines(text_).next_filled();
    throw InputError(std::format("{} {}. Expected a table of numbers, as text, CSV, .npy, .npz or .mat.", name_,
                                 first ? "holds no table of numbers: it begins " + excerpt(*first) : "is empty"));
  }

  /// The next line that is neither a comment nor bare separators.
  std::optional<std::string_view> next_line() {
    while (const auto line = lines_.next()) {
      if (line->size() > kMaxLineBytes)
        fail(lines_.number(), "the line is too long for a table. Is it the right file?");
      const std::string_view start = trim(*line);
      const bool no_value =
          start.starts_with('#') && is_number(parse_cell(start.substr(0, start.find_first_of(" \t,;"))));
      const bool comment = (start.starts_with('#') && !no_value) || start.starts_with('%') || start.starts_with("//");
      if (start.find_first_not_of(" \t,;|\"\x1A") == std::string_view::npos) continue;
      if (!comment) return complete_record(*line, lines_);
      if (ends_.empty()) header_.add_line(start.substr(std::min(start.find_first_not_of("#%/ \t"), start.size())));
    }
    return std::nullopt;
  }

  /// Titles come first and footers last, so a line from the middle shows the separator and the columns of labels.
  void study_sample() {
    std::vector<std::string_view> sample;
    for (std::size_t seen = 0; sample.size() < kSampleLines && seen < kMaxTextRows; ++seen) {
      const auto line = next_line();
      if (!line) break;
      if (std::ranges::any_of(*line, is_digit)) sample.push_back(*line);
    }
    if (sample.empty()) fail_no_table();
    drop_statistics(sample);
    // Where there are few, a table's rows are longer than its title.
    const auto digits = [](std::string_view line) { return std::ranges::count_if(line, is_digit); };
    if (sample.size() > 8) {
      sample.erase(sample.begin(), sample.begin() + std::ssize(sample) / 2);
      // The middle line may be the title of a frame.
      if (4 * digits(sample[0]) < digits(sample[1])) sample.erase(sample.begin());
    } else {
      sample = {std::ranges::max(sample, {}, digits)};
    }
    separator_ = choose_separator(sample);
    split_cells(sample.front(), separator_, cells_);
    width_ = extent(cells_, is_number);
    labels_ = std::ranges::find_if(cells_, is_number) - cells_.begin();
    if (labels_ == cells_.size()) fail_no_table();
    while (labels_ > 0 && !is_text(cells_[labels_ - 1])) --labels_;
    if (labels_ > 0) last_label_ = cells_[labels_ - 1].text;
    find_text_columns(sample);
  }

  /// Rows of statistics are not typical rows. But in a table that has no others, the mean is the data.
  void drop_statistics(std::vector<std::string_view>& sample) {
    const auto get_label = [](std::string_view line) {
      return line.substr(0, std::ranges::find_if(line, is_digit) - line.begin());
    };
    const auto is_statistic = [&](std::string_view line) { return is_statistic_label(get_label(line)); };
    if (std::ranges::none_of(sample, is_statistic)) return;
    const auto list_numbers = [&](std::string_view line) {
      split_cells(line, choose_separator({line}), cells_);
      return std::vector<double>(std::from_range,
                                 cells_ | std::views::filter(is_number) |
                                     std::views::transform([](const Cell& cell) { return cell.value.real(); }));
    };
    const std::size_t number_count = list_numbers(*std::ranges::find_if(sample, is_statistic)).size();
    keeps_mean_ =
        number_count > 2 && std::ranges::none_of(sample, [&](std::string_view line) {
          const std::vector<double> numbers = list_numbers(line);
          // Ascending numbers are a header.
          return !is_statistic(line) && 2 * numbers.size() >= number_count && !std::ranges::is_sorted(numbers);
        });
    if (!keeps_mean_ && !std::ranges::all_of(sample, is_statistic)) std::erase_if(sample, is_statistic);
  }

  /// Columns between the numbers that hold text in most rows, such as the name of a trial.
  void find_text_columns(const std::vector<std::string_view>& sample) {
    constexpr std::size_t kMinRowCount = 4;
    if (sample.size() < kMinRowCount) return;
    std::vector<std::size_t> text_counts(width_);
    for (const std::string_view line : sample) {
      split_cells(line, separator_, cells_);
      for (std::size_t column = labels_; column < std::min(width_, cells_.size()); ++column) {
        if (is_text(cells_[column])) ++text_counts[column];
      }
    }
    for (std::size_t column = labels_; column < width_; ++column) {
      if (4 * text_counts[column] > 3 * sample.size()) text_columns_.push_back(column);
    }
    width_ -= text_columns_.size();
  }

  void erase_text_columns() {
    for (const std::size_t column : std::views::reverse(text_columns_)) {
      if (column < cells_.size()) cells_.erase(cells_.begin() + static_cast<std::ptrdiff_t>(column));
    }
  }

  /// The index in the file of a column that was indexed without the text columns.
  [[nodiscard]] std::size_t get_file_column(std::size_t column) const {
    for (const std::size_t erased : text_columns_) column += erased <= column ? 1 : 0;
    return column;
  }

  /// True for a row such as "Total", which is then recorded for the warning.
  bool skip_statistic_row() {
    const auto first_number = std::ranges::find_if(cells_, is_number);
    const auto label =
        std::find_if(cells_.begin(), first_number, [](const Cell& cell) { return is_statistic_label(cell.text); });
    if (first_number == cells_.end() || label == first_number) return false;
    if (keeps_mean_ && is_summary_label(label->text)) return false;
    if (statistic_line_ == 0) std::tie(statistic_line_, statistic_label_) = std::pair(lines_.number(), label->text);
    return true;
  }

  char choose_separator(const std::vector<std::string_view>& sample) {
    const auto numbers_with = [&](char separator) {
      split_cells(sample.front(), separator, cells_);
      return std::ranges::count_if(cells_, is_number);
    };
    for (const char separator : {';', '|', '\t'}) {
      const bool aligned = separator == '\t' && (numbers_with(' ') > numbers_with('\t') || numbers_with('\t') == 0);
      if (!aligned && numbers_with(separator) > 0 && cells_.size() > 1) return separator;
    }
    if (!sample.front().contains(',')) return ' ';

    // "1,5 2,5" has decimal commas. "1,5" alone has too, if some line reads like "1,05" or "1,5E-3".
    const auto by_blanks = numbers_with(' ');
    const bool all_decimal = std::ranges::all_of(cells_, [](const Cell& cell) {
      return is_number(cell) && !cell.text.ends_with(',') && cell.decimal_mark != '.';
    });
    const auto has_fraction = [](std::string_view line) {
      const std::string_view rest = trim(line.substr(std::min(line.find(','), line.size())));
      return (rest.size() > 2 && rest[1] == '0') || rest.size() > 5 ||
             rest.find_first_of("eE%") != std::string_view::npos;
    };
    return all_decimal && (by_blanks > 1 || std::ranges::any_of(sample, has_fraction)) ? ' ' : ',';
  }

  /// A title or a header, as against a first row with a damaged cell.
  [[nodiscard]] bool is_heading() const {
    if (std::ranges::none_of(cells_, is_text)) return false;
    if (extent(cells_, is_number) != width_) {
      return std::ranges::count_if(cells_, is_number) <= std::ranges::count_if(cells_, is_text) + 2;
    }
    const auto row = std::span(cells_).subspan(labels_, width_ - labels_);
    const auto value = [](const Cell& cell) { return cell.value.real(); };
    const bool numbered_columns = is_text(row.front()) && is_letter(row.front().text.front()) &&
                                  std::ranges::is_sorted(row.subspan(1), {}, value);
    return numbered_columns || 2 * std::ranges::count_if(row, is_text) >= std::ssize(row);
  }

  void take_row(std::string_view line) {
    split_cells(line, separator_, cells_);
    if (skip_statistic_row()) return;
    if (ends_.empty()) first_row_cell_count_ = cells_.size();
    erase_text_columns();
    const std::size_t numbers_end = extent(cells_, is_number);
    if (ends_.empty() && (numbers_end <= labels_ || is_heading())) {
      header_.add_line(line);
      return pass_over_text();
    }
    if (numbers_end <= labels_ || (labels_ == 0 && is_text(cells_.front()) && numbers_end != width_)) {
      if (block_ends_.empty() || block_ends_.back() != ends_.size()) {
        if (block_ends_.empty()) std::tie(footer_line_, footer_) = std::pair(lines_.number(), line);
        block_ends_.push_back(ends_.size());
        text_rows_ = 0;
      }
      return pass_over_text();
    }
    if (labels_ > 0 && is_number(cells_[labels_ - 1])) {
      fail(lines_.number(), std::format("column {} has a number here, but {} in another row. Correct one of them.",
                                        labels_, excerpt(last_label_)));
    }

    // Text to the right of the table is a remark.
    const std::size_t filled = std::max(numbers_end, std::min(width_, extent(cells_, is_filled)));
    for (std::size_t column = labels_; column < filled; ++column) take_cell(cells_[column], column);
    if (values_.real.size() > kMaxMatrixValues) {
      fail(lines_.number(), std::format("the table has more than {} values. Split it.", kMaxMatrixValues));
    }
    ends_.push_back(values_.real.size());
    widest_ = std::max(widest_, {filled, lines_.number()}, [](auto a, auto b) { return a.first < b.first; });
    narrowest_ = std::min(narrowest_, {cells_.size(), lines_.number()});
    margin_ = std::min<std::size_t>(margin_,
                                    std::find_if(&cells_[labels_], &cells_[filled - 1], is_filled) - &cells_[labels_]);
  }

  /// Text between rows, such as "end", separates frames if it leaves equal blocks. Otherwise it is a damaged row.
  void check_block_sizes() const {
    constexpr std::size_t kMinBlockRowCount = 8;
    if (block_ends_.empty() || block_ends_.front() == ends_.size()) return;
    const std::size_t block_size = block_ends_.front();
    // The last row may be repeated.
    bool is_regular = block_size >= kMinBlockRowCount && ends_.size() % block_size <= 1;
    for (std::size_t index = 0; index < block_ends_.size(); ++index) {
      is_regular &= block_ends_[index] == (index + 1) * block_size || block_ends_[index] == ends_.size();
    }
    if (is_regular && ends_.size() <= (block_ends_.size() + 1) * block_size + 1) return;
    fail(footer_line_, std::format("{} stands among the rows of numbers, and does not divide them into frames of equal "
                                   "size. Correct or remove it.",
                                   excerpt(footer_)));
  }

  void pass_over_text() {
    if (++text_rows_ > kMaxTextRows) fail_no_table();
  }

  void take_cell(const Cell& cell, std::size_t column) {
    if (is_text(cell)) {
      fail(lines_.number(), std::format("{} in column {} is not a number. Correct it.", excerpt(cell.text),
                                        get_file_column(column) + 1));
    }
    if (cell.decimal_mark == '.' && point_line_ == 0) point_line_ = lines_.number();
    if (cell.decimal_mark == ',') {
      if (comma_line_ == 0) comma_line_ = lines_.number();
      plainly_decimal_ = plainly_decimal_ || !may_be_grouped(cell.text);
    }
    if (point_line_ != 0 && comma_line_ != 0) {
      fail(lines_.number(), std::format("{} has another decimal mark than earlier numbers. Use one throughout, and no "
                                        "thousands separators.",
                                        excerpt(cell.text)));
    }
    values_.real.push_back(cell.value.real());
    if (cell.value.imag() != 0) {
      values_.imaginary.resize(values_.real.size());
      values_.imaginary.back() = cell.value.imag();
    }
  }

  /// Lines the rows up, without the empty columns at either side.
  Matrix gather() {
    if (narrowest_.first < widest_.first) {
      fail(narrowest_.second, std::format("the row has {} cells, but line {} has {}. The file is cut short or damaged.",
                                          narrowest_.first, widest_.second, widest_.first));
    }
    Matrix matrix = shaped_matrix({ends_.size(), widest_.first - labels_ - margin_}, std::string(name_));
    const auto line_up = [&](std::vector<float>& values, float filler) {
      if (values.empty()) return std::vector<float>{};
      values.resize(ends_.back());
      if (margin_ == 0 && values.size() == matrix.rows * matrix.columns) return std::move(values);
      std::vector<float> table(matrix.rows * matrix.columns, filler);
      for (std::size_t row = 0; row < matrix.rows; ++row) {
        const std::size_t begin = (row == 0 ? 0 : ends_[row - 1]) + margin_;
        std::copy_n(&values[begin], ends_[row] - begin, &table[row * matrix.columns]);
      }
      return table;
    };
    matrix.real = line_up(values_.real, std::numeric_limits<float>::quiet_NaN());
    matrix.imaginary = line_up(values_.imaginary, 0);
    matrix.leading_empty_count = margin_;
    matrix.trailing_empty_count = narrowest_.first - widest_.first;
    return matrix;
  }

  static constexpr std::size_t kUnset = std::numeric_limits<std::size_t>::max();

  std::string_view text_;
  Lines lines_;
  std::string_view name_;
  std::vector<Cell> cells_;  ///< Of the latest line.

  char separator_ = ' ';
  std::size_t width_ = 0;   ///< Of the sample row, up to its last number.
  std::size_t labels_ = 0;  ///< Columns of text before the numbers.
  std::string_view last_label_;
  std::vector<std::size_t> text_columns_;  ///< Ascending. Every other column index is after their removal.
  HeaderFinder header_;
  std::size_t first_row_cell_count_ = 0;
  bool keeps_mean_ = false;
  std::string_view statistic_label_;
  std::size_t statistic_line_ = 0;  ///< Of the first row of statistics, or 0.

  Matrix values_;                  ///< Each row's cells from its labels to its last filled one, end to end.
  std::vector<std::size_t> ends_;  ///< Of each row in `values_`.
  std::size_t margin_ = kUnset;    ///< Empty columns before the numbers.
  std::pair<std::size_t, std::size_t> widest_{0, 0};          ///< Filled cells, and the line.
  std::pair<std::size_t, std::size_t> narrowest_{kUnset, 0};  ///< All cells, and the line.

  std::size_t text_rows_ = 0;
  std::vector<std::size_t> block_ends_;  ///< The number of rows before each run of text lines after the first row.
  std::string_view footer_;
  std::size_t footer_line_ = 0;  ///< This and the next two are the first such line, or 0.
  std::size_t point_line_ = 0;
  std::size_t comma_line_ = 0;
  bool plainly_decimal_ = false;  ///< Some comma cannot be a thousands separator.
};

}  // namespace

Matrix parse_text_table(std::string_view text, const std::string& name) { return TableParser(text, name).parse(); }

}  // namespace eit
