#include "daemon/ring.h"

#include <catch2/catch_test_macros.hpp>
#include <thread>

using eit::Ring;

TEST_CASE("A full ring drops its oldest") {
  Ring<int> ring(3);
  std::size_t dropped = 0;
  for (int item = 0; item < 5; ++item) dropped += ring.push(item) ? 1 : 0;
  CHECK(dropped == 2);
  CHECK(ring.take(9, {})->item == 2);
}

TEST_CASE("A taker works off a hiccup, but skips a long one, or if it is too slow") {
  // So many items arrive during the first job, and during every other one after it.
  const auto skipped = [](int first, int later) {
    Ring<int> ring(1000);
    std::size_t total = 0, limit = 30;
    for (int job = 0, arrivals = first; job < 10; arrivals = ++job % 2 * later) {
      for (int k = 0; k < arrivals || ring.size() == 0; ++k) (void)ring.push(k);
      const auto taken = ring.take(limit, {});
      total += taken->skipped;
      limit = taken->next_limit(limit, 2, 30);
    }
    return total;
  };
  CHECK(skipped(25, 1) == 0);
  CHECK(skipped(40, 1) == 39);
  CHECK(skipped(25, 3) >= 25);
}

TEST_CASE("A backlog that briefly grows while it is worked off is not skipped") {
  Ring<int> ring(1000);
  std::size_t limit = 30;
  for (const int arrival_count : {10, 0, 0, 3, 0, 0, 0, 2, 0}) {
    for (int item = 0; item < arrival_count; ++item) (void)ring.push(item);
    const auto taken = ring.take(limit, {});
    CHECK(taken->skipped == 0);
    limit = taken->next_limit(limit, 2, 30);
  }
}

TEST_CASE("A consumer a little behind keeps the order, and one far behind jumps to the newest") {
  Ring<int> ring(10);
  for (int item = 0; item < 3; ++item) CHECK_FALSE(ring.push(item));
  const auto near = ring.take(2, {});
  CHECK((near->item == 0 && near->skipped == 0));
  for (int item = 3; item < 5; ++item) CHECK_FALSE(ring.push(item));
  const auto far = ring.take(2, {});
  CHECK((far->item == 4 && far->skipped == 3));
  CHECK(ring.size() == 0);
}

TEST_CASE("Between two threads every item is taken in order, skipped or dropped") {
  constexpr int kItems = 50'000;
  Ring<int> ring(16);
  std::size_t dropped = 0;
  std::jthread producer([&] {
    for (int item = 0; item < kItems; ++item) dropped += ring.push(item) ? 1 : 0;
  });
  std::size_t accounted = 0;
  for (int last = -1; last < kItems - 1;) {
    const auto taken = ring.take(2, {});
    REQUIRE(taken->item > last);
    last = taken->item;
    accounted += 1 + taken->skipped;
  }
  producer.join();
  CHECK(accounted + dropped == kItems);
}

TEST_CASE("A request to stop wakes the consumer") {
  Ring<int> ring(1);
  bool took = true;
  std::jthread([&](const std::stop_token& stop) { took = ring.take(0, stop).has_value(); }).request_stop();
  CHECK_FALSE(took);
}
