#include "daemon/turn_queue.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <set>

TEST_CASE("Every requested turn is given, in order, and no well has two at once") {
  constexpr std::size_t kWellCount = 5;
  eit::TurnQueue turns(kWellCount);
  std::set<std::size_t> running;
  std::set<std::size_t> requested;
  std::vector<std::size_t> turns_waited(kWellCount);
  std::mt19937 random(1);
  for (int step = 0; step < 5000; ++step) {
    const std::size_t well = random() % kWellCount;
    const auto action = random() % 3;
    if (action == 0) {
      turns.request_turn(well);
      requested.insert(well);
    } else if (action == 1 && running.erase(well) > 0) {
      const bool has_more_work = random() % 2 == 0;
      turns.end_turn(well, has_more_work);
      if (has_more_work) requested.insert(well);
    } else if (const auto next = turns.begin_turn({}, {})) {
      REQUIRE(running.insert(*next).second);
      REQUIRE(requested.erase(*next) == 1);
      turns_waited[*next] = 0;
      for (const std::size_t other : requested)
        REQUIRE((running.contains(other) || ++turns_waited[other] < kWellCount));
    } else {
      REQUIRE(std::ranges::includes(running, requested));
    }
  }
}
