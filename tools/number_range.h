#pragma once

#include <CLI/CLI.hpp>
#include <format>
#include <string>

namespace eit {

/// Checks an option that is a real number. Unlike CLI::Range, it refuses NaN.
inline CLI::Validator between(double low, double high) {
  const std::string range = std::format("from {:g} to {:g}", low, high);
  return {[=](const std::string& text) {
            double value = 0;
            const bool good = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
            return good ? std::string() : std::format("{} is not a number {}", text, range);
          },
          range};
}

}  // namespace eit
