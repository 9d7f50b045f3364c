#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ranges>

#include "tests/drivers/sciospec/helpers.h"

TEST_CASE("A real unit's data messages decode, in blocks of any size") {
  using namespace eit::sciospec;
  const char* data_directory = std::getenv("EIT_DATA");
  if (data_directory == nullptr) SKIP("EIT_DATA is not set");
  const auto [name, drive_count] = GENERATE(table<std::string, std::size_t>(
      {{"adjacent_1-1.txt", 16}, {"adjacent_2-1.txt", 16}, {"hybrid_1-1.txt", 24}, {"opposite_1-1.txt", 10}}));
  const std::size_t block_size = GENERATE(1, 139, 4096);

  std::ifstream file(std::filesystem::path(data_directory) / "sciospec-messages" / name);
  std::string line;
  REQUIRE(std::getline(file, line));
  Bytes stream;
  while (std::getline(file, line)) stream = stream + hex("B4 89 " + line + " B4  18 01 11 18");

  Decoder decoder;
  std::vector<Data> drives;
  for (const auto block : std::views::chunk(stream, block_size)) {
    for (const Message& message : decode_all(decoder, block)) {
      if (const auto data = parse_data(message)) drives.push_back(*data);
    }
  }
  CHECK(decoder.take_bad_bytes() == 0);
  REQUIRE(drives.size() == drive_count);
  for (const Data& data : drives) {
    // The potential is highest where the current enters, and lowest where it leaves.
    const auto [lowest, highest] =
        std::ranges::minmax_element(data.volts, {}, [](std::complex<float> volts) { return std::abs(volts); });
    CHECK((data.group == 1 && data.row == 0));
    CHECK(highest - data.volts.begin() + 1 == data.source);
    CHECK(lowest - data.volts.begin() + 1 == data.sink);
  }
}
