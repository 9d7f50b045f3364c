#include "protocol/wire/wire.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <limits>

#include "protocol/util/error.h"

using namespace eit;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("A header is JSON with its stamp, also if its text is not UTF-8") {
  CHECK(wire::encode(wire::Event{"connected", "\"\xff\""}, {"r", 7, 1'800'000'000'000'000'001}) ==
        R"({"elapsed_s":0.0,"kind":"connected","published_ns":1800000000000000001,"run":"r","seq":7,)"
        R"("text":"\"�\"","time_ns":0,"version":1,"well":""})");
}

TEST_CASE("What is not a header of this version is refused") {
  CHECK_THROWS_WITH(wire::decode<wire::Event>(R"({"version":2,"kind":"","text":""})"), ContainsSubstring("version 2"));
  CHECK_THROWS_AS(wire::decode<wire::Status>(R"({"version":1})"), InputError);
  CHECK_THROWS_AS(wire::decode<wire::Status>("<html>"), InputError);
}

TEST_CASE("An array must fit its header") {
  const std::vector<float> pixels{1, 2, 3, 4};
  const wire::Image header{.shape = {1, 2, 2}, .frequencies_hz = {1e4}};
  CHECK(wire::decode_pixels(header, std::as_bytes(std::span(pixels))) == pixels);
  CHECK_THROWS_AS(wire::decode_pixels(header, std::as_bytes(std::span(pixels).first(3))), InputError);
}

TEST_CASE("A spheroids header has the documented keys, with null for NaN") {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const wire::Spheroids message{.frame = 3,
                                .frequencies_hz = {1e4},
                                .misfit = 1.5,
                                .reliable = false,
                                .spheroids = {{1, ObjectKind::kSpheroid, 1, 2, 0.5, 0.25, 4, 0.125, {{-1, 2}}},
                                              {2, ObjectKind::kBubble, 3, 4, kNan, kNan, kNan, kNan, {{-3, 0}}}}};
  const std::string text = wire::encode(message, {"r"});
  CHECK(text == R"({"acquired_ns":0,"baseline":"","elapsed_s":0.0,"frame":3,"frequencies_hz":[10000.0],"misfit":1.5,)"
                R"("published_ns":0,"reliable":false,"run":"r","seq":0,"spheroids":[)"
                R"({"diameter_mm":0.5,"diameter_sd_mm":0.25,"id":1,"kind":"spheroid","moment_mm3":[[-1.0,2.0]],)"
                R"("volume_mm3":4.0,"volume_sd_mm3":0.125,"x_mm":1.0,"y_mm":2.0},)"
                R"({"diameter_mm":null,"diameter_sd_mm":null,"id":2,"kind":"bubble","moment_mm3":[[-3.0,0.0]],)"
                R"("volume_mm3":null,"volume_sd_mm3":null,"x_mm":3.0,"y_mm":4.0}],"version":1,"well":""})");
  CHECK(wire::encode(wire::decode<wire::Spheroids>(text), {"r"}) == text);
  CHECK_THAT(wire::encode(wire::Spheroids{}, {}), ContainsSubstring(R"("spheroids":[])"));
}

TEST_CASE("Null decodes as NaN only in nullable fields, and an absent key takes its default") {
  const auto trend = wire::decode<wire::Trend>(R"({"version":1,"run":"r","regions":[)"
                                               R"({"name":"a","value":[1],"area_mm2":[null],"x_mm":[0],"y_mm":[0],)"
                                               R"("sum_mm2":[2]}]})");
  CHECK(std::isnan(trend.regions.at(0).area_mm2.at(0)));
  CHECK(trend.reliable);
  CHECK(std::isnan(wire::decode<wire::Status>(wire::encode(wire::Status{}, {})).misfit));
  CHECK_THROWS_AS(wire::decode<wire::Raw>(R"({"version":1,"run":"r","current_a":null})"), InputError);
  CHECK_THROWS_AS(wire::decode<wire::Status>(R"({"version":1,"run":"r","counters":5})"), InputError);
}
