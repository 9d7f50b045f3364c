#include "recon/forward/cache.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fstream>

#include "tests/recon/forward/support.h"

using namespace eit;
using namespace eit::test;
namespace fs = std::filesystem;

TEST_CASE("the cache serves only whole entries of the same key") {
  const ScratchDirectory scratch;
  DirectoryCache cache(scratch.path);
  const MatrixList entry{Eigen::MatrixXf::Random(5, 1), Eigen::MatrixXf::Random(5, 7)};
  const auto builds = [&](const std::string& key) {
    bool built = false;
    const MatrixList result = load_or_build(&cache, key, [&] {
      built = true;
      return MatrixList(entry);
    });
    CHECK(result == entry);
    return built;
  };
  CHECK(builds("a"));
  CHECK_FALSE(builds("a"));
  const fs::path file = fs::directory_iterator(scratch.path)->path();

  SECTION("a changed byte") {
    std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
    const int position = GENERATE(0, 7, 8, 15, 20, 30, 100, 200);
    const int byte = stream.seekg(position).get();
    stream.seekp(position).put(static_cast<char>(~byte)).flush();
    CHECK(builds("a"));
    CHECK_FALSE(builds("a"));
  }
  SECTION("a short file") {
    fs::resize_file(file, GENERATE(0, 10, 100));
    CHECK(builds("a"));
  }
  SECTION("a folder that cannot be made") {
    cache = DirectoryCache(file / "below");
    CHECK(builds("a"));
  }
  SECTION("many keys, beside a file of someone else's") {
    std::ofstream(scratch.path / "notes.txt") << "mine";
    for (int key = 0; key < 20; ++key) CHECK(builds(std::to_string(key)));
    CHECK(std::distance(fs::directory_iterator(scratch.path), {}) == 17);
    CHECK(fs::exists(scratch.path / "notes.txt"));
  }
}

TEST_CASE("a cached well is not taken for another") {
  const ScratchDirectory scratch;
  const DirectoryCache cache(scratch.path);
  Sensor sensor = kWell;
  sensor.electrodes = 8;
  const MeasurementTable table{{0, 1, 2, 3}};
  const RowMatrix first = ForwardOperator(sensor, table, {32}, {}, &cache).sensitivity();
  CHECK(ForwardOperator(sensor, table, {32}, {}, &cache).sensitivity() == first);
  for (double Sensor::* field :
       {&Sensor::diameter_mm, &Sensor::electrode_width_mm, &Sensor::first_electrode_deg, &Sensor::height_mm,
        &Sensor::layer_mm, &Sensor::electrode_ring_mm, &Sensor::electrode_length_mm}) {
    Sensor other = sensor;
    other.*field *= 1.02;
    CHECK(ForwardOperator(other, table, {32}, {}, &cache).sensitivity() != first);
  }
}
