#include "tools/plot/line_plot.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

namespace eit {
namespace {

/// The data of the first path of a class.
std::string path(const std::string& svg, const std::string& name) {
  const std::string start = "class='" + name + "' d='";
  const std::size_t first = svg.find(start) + start.size();
  return svg.substr(first, svg.find('\'', first) - first);
}

bool has(const std::string& text, std::string_view part) { return text.contains(part); }

}  // namespace

// The axes run from pixel 84 to 764, and from 420 up to 40.

TEST_CASE("points and marks lie where the axes say, with gaps where values are missing") {
  const std::string svg =
      to_svg({.series = {{"a", {0, 1, 2, 3, 4}, {0, 4, NAN, 2, INFINITY}}}, .marks = {{2, "dose"}, {NAN, "lost"}}});
  CHECK(path(svg, "line") == "M84.0 420.0L310.7 40.0M764.0 230.0");
  CHECK(path(svg, "dots") == "M764.0 230.0h0");
  CHECK(path(svg, "mark") == "M537.3 40V420");
  CHECK(has(svg, ">dose</text>"));
  CHECK_FALSE(has(svg, "lost"));
}

TEST_CASE("a band spans the margins, widens the axis, and has the gaps of its line") {
  const std::string svg = to_svg({.series = {{"a", {0, 1, 2, 4}, {1, 2, NAN, 3}, {1, 0.5, NAN, 1}}}});
  CHECK(path(svg, "band") == "M84.0 230.0 254.0 182.5 254.0 277.5 84.0 420.0ZM764.0 40.0 764.0 230.0Z");
  CHECK_FALSE(has(to_svg({.series = {{"a", {0, 1}, {1, 2}}}}), "band"));
}

TEST_CASE("a shaded interval has a legend entry, and is visible even with no length") {
  const std::string svg =
      to_svg({.series = {{"a", {0, 4}, {0, 4}}}, .shaded = {{1, 2}, {3, 3}, {NAN, 1}}, .shaded_label = "unreliable"});
  CHECK(path(svg, "shaded") == "M254.0 40h170.0V420h-170.0ZM593.0 40h2.0V420h-2.0Z");
  CHECK(has(svg, ">unreliable</text>"));
  CHECK_FALSE(has(to_svg({.shaded_label = "unreliable"}), "unreliable"));
}

TEST_CASE("a long series keeps a lone peak, in a small file") {
  LinePlot::Series series;
  for (int k = 0; k <= 100'000; ++k) {
    series.x.push_back(k);
    series.y.push_back(k == 50'030 ? 8 : k % 2);
  }
  const std::string svg = to_svg({.series = {series}});
  CHECK(has(path(svg, "line"), "L424.2 40.0"));
  CHECK(svg.size() < 50'000);
}

TEST_CASE("any text stays text") {
  const std::string text = "<b>&\x01\xFF\xED\xA0\x80µ";
  const std::string svg = to_svg({text, text, text, {{text, {0}, {0}}}, {{0, text}}});
  CHECK(has(svg, "&#60;b&#62;&#38; \uFFFD\uFFFD\uFFFD\uFFFDµ"));
  CHECK_FALSE(has(svg, "<b>"));
  CHECK(svg.find_first_of("\x01\xFF") == std::string::npos);
}

TEST_CASE("empty, flat and extreme data give finite axes") {
  for (const std::vector<double>& values :
       {std::vector<double>{}, {0, 0}, {1e18, 1e18 + 256}, {-1e299, 1e299}, {0, 5e-324}, {NAN, 1e308}}) {
    const std::string svg = to_svg({.series = {{"a", values, values}}});
    CHECK_FALSE(has(svg, "nan"));
    CHECK_FALSE(has(svg, "inf"));
  }
}

}  // namespace eit
