#include "drivers/files/vector_input.h"

#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <numbers>
#include <random>

#include "tests/scratch.h"

namespace eit::test {
namespace {

using Order = InputOptions::Order;

/// pyEIT's protocol.create(n_el, dist_exc, step_meas, parser_meas), on a uniform disc with 5% of disturbance.
struct Protocol {
  int electrodes = 16;
  int distance = 1;
  int step = 1;
  bool rotated = false;
  bool with_driven = false;

  [[nodiscard]] double volts(const Measurement& row) const {
    const auto at = [&](int electrode) { return std::polar(1.0, 2 * std::numbers::pi * electrode / electrodes); };
    const auto potential = [&](int electrode) {
      return std::log(std::abs(at(electrode) - at(row.sink)) / std::abs(at(electrode) - at(row.source)));
    };
    return (potential(row.plus) - potential(row.minus)) * (1 + 0.05 * std::sin(7.0 * row.source + 3.0 * row.minus));
  }

  /// A frame in each row.
  [[nodiscard]] Matrix frames(std::size_t count, double factor = 1) const {
    Matrix matrix{.rows = count};
    for (std::size_t frame = 0; frame < count; ++frame) {
      for (int a = 0; a < electrodes; ++a) {
        for (int i = 0; i < electrodes; ++i) {
          const int m = (i + (rotated ? a : 0)) % electrodes;
          const double value = volts({a, (a + distance) % electrodes, (m + step) % electrodes, m});
          if (std::isfinite(value) || with_driven) matrix.real.push_back(std::isfinite(value) ? factor * value : 0);
        }
      }
    }
    matrix.columns = matrix.real.size() / count;
    return matrix;
  }
};

Matrix transposed(const Matrix& matrix) {
  Matrix result{.rows = matrix.columns, .columns = matrix.rows};
  for (std::size_t i = 0; i < matrix.real.size(); ++i) {
    result.real.push_back(matrix.at(i % matrix.rows, i / matrix.rows).real());
  }
  return result;
}

Matrix small_noise(std::size_t rows, std::size_t columns) {
  std::mt19937 random(1);
  Matrix matrix{rows, columns, std::vector<float>(rows * columns)};
  for (float& value : matrix.real) value = std::normal_distribution<float>(0, 0.01F)(random);
  return matrix;
}

void check_values(Input& input, const Protocol& protocol, std::size_t index) {
  const FrameSet frame = input.read(index);
  double error = 0;
  for (std::size_t i = 0; i < frame.volts.size(); ++i) {
    error += std::abs(frame.volts[i].real() - protocol.volts(input.layout().table[i]));
  }
  CAPTURE(input.format());
  CHECK(error < 1e-3);
}

TEST_CASE("voltages tell their own pattern, order, direction and sign") {
  const auto [distance, step] = GENERATE(table<int, int>({{1, 1}, {2, 1}, {3, 3}, {3, 1}, {4, 1}}));
  const Protocol protocol{GENERATE(8, 16, 32), distance, step, GENERATE(false, true), GENERATE(false, true)};
  const bool by_column = GENERATE(false, true);
  CAPTURE(protocol.electrodes, distance, step, protocol.rotated, protocol.with_driven, by_column);

  const Matrix matrix = by_column ? transposed(protocol.frames(3, -1)) : protocol.frames(3);
  const auto input = open_vectors(matrix, "v", {.electrodes = protocol.electrodes});
  CHECK_FALSE(input->relative());
  REQUIRE(input->size() == 3);
  check_values(*input, protocol, 2);
}

TEST_CASE("a recording of 208 or 256 frames is not taken for its own transpose") {
  const std::size_t frames = GENERATE(104, 208, 256);
  const Matrix matrix = Protocol{}.frames(frames);
  const auto input = open_vectors(GENERATE_COPY(matrix, transposed(matrix)), "v", {});
  REQUIRE(input->size() == frames);
  check_values(*input, Protocol{}, 5);
}

TEST_CASE("magnitudes get their signs back") {
  const Protocol opposite{.distance = 8};
  Matrix matrix = opposite.frames(1);
  for (float& value : matrix.real) value = std::abs(value);
  check_values(*open_vectors(matrix, "v", {}), opposite, 0);
}

TEST_CASE("microvolts are usable") { check_values(*open_vectors(Protocol{}.frames(1, 1e6), "v", {}), Protocol{}, 0); }

TEST_CASE("numbered rows and columns are not measurements") {
  const Matrix plain = Protocol{}.frames(2);
  Matrix labelled{.rows = 3, .columns = 209, .real = {NAN}};
  for (int i = 0; i < 208; ++i) labelled.real.push_back(i);
  for (std::size_t i = 0; i < plain.real.size(); ++i) {
    if (i % 208 == 0) labelled.real.push_back(i == 0 ? 0 : 1);
    labelled.real.push_back(plain.real[i]);
  }
  const auto input = open_vectors(GENERATE_COPY(labelled, transposed(labelled)), "v", {});
  REQUIRE(input->size() == 2);
  check_values(*input, Protocol{}, 0);
}

TEST_CASE("104 x L small values are one frame set of relative changes") {
  const Matrix matrix = small_noise(104, 4);
  const auto input = open_vectors(matrix, "v", {});
  CHECK(input->relative());
  CHECK(input->size() == 1);
  CHECK(input->layout().frequencies_hz == std::vector<double>{1, 2, 3, 4});
  CHECK(input->read(0).volts.at(104 + 13) == matrix.at(13, 1));

  // Drives 1-2 and 2-3 have 13 measurements each, 3-4 has 12, and so on.
  const MeasurementTable& table = input->layout().table;
  CHECK(table[0] == Measurement{0, 1, 3, 2});
  CHECK(table[13] == Measurement{1, 2, 4, 3});
  CHECK(table[25] == Measurement{1, 2, 0, 15});
  CHECK(table[26] == Measurement{2, 3, 5, 4});
  CHECK(table[103] == Measurement{13, 14, 0, 15});
}

TEST_CASE("--frequencies groups consecutive vectors into frame sets") {
  const Matrix matrix = small_noise(104, 40);
  CHECK_THAT(refusal([&] { open_vectors(matrix, "v", {}); }), ContainsSubstring("--frequencies"));
  CHECK_THAT(refusal([&] { open_vectors(matrix, "v", {.frequencies_hz = {1e3, 2e3, 3e3}}); }),
             ContainsSubstring("must divide 40"));
  const auto input = open_vectors(matrix, "v", {.frequencies_hz = {1e3, 2e3}});
  CHECK(input->size() == 20);
  CHECK(input->read(3).volts.at(104) == matrix.at(0, 7));
}

TEST_CASE("what a table cannot tell is asked for by the option's name") {
  const Matrix matrix = small_noise(208, 208);
  InputOptions options{.frequencies_hz = {1e4}};
  const auto question = [&] { return refusal([&] { open_vectors(matrix, "v", options); }); };
  CHECK_THAT(question(), ContainsSubstring("--kind"));
  options.kind = InputOptions::Kind::kRelative;
  CHECK_THAT(question(), ContainsSubstring("--order"));
  options.order = Order::kRotated;
  CHECK_THAT(question(), ContainsSubstring("--frames-in"));
  options.frames_in = InputOptions::Axis::kRows;
  const auto input = open_vectors(matrix, "v", options);
  CHECK(input->layout().table[2 * 13] == Measurement{2, 3, 5, 4});
  CHECK(input->read(1).volts[0] == matrix.at(1, 0));
}

TEST_CASE("a table of another size is refused with the sizes that fit") {
  CHECK_THAT(refusal([] { open_vectors(small_noise(207, 3), "v", {}); }), ContainsSubstring("208 or 256"));
  CHECK_THAT(refusal([] { open_vectors(Protocol{}.frames(1), "v", {.electrodes = 32}); }),
             ContainsSubstring("sensor.electrodes"));
}

TEST_CASE("a NaN is one missing measurement, and an infinity makes its frame unusable") {
  Matrix matrix = Protocol{}.frames(3);
  matrix.real[5] = NAN;
  matrix.real[2 * 208 + 5] = INFINITY;
  const auto input = open_vectors(matrix, "v", {});
  const auto count_nan = [&](std::size_t index) {
    return std::ranges::count_if(input->read(index).volts, [](auto value) { return std::isnan(value.real()); });
  };
  CHECK(count_nan(0) == 1);
  CHECK(count_nan(2) == 208);
  check_values(*input, Protocol{}, 1);
}

}  // namespace
}  // namespace eit::test
