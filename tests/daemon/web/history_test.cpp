#include "daemon/history/history.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <thread>

#include "protocol/util/text_file.h"
#include "tests/scratch.h"

namespace eit::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Each quantity at each of two frequencies has a value of its own.
wire::Trend trend(double elapsed_s, double value, const std::vector<std::string>& names = {"a"}) {
  wire::Trend made{.elapsed_s = elapsed_s, .frequencies_hz = {1000, 2000}, .medium = 1.5};
  for (const std::string& name : names) made.regions.push_back({name, {value, 1}, {2, 3}, {4, 5}, {6, 7}, {8, 9}});
  return made;
}

/// One a second, each with its time as its value.
void add_ramp(History& history, int from, int to) {
  for (int second = from; second < to; ++second) history.add(trend(second, second));
}

Section request(const json& keys) { return Section::parse(keys.dump(), "The request"); }

json trends(const History& history, const json& keys = json::object()) {
  return json::parse(history.trends(request(keys)));
}

json events(const History& history, const json& after = 0) {
  return json::parse(history.events(request({{"after", after}})));
}

int points_in(const json& track) {
  int total = 0;
  for (const int count : track.at("count")) total += count;
  return total;
}

auto gaps_in(const json& track) { return std::ranges::count(track.at("count").get<std::vector<int>>(), 0); }

TEST_CASE("every quantity comes back, before it is written and after a restart") {
  const Scratch scratch;
  const json expected =
      json::parse(R"([{"name": "<a \"b\">", "frequencies_hz": [2000], "elapsed_s": [0.5], "count": [1],
      "value": [{"mean": [1], "min": [1], "max": [1]}], "area_mm2": [{"mean": [3], "min": [3], "max": [3]}],
      "x_mm": [{"mean": [5], "min": [5], "max": [5]}], "y_mm": [{"mean": [7], "min": [7], "max": [7]}],
      "sum_mm2": [{"mean": [9], "min": [9], "max": [9]}]}])");
  for (const bool first : {true, false}) {
    History history;
    CHECK(trends(history).at("first_s").is_null());
    history.open(scratch.path());
    if (first) history.add(trend(0.5, -0.25, {"<a \"b\">"}));
    const json reply =
        trends(history, {{"quantities", {"sum_mm2", "y_mm", "x_mm", "area_mm2", "value"}}, {"frequency_hz", 2000}});
    CHECK(reply.at("regions") == expected);
    CHECK(reply.at("medium").at("value").at("mean") == json{1.5});
  }
}

TEST_CASE("any span keeps its count, its mean and its extremes, and a short one its points") {
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  std::mt19937 random(1);
  std::vector<float> values(70'000);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::normal_distribution<float>()(random);
    history.add(trend(0.25 * i, values[i]));
    if (i % 9999 == 0) history.flush();
  }
  for (int round = 0; round < 60; ++round) {
    const int count = round == 0 ? std::ssize(values) : 1 + static_cast<int>(random() % (1U << (1 + round % 16)));
    const int first = static_cast<int>(random() % (values.size() - count + 1));
    const int most = 1 + static_cast<int>(random() % 200);
    const json track =
        trends(history, {{"from_s", 0.25 * first}, {"to_s", 0.25 * (first + count - 1)}, {"points", most}})
            .at("regions")[0];
    const std::vector<int> counts = track.at("count");
    const json& curve = track.at("value")[0];
    REQUIRE(points_in(track) == count);
    CHECK(std::ssize(counts) <= most);
    CHECK(std::ssize(counts) >= (count <= most ? count : most / 2));
    auto from = values.begin() + first;
    for (std::size_t group = 0; group < counts.size(); from += counts[group++]) {
      const auto to = from + counts[group];
      REQUIRE(curve.at("min")[group].get<float>() == *std::min_element(from, to));
      REQUIRE(curve.at("max")[group].get<float>() == *std::max_element(from, to));
      REQUIRE(std::abs(curve.at("mean")[group].get<double>() - std::accumulate(from, to, 0.0) / counts[group]) < 1e-5);
    }
  }
}

TEST_CASE("a pause, a restart, a stall and a region's absence are gaps, and a slow rate is none") {
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  for (const int second : {0, 1, 60, 120, 180, 240, 300, 360, 420, 421, 422, 480, 540}) history.add(trend(second, 0));
  CHECK(gaps_in(trends(history).at("medium")) == 0);

  add_ramp(history, 600, 1000);
  history.add(wire::Event{.kind = "paused"});
  add_ramp(history, 1003, 2000);
  history.open(scratch.path());
  add_ramp(history, 2003, 3000);
  add_ramp(history, 3500, 4000);
  history.add(trend(4000, 0, {"b"}));
  history.add(trend(4001, 0, {"a", "b"}));
  const json all = trends(history, {{"points", 10000}});
  CHECK(all.at("names") == json{"a", "b"});
  CHECK(gaps_in(all.at("medium")) == 3);
  CHECK(gaps_in(all.at("regions")[0]) == 4);
  CHECK(all.at("regions")[1].at("elapsed_s") == json{4000, 4001});

  const json coarse = trends(history, {{"from_s", 2100}, {"points", 10}, {"regions", {"a"}}}).at("regions");
  REQUIRE(coarse.size() == 1);
  const std::vector<int> counts = coarse[0].at("count");
  const auto gap = std::ranges::find(counts, 0) - counts.begin();
  CHECK(std::accumulate(counts.begin(), counts.begin() + gap, 0) == 900);
  CHECK(coarse[0].at("value")[0].at("mean").at(gap).is_null());
}

TEST_CASE("files cut short or holed by a power cut lose only what was hit, and go on") {
  constexpr int kPoints = 5000;
  constexpr std::size_t kPointBytes = 56;
  std::mt19937 random(2);
  for (int round = 0; round < 12; ++round) {
    const Scratch scratch;
    {
      History history;
      history.open(scratch.path());
      add_ramp(history, 0, kPoints);
    }
    int surviving = 0;
    for (const char* name : {"1.0", "1.1", "1.2", "1.3"}) {
      const fs::path file = scratch.path() / "history" / name;
      std::string bytes = read_bytes(file, 1 + random() % fs::file_size(file));
      const std::size_t hole = random() % bytes.size();
      std::fill_n(bytes.begin() + hole, std::min<std::size_t>(4096, bytes.size() - hole), '\0');
      std::ofstream(file, std::ios::binary) << bytes;
      if (file.extension() == ".0") surviving = static_cast<int>(bytes.size() / kPointBytes - 4096 / kPointBytes - 2);
    }
    History history;
    history.open(scratch.path());
    add_ramp(history, kPoints, kPoints + 1000);
    history.flush();
    history.open(scratch.path());
    const json fine = trends(history, {{"points", 10000}}).at("regions")[0];
    CHECK(points_in(fine) >= surviving + 1000);
    for (std::size_t row = 0; row < fine.at("count").size(); ++row) {
      if (fine.at("count")[row] == 1) REQUIRE(fine.at("value")[0].at("mean")[row] == fine.at("elapsed_s")[row]);
    }
    CHECK(points_in(trends(history, {{"points", 3}, {"from_s", kPoints}}).at("regions")[0]) == 1000);
  }
}

TEST_CASE("events come in pages, and outlast a torn line") {
  const Scratch scratch;
  fs::create_directory(scratch.path() / "history");
  std::ofstream(scratch.path() / "history/events.jsonl") << R"({"kind":"mark","te)";
  History history;
  CHECK(events(history, 5).at("next") == 5);  // A client's place holds while the daemon starts.
  history.open(scratch.path());
  for (int i = 0; i < 1500; ++i) history.add(wire::Event{"mark", std::string(999, 'x') + '\n', i, 0});
  history.flush();
  json page = events(history);
  REQUIRE(page.at("more"));
  CHECK(page.at("events")[0].at("time_ns") == 0);
  const std::size_t first = page.at("events").size();
  page = events(history, page.at("next"));
  CHECK(!page.at("more"));
  CHECK(first + page.at("events").size() == 1500);
  history.add(wire::Event{"mark", "10 µM", 7, 2.5});
  CHECK(events(history, page.at("next")).at("events") ==
        json::parse(R"([{"kind": "mark", "text": "10 µM", "time_ns": 7, "elapsed_s": 2.5, "well": ""}])"));
}

TEST_CASE("what cannot be written is still shown, and is written later") {
  Scratch scratch;
  const fs::path obstacle = scratch.write("history", "");
  History history;
  history.open(scratch.path());
  add_ramp(history, 0, 100);
  CHECK_THROWS_AS(history.flush(), std::system_error);
  CHECK(points_in(trends(history).at("medium")) == 100);
  fs::remove(obstacle);
  history.flush();
  History later;
  later.open(scratch.path());
  CHECK(points_in(trends(later).at("regions")[0]) == 100);
}

TEST_CASE("experiments are kept apart, and a later format is left alone") {
  Scratch scratch;
  History history;
  history.open(scratch.path() / "one");
  add_ramp(history, 0, 3);
  history.open(scratch.path() / "two");
  add_ramp(history, 0, 5);
  CHECK(points_in(trends(history).at("medium")) == 5);
  history.open(scratch.path() / "one");
  CHECK(points_in(trends(history).at("medium")) == 3);

  const fs::path index = scratch.write("two/history/index.json", R"({"version": 2})");
  history.open(scratch.path() / "two");
  add_ramp(history, 5, 9);
  CHECK_THROWS_AS(history.flush(), std::system_error);
  CHECK_THAT(refusal([&] { trends(history); }), ContainsSubstring("later release"));
  CHECK(read_text(index, 100) == R"({"version": 2})");
}

TEST_CASE("a request for trends is checked") {
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  std::vector<std::string> names(40);
  for (std::size_t i = 0; i < names.size(); ++i) history.add(trend(i, 0, {names[i] = std::to_string(i)}));
  const json latest = trends(history).at("regions");
  CHECK(latest.size() == kMaxRegions);
  CHECK(latest.back().at("name") == "39");
  const auto why = [&](const json& keys) { return refusal([&] { trends(history, keys); }); };
  CHECK_THAT(why({{"point", 5}}), ContainsSubstring("\"points\""));
  CHECK_THAT(why({{"from_s", 5}, {"to_s", 4}}), ContainsSubstring("to_s"));
  CHECK_THAT(why({{"quantities", {"size"}}}), ContainsSubstring("area_mm2"));
  CHECK_THAT(why({{"regions", names}}), ContainsSubstring("32 names"));
  CHECK_THAT(why({{"points", 10000}, {"quantities", {"value", "x_mm"}}}), ContainsSubstring("fewer"));
}

TEST_CASE("spheroids and the uniform level are stored, with null for a diameter that an object lacks") {
  const Scratch scratch;
  for (const bool is_first_run : {true, false}) {
    History history;
    history.open(scratch.path());
    for (int second = 0; is_first_run && second < 40; ++second) {
      wire::Trend message = trend(second, 0);
      message.uniform_level = {-0.25, 0.125 * second};
      history.add(message);
      wire::Spheroids fit{.elapsed_s = 1.0 * second, .spheroids = {{7, ObjectKind::kBubble, 3, 4, NAN, NAN, NAN, NAN}}};
      if (second != 20) fit.spheroids.push_back({2, ObjectKind::kSpheroid, 1, 2, 0.5 * second, 0.125, 8, 0.25});
      history.add(fit);
    }
    CHECK(trends(history).at("spheroids").empty());
    CHECK(trends(history).at("uniform_level").empty());
    const json reply = trends(history, {{"spheroids", true}, {"uniform_level", true}, {"frequency_hz", 2000}});
    CHECK(reply.at("names") == json{"a"});
    CHECK(reply.at("uniform_level").at(0).at("frequencies_hz") == json{2000});
    CHECK(reply.at("uniform_level").at(0).at("value").at(0).at("mean").at(8) == 1);
    const json& bubble = reply.at("spheroids").at(0);
    CHECK(bubble.at("id") == 7);
    CHECK(bubble.at("kind") == "bubble");
    CHECK(bubble.at("diameter_mm").at("mean").at(0).is_null());
    CHECK(bubble.at("y_mm").at("mean").at(0) == 4);
    const json& spheroid = reply.at("spheroids").at(1);
    CHECK(spheroid.at("kind") == "spheroid");
    CHECK(points_in(spheroid) == 39);
    CHECK(gaps_in(spheroid) == 1);
    CHECK(spheroid.at("diameter_mm").at("mean").at(3) == 1.5);
    CHECK(spheroid.at("diameter_sd_mm").at("mean").at(3) == 0.125);
    CHECK(spheroid.at("volume_mm3").at("mean").at(3) == 8);
    CHECK(trends(history, {{"spheroids", true}, {"from_s", 19.5}, {"to_s", 20.5}}).at("spheroids").size() == 1);
  }
}

TEST_CASE("an empty area is null, and removes neither the other quantities nor the areas in its group") {
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  for (int second = 0; second < 512; ++second) {
    wire::Trend message = trend(second, -1);
    if (second < 300 || second % 7 == 0) message.regions[0].area_mm2[0] = NAN;
    history.add(message);
  }
  const json track = trends(history, {{"quantities", {"value", "area_mm2"}}, {"points", 2}}).at("regions").at(0);
  CHECK(points_in(track) == 512);
  CHECK(track.at("value")[0].at("mean") == json{-1, -1});
  CHECK(track.at("area_mm2")[0] == json::parse(R"({"mean": [null, 2], "min": [null, 2], "max": [null, 2]})"));
}

TEST_CASE("threads may add, write and read at once") {
  const Scratch scratch;
  History history;
  history.open(scratch.path());
  const std::jthread writing([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) history.flush();
  });
  const std::jthread adding([&] { add_ramp(history, 0, 10'000); });
  for (int seen = 0; seen < 10'000;) {
    const int now = points_in(trends(history, {{"points", 10}}).at("medium"));
    REQUIRE(now >= std::exchange(seen, now));
  }
}

}  // namespace
}  // namespace eit::test
