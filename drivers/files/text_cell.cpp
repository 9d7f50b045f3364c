#include "drivers/files/text_cell.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "drivers/files/text.h"

namespace eit {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t kLongestNumber = 128;
constexpr std::array<std::string_view, 7> kNoValue{"na", "n/a", "#n/a", "#num!", "#div/0!", "#value!", "null"};

std::string_view unwrap(std::string_view text, char open, char close) {
  text = trim(text);
  const bool wrapped = text.size() >= 2 && text.front() == open && text.back() == close;
  return wrapped ? trim(text.substr(1, text.size() - 2)) : text;
}

std::optional<std::complex<double>> parse_value(std::string_view text) {
  const auto first = take_number(text);
  if (!first) return std::nullopt;
  if (text.empty()) return std::complex<double>(*first, 0);
  text = trim(text);
  if (text == "%") return std::complex<double>(*first / 100, 0);
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const double sign = text.front() == '-' ? -1 : 1;
  text = trim(text.substr(1));
  const auto second = take_number(text);
  if (!second || (text != "i" && text != "j")) return std::nullopt;
  return std::complex<double>(*first, sign * *second);
}

/// The same number as C would write it.
std::string respell(std::string_view text) {
  std::string plain(text);
  std::ranges::replace(plain, ',', '.');
  for (const auto& [from, to] : {std::pair<std::string_view, const char*>{"\u2212", "-"}, {"\u00A0", " "}}) {
    for (std::size_t at = 0; (at = plain.find(from, at)) != std::string::npos;) plain.replace(at, from.size(), to);
  }
  // NumPy puts complex numbers in brackets, and spreadsheets negative ones.
  const std::string inner(unwrap(plain, '(', ')'));
  return plain.starts_with('(') && !inner.ends_with('j') ? "-" + inner : inner;
}

}  // namespace

Cell parse_cell(std::string_view text) {
  Cell cell{.text = unwrap(text, '"', '"'), .value = kNan};
  if (cell.text.empty()) cell.kind = Cell::Kind::kEmpty;
  if (cell.text.empty() || cell.text.size() > kLongestNumber) return cell;

  auto value = parse_value(cell.text);
  if (!value) value = parse_value(respell(cell.text));
  if (value) {
    cell.kind = Cell::Kind::kNumber;
    cell.value = *value;
    const auto* mark = std::ranges::find_if(cell.text, [](char c) { return c == '.' || c == ','; });
    if (mark != cell.text.end()) cell.decimal_mark = *mark;
  } else if (std::ranges::contains(kNoValue, lower_case(std::string(cell.text)))) {
    cell.kind = Cell::Kind::kNumber;
  }
  return cell;
}

void split_cells(std::string_view line, char separator, std::vector<Cell>& cells) {
  cells.clear();
  bool quoted = false;
  std::size_t begin = 0;
  for (std::size_t end = 0; end <= line.size(); ++end) {
    if (end < line.size()) {
      quoted ^= line[end] == '"';
      if (quoted || !(separator == ' ' ? is_blank(line[end]) : line[end] == separator)) continue;
    }
    if (separator != ' ' || end > begin) cells.push_back(parse_cell(line.substr(begin, end - begin)));
    begin = end + 1;
  }
}

std::string_view complete_record(std::string_view line, Lines& lines) {
  constexpr std::size_t kMaxContinuationBytes = std::size_t{64} << 10;
  auto quote_count = std::ranges::count(line, '"');
  if (quote_count % 2 == 0) return line;
  // Doubled quotation marks inside the cell come in pairs, so the last odd run is the one that opens it.
  std::size_t opening = line.rfind('"');
  while (opening > 1 && line[opening - 1] == '"') opening = line.rfind('"', opening - 2);
  if (opening > 0 && opening < line.size() && !std::string_view(",;|\t ").contains(line[opening - 1])) return line;
  for (Lines rest = lines; const auto next = rest.next();) {
    if (static_cast<std::size_t>(next->begin() - line.end()) > kMaxContinuationBytes) break;
    quote_count += std::ranges::count(*next, '"');
    if (quote_count % 2 == 1) continue;
    lines = rest;
    return {line.begin(), next->end()};
  }
  return line;
}

std::string normalize_heading(std::string_view heading) {
  std::string key;
  for (const char c : lower_case(std::string(heading))) {
    if (c == '\xB3') key += '3';  // The last byte of a superscript 3, in UTF-8 and in Windows-1252.
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) key += c;
  }
  return key;
}

bool is_summary_label(std::string_view label) {
  constexpr std::array<std::string_view, 7> kLabels{"total", "totals", "grandtotal", "sum", "mean", "average", "avg"};
  return std::ranges::contains(kLabels, normalize_heading(label));
}

bool is_statistic_label(std::string_view label) {
  constexpr std::array<std::string_view, 12> kLabels{"subtotal", "min", "max",   "minimum", "maximum",  "median",
                                                     "sd",       "std", "stdev", "stddev",  "variance", "count"};
  return is_summary_label(label) || std::ranges::contains(kLabels, normalize_heading(label));
}

}  // namespace eit
