#include "drivers/files/matrix.h"

#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <format>
#include <random>

#include "tests/scratch.h"

namespace eit::test {
namespace {

Matrix read(const std::string& bytes, const std::string& name = "table.csv") {
  return read_matrix(Scratch().write(name, bytes));
}

std::string npy(const std::string& header, const std::string& values) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + values;
}

TEST_CASE("a table reads alike however it was saved") {
  const std::string text = GENERATE(
      as<std::string>{}, "0.5,-1.25,3\n4,5e-1,6.5\n", "0.5 -1.25 3\n  4\t .5    6.5", "0.5\t-1.25\t3\r4\t0.5\t6.5\r",
      "\xEF\xBB\xBF"
      "0,5;-1,25;3\r\n4;5E-01;6,5\r\n",
      "sep=;\n0,5;-1,25;3;\n4;0,5;6,5;\n;;;\n", "\"0,5\",\"-1,25\",3\n4,\"0,5\",\"6,5\"\n", "0,5 -1,25 3\n4 0,5 6,5\n",
      "+0.5, \u22121.25, 3.\n\n4, 50%, 6.5\n", "Plate 3,,\n,,\na,b,c\n0.5,-1.25,3\n4,0.5,6.5\n\nEnd of export\n",
      "Wells,2,\n0.5,-1.25,3\n4,0.5,6.5\n", "# made by numpy\n% and COMSOL\n0.5|-1.25|3\n4|0.5|6.5\n",
      "time,a,b,c\n12:00,0.5,-1.25,3\n12:01,4,0.5,6.5\n", "a,b,c,note\n0.5,(1.25),3,checked\n4,0.5,6.5\n",
      "label,a,b,c\n\"two \"\"\nlines\",0.5,-1.25,3\nsecond,4,0.5,6.5\n",
      "0.5,-1.25,3\n4,0.5,6.5\nTotal,4.5,-0.75,9.5\n", "Hz,10,20\n0.5,-1.25,3\n4,0.5,6.5\n",
      ",,0.5,-1.25,3,,\n,,4,0.5,6.5,,\n", utf16("0.5\t-1.25\t3\r\n4\t0.5\t6.5\r\n"));
  CAPTURE(text);
  const Matrix matrix = read(text);
  CHECK(matrix.rows == 2);
  CHECK(matrix.real == std::vector<float>{0.5, -1.25, 3, 4, 0.5, 6.5});
  CHECK(matrix.imaginary.empty());
}

TEST_CASE("random tables survive every separator and decimal mark") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t rows = 1 + random() % 30;
    const std::size_t columns = 1 + random() % 5;
    const char separator = ",;\t "[random() % 4];
    std::vector<float> values;
    std::string text = random() % 2 == 0 ? "Exported table\n\n" : "";
    for (std::size_t i = 0; i < rows * columns; ++i) {
      values.push_back(std::normal_distribution<float>(0, 0.01F)(random));
      text += std::format("{:.9e}{}", values.back(), (i + 1) % columns == 0 ? '\n' : separator);
    }
    if (separator != ',' && random() % 2 == 0) text = replaced(text, ".", ",");
    CAPTURE(text);
    const Matrix matrix = read(text);
    REQUIRE(matrix.rows == rows);
    REQUIRE(matrix.real == values);
  }
}

TEST_CASE("one comma is a decimal mark or a separator, as the digits show") {
  CHECK(read("0,05\n1,5\n").real == std::vector<float>{0.05F, 1.5});
  CHECK(read("10,5\n1,64\n").real == std::vector<float>{10, 5, 1, 64});
}

TEST_CASE("holes are NaN and keep their columns") {
  const Matrix matrix = read(",2.0,3\n4,#N/A,6\n#N/A,8,\n");
  REQUIRE(matrix.real.size() == 9);
  for (int i = 0; i < 9; ++i) CHECK((i % 4 == 0 || i == 6 ? std::isnan(matrix.real[i]) : matrix.real[i] == i + 1));
}

TEST_CASE("complex values are read as MATLAB and NumPy write them") {
  const Matrix matrix = read(GENERATE("1,2.0-3e-1i\n4+0i,5\n", " (1.0+0.0j)  (2.0-0.3j)\n (4.0+0.0j)  (5.0+0.0j)\n"));
  CHECK(matrix.real == std::vector<float>{1, 2, 4, 5});
  CHECK(matrix.imaginary == std::vector<float>{0, -0.3F, 0, 0});
}

TEST_CASE("NumPy arrays are read in both axis orders and both byte orders") {
  const std::string values("\x00\x01\x00\x02\x00\x03\x00\x04\x00\x05\xFF\xFA", 12);
  CHECK(read(npy("{'descr': '>i2', 'fortran_order': False, 'shape': (2, 3), }", values)).real ==
        std::vector<float>{1, 2, 3, 4, 5, -6});
  CHECK(read(npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1, 3), }", values)).real ==
        std::vector<float>{1, 3, 5, 2, 4, -6});
  CHECK(read(npy("{'descr': '<u2', 'fortran_order': False, 'shape': (6,), }", values)).real.at(1) == 512);
}

TEST_CASE("damaged, ambiguous and wrong files are refused with the cause") {
  const auto [bytes, message] = GENERATE(table<std::string, const char*>({
      {"", "is empty"},
      {"<!DOCTYPE html>\n<h1>404</h1>\n", "holds no table of numbers"},
      {std::string("\x89PNG\r\n\x1A\n\0\0", 10), "binary file"},
      {"PK\x03\x04", "zip archive, such as .npz, that is cut short"},
      {"1.0,2,3\n4,5,6\n7,8\n", "line 3: the row has 2 cells"},
      {"1.0,2,3\n4,x,6\n7,8,9\n", "line 2: \"x\" in column 2 is not a number"},
      {"1,x,3\n4.0,5,6\n7,8,9\n", "line 1: \"x\" in column 2 is not a number"},
      {"1.0,2,3\noops\n7,8,9\n", "line 2: \"oops\" stands among"},
      {"1.0 V,2,3\n4.00,5.0,6\n", "line 1: \"1.0 V\" in column 1"},
      {"1,2,3\n4 V,5.00,6\n", "column 1 has a number here, but \"4 V\""},
      {"1.5;2\n3,5;4\n", "line 2: \"3,5\" has another decimal mark"},
      {"1,234;2\n12,345;4\n", "decimals or thousands"},
      {npy("{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }", "short"), "cut short"},
      {npy("{'descr': '<f8', 'fortran_order': False, 'shape': (4294967296, 4294967296), }", ""), "too large"},
      {npy("{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3, 4), }", std::string(192, 0)), "3 dimensions"},
      {npy("{'descr': '<f8', 'fortran_order': False, 'shape': (0, 3), }", ""), "is empty"},
      {npy("{'descr': '|O', 'fortran_order': False, 'shape': (2,), }", ""), "plain array"},
      {"MATLAB 5.0 MAT-file", "cut short or damaged"},
  }));
  CAPTURE(bytes);
  CHECK_THAT(refusal([&] { read(bytes); }), ContainsSubstring(message) && ContainsSubstring("table.csv"));
}

TEST_CASE("an oversized file is refused without being read") {
  Scratch scratch;
  const auto file = scratch.write("huge.csv", "1,2\n");
  std::filesystem::resize_file(file, kMaxMatrixFileBytes + 1);
  CHECK_THAT(refusal([&] { read_matrix(file); }), ContainsSubstring("too large"));
}

}  // namespace
}  // namespace eit::test
