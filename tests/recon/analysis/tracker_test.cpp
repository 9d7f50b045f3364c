#include "recon/analysis/tracker.h"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <utility>

namespace eit {
namespace {

using Catch::Approx;
using std::numbers::pi;

constexpr double kDiameterMm = 16;
constexpr Grid kGrid;
constexpr int kArea = 64 * 64;

struct Disc {
  double x_mm;
  double y_mm;
  double radius_mm;
  float value;
};

/// Two frequencies, the second at half the contrast.
std::vector<float> picture(const std::vector<Disc>& discs) {
  std::vector<float> pixels(2 * kArea);
  for (const int pixel : kGrid.inside_pixels()) {
    for (const Disc& disc : discs) {
      const double x = 8 * kGrid.x(pixel % 64) - disc.x_mm, y = 8 * kGrid.y(pixel / 64) - disc.y_mm;
      if (std::hypot(x, y) <= disc.radius_mm) pixels[pixel] = disc.value;
    }
    pixels[kArea + pixel] = pixels[pixel] / 2;
  }
  return pixels;
}

std::vector<RegionTrend> settle(TrendTracker& tracker, const std::vector<Disc>& discs) {
  for (int k = 0; k < 9; ++k) tracker.measure(picture(discs));
  return tracker.measure(picture(discs));
}

TEST_CASE("a region gives the mean, area, centre and sum of a disc in it") {
  TrendTracker tracker(kDiameterMm, kGrid, {{"a", 2, 3, 3}, {"empty", -4, -3, 1}});
  const auto trends = tracker.measure(picture({{2.5, 3.5, 1.5, -0.6F}}));
  REQUIRE(trends.size() == 2);
  for (const int f : {0, 1}) {
    const double value = -0.6 / (1 + f);
    CHECK(trends[0].value[f] == Approx(value / 4).epsilon(0.02));
    CHECK(trends[0].sum_mm2[f] == Approx(value * pi * 2.25).epsilon(0.02));
    CHECK(trends[0].area_mm2[f] == Approx(pi * 2.25).epsilon(0.02));
    CHECK(trends[0].x_mm[f] == Approx(2.5).margin(0.02));
    CHECK(trends[0].y_mm[f] == Approx(3.5).margin(0.02));
    CHECK(trends[1].area_mm2[f] == 0);
    CHECK(trends[1].x_mm[f] == -4);
  }
  CHECK(tracker.objects().empty());
}

TEST_CASE("regions of any size and place weigh partial pixels") {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> place(-3, 3), decades(-3, 0.5);
  const std::vector<float> flat = picture({{0, 0, 9, -0.3F}});
  for (int k = 0; k < 50; ++k) {
    const Region region{"a", place(random), place(random), std::pow(10, decades(random))};
    const RegionTrend trend = TrendTracker(kDiameterMm, kGrid, {region}).measure(flat)[0];
    CHECK(trend.value[0] == Approx(-0.3));
    CHECK(trend.sum_mm2[0] == Approx(-0.3 * pi * region.radius_mm * region.radius_mm).epsilon(0.01));
    CHECK(std::abs(trend.x_mm[0] - region.x_mm) <= region.radius_mm * 1.001);
  }
  CHECK(TrendTracker(kDiameterMm, kGrid, {{"rim", 7.9, 7.9, 0.01}}).measure(flat)[0].value[0] == Approx(-0.3));
}

TEST_CASE("an object keeps its name as it grows, moves, jumps and fades") {
  TrendTracker tracker(kDiameterMm, kGrid, {});
  const Disc still{-4, -3, 1, -0.3F};
  settle(tracker, {{0, 3, 0.6, -0.6F}, still});
  int changes = 0;
  for (int k = 0; k <= 100; ++k) {
    const std::vector<Region> before = tracker.objects();
    const Disc disc{0.03 * k, 3, 0.6 + 0.012 * k, -0.6F};
    const auto trends = tracker.measure(picture({disc, still}));
    REQUIRE(trends.size() == 3);
    CHECK(trends[0].sum_mm2[0] == Approx(trends[1].sum_mm2[0] + trends[2].sum_mm2[0]));
    CHECK(trends[1].value[0] == Approx(-0.6));
    CHECK(trends[1].x_mm[0] == Approx(disc.x_mm).margin(0.1));
    changes += before != tracker.objects();
  }
  CHECK(changes < 15);

  auto trends = settle(tracker, {{3, -4, 1.8, -0.6F}, still});
  REQUIRE(trends.size() == 3);
  CHECK(trends[1].name == "object 1");
  CHECK(trends[1].y_mm[0] == Approx(-4).margin(0.1));

  trends = settle(tracker, {{3, -4, 1.8, -0.005F}, still});
  REQUIRE(trends.size() == 3);
  CHECK(trends[1].value[0] == Approx(-0.005));
  CHECK(trends[1].area_mm2[0] == 0);

  TrendTracker restarted(kDiameterMm, kGrid, {}, tracker.objects());
  trends = settle(restarted, {{3, -4, 1.8, -0.2F}, still, {0, 4, 1, -0.5F}});
  REQUIRE(trends.size() == 4);
  CHECK(trends[1].value[0] == Approx(-0.2));
  CHECK(trends[3].name == "object 3");
}

TEST_CASE("objects that merge keep their names and share what is there") {
  TrendTracker tracker(kDiameterMm, kGrid, {});
  std::vector<RegionTrend> trends;
  for (int k = 0; k < 16; ++k) {
    const double radius = 1 + 0.1 * k;
    trends = settle(tracker, {{-2, 0, radius, -0.6F}, {2, 0, radius, -0.5F}});
  }
  REQUIRE(trends.size() == 3);
  CHECK(trends[1].x_mm[0] == Approx(-2).margin(0.3));
  CHECK(trends[2].x_mm[0] == Approx(2).margin(0.3));
  CHECK(trends[0].sum_mm2[0] == Approx(trends[1].sum_mm2[0] + trends[2].sum_mm2[0]).epsilon(0.02));
}

TEST_CASE("noise, specks, flashes, NaN and a layer are no objects") {
  TrendTracker tracker(kDiameterMm, kGrid, {});
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0, 0.01F);
  for (int k = 0; k < 100; ++k) {
    std::vector<float> pixels = picture({{1, 1, 0.2, -0.9F}, {-3, 2, k % 5 < 2 ? 1.0 : 0.0, -0.5F}});
    for (float& pixel : pixels) pixel += noise(random);
    pixels[2000] = std::numeric_limits<float>::quiet_NaN();
    const auto trends = tracker.measure(pixels);
    REQUIRE(trends.size() == 1);
    CHECK(std::isfinite(trends[0].value[0]));
  }
  const auto trends = settle(tracker, {{0, 0, 9, -0.2F}});
  REQUIRE(trends.size() == 1);
  CHECK(trends[0].area_mm2[0] == Approx(pi * 64).epsilon(0.01));
}

TEST_CASE("a small spot at the rim is an object, unless something far larger can have caused it") {
  const Disc spot{6.5, 1, 0.45, -0.3F};
  TrendTracker alone(kDiameterMm, kGrid, {}), beside(kDiameterMm, kGrid, {});
  CHECK(settle(alone, {spot}).size() == 2);
  CHECK(settle(beside, {spot, {3, 2, 1.8, -0.7F}}).size() == 2);
}

TEST_CASE("no more objects are followed than a message can hold") {
  std::vector<Disc> discs(49);
  for (int k = 0; k < 49; ++k) discs[k] = {1.6 * (k % 7 - 3), 1.6 * std::floor(k / 7.0 - 3), 0.45, -0.5F};
  TrendTracker tracker(kDiameterMm, kGrid, {});
  CHECK(settle(tracker, discs).size() == kMaxRegions);
}

/// As the well's images draw it: the contrast of living tissue times the sphere's share of a 2 mm layer.
std::vector<float> draw_spheroids(const std::vector<Spheroid>& spheroids) {
  constexpr int kSamples = 4;
  constexpr Grid kFineGrid{64 * kSamples};
  std::vector<float> pixels(kArea);
  for (const Spheroid& spheroid : spheroids) {
    for (int row = 0; row < kFineGrid.size; ++row) {
      for (int column = 0; column < kFineGrid.size; ++column) {
        const double distance_mm =
            std::hypot(8 * kFineGrid.x(column) - spheroid.x_mm, 8 * kFineGrid.y(row) - spheroid.y_mm);
        const double chord_mm =
            std::sqrt(std::max(0.0, std::pow(spheroid.diameter_mm, 2) - 4 * distance_mm * distance_mm));
        pixels[row / kSamples * 64 + column / kSamples] -=
            static_cast<float>(0.7 * std::min(chord_mm / 2, 1.0) / (kSamples * kSamples));
      }
    }
  }
  return pixels;
}

TEST_CASE("a measured spheroid is an object however small, also at the rim beside a large one") {
  for (const double diameter_mm : {0.2, 0.4, 0.5}) {
    const std::vector<Spheroid> spheroids{{.id = 1, .x_mm = -2, .y_mm = 0, .diameter_mm = 3},
                                          {.id = 2, .x_mm = 6.1, .y_mm = 1.05, .diameter_mm = diameter_mm}};
    TrendTracker tracker(kDiameterMm, kGrid, {});
    std::vector<RegionTrend> trends;
    for (int k = 0; k < 3; ++k) trends = tracker.measure(draw_spheroids(spheroids), spheroids);
    REQUIRE(trends.size() == 3);
    CHECK(trends[2].x_mm[0] == Approx(6.1).margin(0.15));
    CHECK(trends[2].sum_mm2[0] == Approx(trends[0].sum_mm2[0] - trends[1].sum_mm2[0]).epsilon(0.1));
    CHECK(std::isnan(trends[2].area_mm2[0]));
    // Half of the peak is a chord of 1 mm, at a squared radius of (3^2 - 1^2) / 4.
    CHECK(trends[1].area_mm2[0] == Approx(pi * 2).epsilon(0.06));
    CHECK(trends[0].area_mm2[0] == Approx(trends[1].area_mm2[0]));
  }
}

TEST_CASE("the area of a growing spheroid is empty below the resolution, and then never shrinks") {
  TrendTracker tracker(kDiameterMm, kGrid, {{"a", 1, 2, 3}});
  double previous_mm2 = 0;
  for (int step = 8; step <= 80; ++step) {
    const std::vector<Spheroid> spheroids{{.id = 1, .x_mm = 1.07, .y_mm = 2.2, .diameter_mm = 0.05 * step}};
    const double area_mm2 = tracker.measure(draw_spheroids(spheroids), spheroids)[0].area_mm2[0];
    REQUIRE(std::isnan(area_mm2) == (spheroids[0].diameter_mm < kDiameterMm * 2 / 15));
    if (!std::isnan(area_mm2)) REQUIRE(area_mm2 >= std::exchange(previous_mm2, area_mm2));
  }
}

TEST_CASE("without a measured diameter, a small blob and a faint blur have no area") {
  const auto measure_area = [](double radius_mm, float value) {
    return TrendTracker(kDiameterMm, kGrid, {{"a", 0, 0, 5}})
        .measure(picture({{0, 0, radius_mm, value}}))[0]
        .area_mm2[0];
  };
  CHECK(std::isnan(measure_area(0.7, -0.8F)));
  CHECK(std::isnan(measure_area(1.8, -0.05F)));
  CHECK(std::isnan(measure_area(1.9, -0.13F)));  // `linear` draws a 1.4 mm disc of contrast -0.8 like this.
  CHECK(measure_area(3.5, -0.02F) == Approx(pi * 3.5 * 3.5).epsilon(0.02));
}

}  // namespace
}  // namespace eit
