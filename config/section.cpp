#include "config/section.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "protocol/util/text_file.h"

namespace eit {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxFileBytes = 1 << 20;
constexpr int kMaxDepth = 16;
constexpr std::size_t kMaxQuoted = 60;

std::string shorten(std::string_view text, std::size_t limit = kMaxQuoted) {
  return text.size() > limit ? std::string(text.substr(0, limit)) + "..." : std::string(text);
}

/// The edit distance, as a share of the longer word, so that a key without its unit is near the key with it.
double distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return static_cast<double>(row.back()) / static_cast<double>(std::max(a.size(), b.size()));
}

bool fits(const json& value, Range range, bool whole) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  return number >= range.low && number <= range.high && (!whole || number == std::floor(number));
}

std::string describe(Range range, bool whole) {
  return std::format("a {}number from {:.10g} to {:.10g}", whole ? "whole " : "", range.low, range.high);
}

json parse_json(const std::string& text, const std::filesystem::path& file) {
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > kMaxDepth) throw InputError(std::format("{} is nested too deeply.", file.string()));
    if (event == json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == json::parse_event_t::object_end) open_objects.pop_back();
    if (event == json::parse_event_t::key && !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw InputError(
          std::format("{}: the key {} occurs twice. Keep one of them.", file.string(), shorten(parsed.dump())));
    }
    return true;
  };
  try {
    return json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const json::exception& error) {
    const std::string_view what = error.what();
    throw InputError(
        std::format("{} is not valid JSON: {}. Use straight double quotes, decimal points, and commas between entries "
                    "but not after the last.",
                    file.string(), shorten(what.substr(what.find("] ") + 2), 4 * kMaxQuoted)));
  }
}

}  // namespace

Section::Section(std::shared_ptr<const json> object, std::filesystem::path file, std::string prefix)
    : object_(std::move(object)), file_(std::move(file)), prefix_(std::move(prefix)) {}

Section Section::load(const std::filesystem::path& file) { return parse(read_text(file, kMaxFileBytes), file); }

Section Section::parse(const std::string& text, const std::filesystem::path& origin) {
  auto document = std::make_shared<const json>(parse_json(text, origin));
  if (!document->is_object()) {
    throw InputError(std::format("{} must hold one object, in {{braces}}.", origin.string()));
  }
  return {std::move(document), origin, ""};
}

std::string Section::dump() const { return object_->dump(); }

void Section::allow(Words keys) const {
  for (const auto& item : object_->items()) {
    if (std::ranges::contains(keys, item.key())) continue;
    const std::string typed = shorten(item.key());
    const auto nearest = std::ranges::min(keys, {}, [&](auto key) { return distance(lower_case(typed), key); });
    fail(typed, std::format("is an unknown key. Did you mean \"{}\"?", nearest));
  }
}

bool Section::has(std::string_view key) const { return object_->contains(key); }

bool Section::is_blank(std::string_view key) const {
  if (!has(key)) return true;
  const json& value = object_->at(key);
  return value.is_null() || (value.is_string() && value.get<std::string>().empty());
}

Section Section::override_with(const Section& overrides, Words keys) const {
  const auto merged = std::make_shared<json>(*object_);
  for (const std::string_view key : keys) {
    if (overrides.has(key)) merged->merge_patch({{key, overrides.object_->at(key)}});
  }
  return {merged, file_, overrides.prefix_};
}

double Section::number(std::string_view key, Range range, std::optional<double> fallback) const {
  if (fallback && !has(key)) return *fallback;
  const json& value = require(key, describe(range, false));
  if (!fits(value, range, false)) refuse(key, value, describe(range, false));
  return value.get<double>();
}

int Section::integer(std::string_view key, Range range, std::optional<int> fallback) const {
  if (fallback && !has(key)) return *fallback;
  const json& value = require(key, describe(range, true));
  if (!fits(value, range, true)) refuse(key, value, describe(range, true));
  return value.get<int>();
}

int Section::integer_among(std::string_view key, std::initializer_list<int> allowed, int fallback) const {
  const int value = integer(key, {1.0 * std::min(allowed), 1.0 * std::max(allowed)}, fallback);
  if (std::ranges::contains(allowed, value)) return value;
  fail(key, std::format("is {}, but must be one of {}.", value, comma_list(allowed)));
}

bool Section::boolean(std::string_view key, std::optional<bool> fallback) const {
  if (fallback && !has(key)) return *fallback;
  const json& value = require(key, "true or false");
  if (!value.is_boolean()) refuse(key, value, "true or false, without quotes");
  return value.get<bool>();
}

std::vector<double> Section::list(std::string_view key, Range range, bool whole) const {
  const std::string expected = "a list in [brackets], each entry " + describe(range, whole);
  const json& values = require(key, expected);
  if (!values.is_array()) refuse(key, values, expected);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!fits(values[i], range, whole)) refuse(std::format("{}[{}]", key, i), values[i], describe(range, whole));
  }
  return values.get<std::vector<double>>();
}

std::vector<double> Section::numbers(std::string_view key, Range range) const { return list(key, range, false); }

std::vector<int> Section::integers(std::string_view key, Range range) const {
  const std::vector<double> values = list(key, range, true);
  return {values.begin(), values.end()};
}

std::string Section::text(std::string_view key, std::optional<std::string_view> fallback) const {
  if (fallback && !has(key)) return std::string(*fallback);
  const json& value = require(key, "a text in quotes");
  if (!value.is_string() || value.get<std::string>().empty()) refuse(key, value, "a text in quotes, not empty");
  return value.get<std::string>();
}

std::vector<std::string> Section::texts(std::string_view key) const {
  constexpr std::string_view kExpected = "a list in [brackets] of texts in quotes";
  const json& values = require(key, kExpected);
  if (!values.is_array() || !std::ranges::all_of(values, &json::is_string)) refuse(key, values, kExpected);
  return values.get<std::vector<std::string>>();
}

std::string Section::choice(std::string_view key, Words choices, std::optional<std::string_view> fallback) const {
  if (fallback && !has(key)) return std::string(*fallback);
  const std::string expected = (choices.size() > 1 ? "one of " : "") + comma_list(choices, in_quotes);
  const json& value = require(key, expected);
  std::string word = value.is_string() ? lower_case(value.get<std::string>()) : "";
  if (!std::ranges::contains(choices, word)) refuse(key, value, expected);
  return word;
}

std::filesystem::path Section::path(std::string_view key) const {
  const std::string typed = text(key);
  if (typed.starts_with("~/"))
    fail(key, "begins with ~, which differs between the daemon's user and others. Give the full path.");
  return file_.parent_path() / typed;
}

Section Section::section(std::string_view key) const { return child(require(key, "an object in {braces}"), key); }

std::vector<Section> Section::sections(std::string_view key) const {
  const json& values = require(key, "a list in [brackets]");
  if (!values.is_array()) refuse(key, values, "a list in [brackets]");
  std::vector<Section> children;
  children.reserve(values.size());
  for (const json& value : values) children.push_back(child(value, std::format("{}[{}]", key, children.size())));
  return children;
}

Section Section::child(const json& value, std::string_view key) const {
  if (!value.is_object()) refuse(key, value, "an object in {braces}");
  return {{object_, &value}, file_, std::format("{}{}.", prefix_, key)};
}

const json& Section::require(std::string_view key, std::string_view expected) const {
  if (!has(key)) fail(key, std::format("is missing. Set it to {}.", expected));
  return object_->at(key);
}

void Section::refuse(std::string_view key, const json& value, std::string_view expected) const {
  fail(key, std::format("is {}, but must be {}.", shorten(value.dump()), expected));
}

void Section::fail(std::string_view key, std::string_view problem) const {
  throw InputError(std::format("{}: {}{} {}", file_.string(), prefix_, key, problem));
}

}  // namespace eit
