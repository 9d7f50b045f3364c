#include "tools/eitctl/picture.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

using namespace eit;

namespace {

Picture blank(std::size_t frequencies) {
  return {{.shape = {frequencies, 64, 64}, .frequencies_hz = std::vector<double>(frequencies, 123456)},
          std::vector<float>(frequencies * 64 * 64)};
}

/// Characters, without escape sequences.
int width(const std::string& line) {
  bool escaped = false;
  return static_cast<int>(std::ranges::count_if(line, [&](char byte) {
    const bool shown = !escaped && byte != '\x1b' && (byte & 0xC0) != 0x80;
    escaped = byte == '\x1b' || (escaped && byte != 'm');
    return shown;
  }));
}

}  // namespace

TEST_CASE("The images fit any terminal") {
  const int columns = GENERATE(5, 40, 80, 211);
  const int rows = GENERATE(1, 9, 21, 70);
  const auto lines = draw(blank(GENERATE(1, 4, 7, 16)), 0.5, columns, rows);
  CHECK(std::ssize(lines) <= rows);
  CHECK(std::ranges::all_of(lines, [&](const std::string& line) { return width(line) <= columns; }));
}

TEST_CASE("A resistive object at the top is blue and at the top, on a scale that holds still") {
  Picture picture = blank(1);
  for (int row = 8; row < 16; ++row) std::fill_n(picture.pixels.begin() + row * 64 + 28, 8, -0.5F);
  const auto has_darkest_blue = [](const std::string& line) { return line.contains("38;5;18m"); };
  const auto lines = draw(picture, 0.5, 80, 18);
  CHECK(std::ranges::count_if(lines, has_darkest_blue) == 2);
  CHECK(std::ranges::find_if(lines, has_darkest_blue) - lines.begin() == 3);

  for (float& pixel : picture.pixels) pixel /= 2;
  CHECK(std::ranges::none_of(draw(picture, 0.5, 80, 18), has_darkest_blue));
}
