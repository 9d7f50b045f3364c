#include "daemon/build_backlog.h"

#include <catch2/catch_test_macros.hpp>

namespace eit {
namespace {

TEST_CASE("The build backlog retains the first frame sets of the latest epoch and the newest, and counts the rest") {
  BuildBacklog backlog{.capacity = 3};
  std::size_t discarded_count = 0;
  const auto add_frames = [&](std::uint64_t first, std::uint64_t end, std::uint64_t epoch) {
    for (auto frame = first; frame < end; ++frame) {
      discarded_count += backlog.add({.frame = {.frame = frame}, .elapsed_s = 0, .epoch = epoch});
    }
  };
  add_frames(0, 3, 1);
  CHECK(!backlog.newest);
  add_frames(3, 5000, 1);
  CHECK(backlog.first.back().frame.frame == 2);
  CHECK(backlog.newest.value().frame.frame == 4999);
  CHECK(discarded_count == 4996);

  add_frames(5000, 5002, 2);
  REQUIRE(backlog.first.size() == 2);
  CHECK(backlog.first.front().frame.frame == 5000);
  CHECK(!backlog.newest);
  CHECK(discarded_count == 5000);
}

}  // namespace
}  // namespace eit
