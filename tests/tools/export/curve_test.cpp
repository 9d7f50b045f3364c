#include "tools/export/curve.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "tools/export/spheroid_history.h"

namespace eit {
namespace {

TEST_CASE("Thinning keeps a long gap, and the numbers between short ones") {
  ThinnedCurve curve;
  for (int k = 0; k < 100'000; ++k) curve.add(k, k % 2 == 0 || (k > 40'000 && k < 50'000) ? NAN : k, 0.5);
  const LinePlot::Series line = curve.series("", {}, 0, 1);
  CHECK(line.x.size() <= 4096);
  CHECK(line.margin == std::vector(line.x.size(), 0.5));
  CHECK(std::ranges::any_of(line.y, [](double y) { return std::isnan(y); }));
  for (std::size_t i = 0; i < line.x.size(); ++i) {
    REQUIRE(std::isnan(line.y[i]) == (line.x[i] >= 40'000 && line.x[i] <= 50'000));
  }
}

TEST_CASE("Flagged intervals stay bounded, cover each flagged time, and keep a long gap") {
  const auto is_flagged = [](int k) { return k % 3 == 0 && (k < 40'000 || k > 50'000); };
  FlaggedIntervals flags;
  for (int k = 0; k < 100'000; ++k) flags.add(k, is_flagged(k));
  const auto intervals = flags.get_intervals(1);
  CHECK(intervals.size() <= 4096);
  const auto is_covered = [&](int k) {
    const auto found = std::ranges::lower_bound(intervals, k, {}, &LinePlot::Interval::to);
    return found != intervals.end() && found->from <= k;
  };
  for (int k = 0; k < 100'000; k += 3) REQUIRE(is_covered(k) == is_flagged(k));
}

TEST_CASE("A spheroid's curve has a gap where it was not found, and outranks short-lived objects") {
  SpheroidHistory history;
  for (int k = 0; k < 20'000; ++k) {
    wire::Spheroids fit{.elapsed_s = 1.0 * k};
    if (k < 5000 || k > 6000) fit.spheroids.push_back({.id = 100, .diameter_mm = 1, .diameter_sd_mm = 0.25});
    if (k < 50) fit.spheroids.push_back({.id = k + 1});
    history.add(fit);
  }
  CHECK(history.track_count() == 51);
  const auto* track = history.get_longest_tracks(3).at(2);
  CHECK(track->latest.id == 100);
  const LinePlot::Series line = track->diameter_mm.series("", {}, 0, 1);
  CHECK(line.margin.front() == 0.5);
  CHECK(std::ranges::any_of(line.y, [](double y) { return std::isnan(y); }));
}

}  // namespace
}  // namespace eit
