#include "drivers/files/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <format>

#include "drivers/files/text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

template <typename T>
T decode(const char* bytes, std::endian order) {
  std::array<char, sizeof(T)> raw{};
  std::copy_n(bytes, raw.size(), raw.begin());
  if (order != std::endian::native) std::ranges::reverse(raw);
  return std::bit_cast<T>(raw);
}

struct ValueType {
  std::string_view code;
  std::size_t part_bytes;
  std::size_t parts;
  float (*decode_part)(const char*, std::endian);
};

template <typename T>
constexpr ValueType value_type(std::string_view code, std::size_t parts = 1) {
  return {code, sizeof(T), parts,
          [](const char* bytes, std::endian order) { return static_cast<float>(decode<T>(bytes, order)); }};
}

constexpr std::array kValueTypes{
    value_type<float>("f4"),         value_type<double>("f8"),        value_type<float>("c8", 2),
    value_type<double>("c16", 2),    value_type<std::int8_t>("i1"),   value_type<std::int16_t>("i2"),
    value_type<std::int32_t>("i4"),  value_type<std::int64_t>("i8"),  value_type<std::uint8_t>("u1"),
    value_type<std::uint16_t>("u2"), value_type<std::uint32_t>("u4"), value_type<std::uint64_t>("u8"),
    value_type<std::uint8_t>("b1"),
};

[[noreturn]] void fail_damaged_npy(const std::string& name) {
  throw InputError(std::format("{} is a .npy file that is cut short or damaged. Save or copy it again.", name));
}

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view entry(std::string_view header, std::string_view key, const std::string& name) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) fail_damaged_npy(name);
  return trim(header.substr(colon + 1));
}

std::vector<std::size_t> read_shape(std::string_view tuple, const std::string& name) {
  std::vector<std::size_t> shape;
  while (true) {
    tuple.remove_prefix(std::min(tuple.find_first_not_of("(, L"), tuple.size()));
    if (tuple.starts_with(')')) return shape;
    const auto [end, error] = std::from_chars(tuple.data(), tuple.data() + tuple.size(), shape.emplace_back());
    if (error != std::errc{}) fail_damaged_npy(name);
    tuple.remove_prefix(end - tuple.data());
  }
}

/// Removes the header from the front of `bytes`, and returns its dictionary.
std::string_view take_npy_header(std::string_view& bytes, const std::string& name) {
  // The magic and two bytes of version, then the header's length: 16 bits in version 1, and 32 since.
  if (bytes.size() < 12) fail_damaged_npy(name);
  const bool version1 = bytes[6] == 1;
  const std::size_t header_bytes = version1 ? decode<std::uint16_t>(&bytes[8], std::endian::little)
                                            : decode<std::uint32_t>(&bytes[8], std::endian::little);
  bytes.remove_prefix(version1 ? 10 : 12);
  if (header_bytes > bytes.size()) fail_damaged_npy(name);
  const std::string_view header = bytes.substr(0, header_bytes);
  bytes.remove_prefix(header_bytes);
  return header;
}

/// Such as f8, from the description '<f8'.
std::string_view get_type_code(std::string_view header, const std::string& name) {
  const std::string_view description = entry(header, "descr", name);
  if (description.size() < 2) fail_damaged_npy(name);
  return description.substr(2, description.find(description[0], 2) - 2);
}

}  // namespace

std::optional<double> count_npy_values(std::string_view bytes, const std::string& name) {
  const std::string_view header = take_npy_header(bytes, name);
  if (!std::ranges::contains(kValueTypes, get_type_code(header, name), &ValueType::code)) return std::nullopt;
  return std::ranges::fold_left(read_shape(entry(header, "shape", name), name), 1.0, std::multiplies{});
}

Matrix parse_npy(std::string_view bytes, const std::string& name) {
  const std::string_view header = take_npy_header(bytes, name);
  const std::string_view code = get_type_code(header, name);
  const auto* type = std::ranges::find(kValueTypes, code, &ValueType::code);
  if (type == kValueTypes.end()) {
    throw InputError(std::format("{} holds values of type {}. Save a plain array of float32, float64 or complex.", name,
                                 excerpt(code)));
  }
  const std::endian order = entry(header, "descr", name)[1] == '>' ? std::endian::big : std::endian::little;
  const bool by_column = entry(header, "fortran_order", name).starts_with("True");

  Matrix matrix = shaped_matrix(read_shape(entry(header, "shape", name), name), name);
  const std::size_t count = matrix.rows * matrix.columns;
  const std::size_t value_bytes = type->part_bytes * type->parts;
  if (bytes.size() < count * value_bytes) fail_damaged_npy(name);
  if (bytes.size() > count * value_bytes) {
    throw InputError(std::format("{} goes on after its first array. Save one array to a file.", name));
  }
  matrix.real.resize(count);
  matrix.imaginary.resize(type->parts == 2 ? count : 0);
  ColumnMajorIndex column_major(matrix);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t to = by_column ? column_major.take_next() : i;
    const char* value = &bytes[i * value_bytes];
    matrix.real[to] = type->decode_part(value, order);
    if (type->parts == 2) matrix.imaginary[to] = type->decode_part(value + type->part_bytes, order);
  }
  return matrix;
}

}  // namespace eit
