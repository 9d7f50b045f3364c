#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eit {

/// Both ends are allowed.
struct Range {
  double low;
  double high;
};

/// One JSON object of a settings file. A getter without a fallback requires its key. Every failure is an InputError
/// that names the file, the key's full path and what was expected.
class Section {
 public:
  using Words = const std::vector<std::string_view>&;

  /// The whole of a file: JSON with comments. A key that occurs twice in one object is refused.
  static Section load(const std::filesystem::path& file);

  /// The same for text that came from `origin`.
  static Section parse(const std::string& text, const std::filesystem::path& origin);

  /// As JSON, without the comments.
  [[nodiscard]] std::string dump() const;

  /// Refuses any other key, and names the nearest of these. Call it first, so that a misspelt key is not called
  /// missing.
  void allow(Words keys) const;

  [[nodiscard]] bool has(std::string_view key) const;

  /// True if the key is missing, null or an empty text.
  [[nodiscard]] bool is_blank(std::string_view key) const;

  /// A copy in which those of `keys` that `overrides` has are replaced, or removed by a null. Errors name `overrides`.
  [[nodiscard]] Section override_with(const Section& overrides, Words keys) const;

  [[nodiscard]] double number(std::string_view key, Range range, std::optional<double> fallback = {}) const;
  [[nodiscard]] int integer(std::string_view key, Range range, std::optional<int> fallback = {}) const;
  [[nodiscard]] int integer_among(std::string_view key, std::initializer_list<int> allowed, int fallback) const;
  [[nodiscard]] bool boolean(std::string_view key, std::optional<bool> fallback = {}) const;
  [[nodiscard]] std::vector<double> numbers(std::string_view key, Range range) const;
  [[nodiscard]] std::vector<int> integers(std::string_view key, Range range) const;

  /// Never empty.
  [[nodiscard]] std::string text(std::string_view key, std::optional<std::string_view> fallback = {}) const;

  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;

  /// One of `choices`, which are in lower case; the file may use either case.
  [[nodiscard]] std::string choice(std::string_view key, Words choices,
                                   std::optional<std::string_view> fallback = {}) const;

  /// A relative path counts from the settings file's folder.
  [[nodiscard]] std::filesystem::path path(std::string_view key) const;

  [[nodiscard]] Section section(std::string_view key) const;
  [[nodiscard]] std::vector<Section> sections(std::string_view key) const;

  /// Throws "FILE: PATH.KEY PROBLEM", so `problem` reads like "is 3, but must be ...".
  [[noreturn]] void fail(std::string_view key, std::string_view problem) const;

 private:
  Section(std::shared_ptr<const nlohmann::json> object, std::filesystem::path file, std::string prefix);

  [[nodiscard]] const nlohmann::json& require(std::string_view key, std::string_view expected) const;
  [[nodiscard]] Section child(const nlohmann::json& value, std::string_view key) const;
  [[nodiscard]] std::vector<double> list(std::string_view key, Range range, bool whole) const;
  [[noreturn]] void refuse(std::string_view key, const nlohmann::json& value, std::string_view expected) const;

  std::shared_ptr<const nlohmann::json> object_;  ///< Keeps the whole document alive.
  std::filesystem::path file_;
  std::string prefix_;  ///< Such as "sensor.".
};

}  // namespace eit
