#include "recon/analysis/scores.h"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "protocol/util/error.h"

using Catch::Approx;
using Pixels = std::vector<float>;

TEST_CASE("scores match values worked out by hand") {
  const std::vector<std::uint8_t> mask{1, 1, 1, 0};
  // Scaled, the images are (1, 0, 0) and (0, 1/2, 0), and the truth is (1, 1, 0) and (0, -1, 0).
  const eit::Scores scores = eit::score(Pixels{4, 0, 0, 99, 0, 2, 0, 99}, Pixels{3, 3, 0, 7, 0, -3, 0, 7}, mask);
  CHECK(scores.rie == Approx((std::sqrt(0.5) + 1.5) / 2));
  CHECK(scores.cc == Approx((0.5 - 1) / 2));

  const eit::Scores blank = eit::score(Pixels(4), Pixels{1, 0, 0, 0}, mask);
  CHECK(blank.rie == 1);
  CHECK(blank.cc == 0);

  CHECK(std::isnan(eit::score(Pixels{NAN, 1, 0, 0}, Pixels{1, 0, 0, 0}, mask).cc));
  CHECK_THROWS_AS(eit::score(Pixels(8), Pixels(4), mask), eit::InputError);
}
