#include "drivers/files/matlab_file.h"

#define ZLIB_CONST
#include <matio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <format>
#include <numeric>
#include <set>

#include "drivers/files/text.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit {
namespace {

constexpr std::size_t kHeaderBytes = 128;

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// libmatio tells of some failures only through its log.
thread_local bool library_failed = false;

void note_failure(int level, const char* /*message*/) { library_failed |= level <= (MATIO_LOG_LEVEL_CRITICAL); }

[[noreturn]] void fail_damaged(const std::string& name) {
  throw InputError(std::format("{} is a MATLAB file that is cut short or damaged. Save or copy it again.", name));
}

/// True if a zlib stream's checksum holds, or lies beyond the bytes that `budget` still allows to unpack.
bool unpacks(std::string_view packed, std::size_t& budget) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  std::array<Bytef, 1 << 14> discarded;
  int status = inflateInit(&stream);
  while (status == Z_OK && budget >= discarded.size()) {
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
    status = inflate(&stream, Z_NO_FLUSH);
    budget -= discarded.size() - stream.avail_out;
  }
  inflateEnd(&stream);
  return status == Z_OK || status == Z_STREAM_END;
}

/// libmatio checks neither that a version 5 file ends where its last variable does, nor the variables' checksums.
bool is_whole(std::string_view bytes) {
  constexpr std::size_t kTagBytes = 8;
  if (bytes.size() < kHeaderBytes) return false;
  const bool big_endian = bytes.substr(0, kHeaderBytes).ends_with("MI");
  const auto word = [&](std::size_t at) {
    std::size_t value = 0;
    for (int i = 0; i < 4; ++i) value = value << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? i : 3 - i)]);
    return value;
  };
  std::size_t budget = kMaxMatrixFileBytes;
  for (bytes.remove_prefix(kHeaderBytes); bytes.size() >= kTagBytes; bytes.remove_prefix(kTagBytes + word(4))) {
    if (word(4) == 0 || word(4) > bytes.size() - kTagBytes) return false;
    if (word(0) == MAT_T_COMPRESSED && !unpacks(bytes.substr(kTagBytes, word(4)), budget)) return false;
  }
  return bytes.empty();
}

std::vector<std::size_t> shape_of(const matvar_t& array) { return {array.dims, array.dims + array.rank}; }

/// As a real number, which a damaged shape cannot overflow.
double count_values(const matvar_t& array) {
  return std::accumulate(array.dims, array.dims + array.rank, 1.0, std::multiplies{});
}

/// The numbers that a variable holds or stands for, if any.
matvar_t* array_of(matvar_t* variable) {
  if (variable != nullptr && variable->class_type == MAT_C_STRUCT) {
    const bool single = variable->dims != nullptr && variable->data != nullptr && count_values(*variable) == 1;
    variable = single ? Mat_VarGetStructFieldByName(variable, "meas", 0) : nullptr;
  }
  const bool numeric = variable != nullptr && variable->dims != nullptr && variable->class_type >= MAT_C_DOUBLE &&
                       variable->class_type <= MAT_C_UINT64;
  return numeric ? variable : nullptr;
}

/// MATLAB stores by column.
template <typename T>
std::vector<float> by_row(const void* data, const Matrix& shape) {
  std::vector<float> values(shape.rows * shape.columns);
  ColumnMajorIndex column_major(shape);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[column_major.take_next()] = static_cast<float>(static_cast<const T*>(data)[i]);
  }
  return values;
}

/// In the order of libmatio's classes, from MAT_C_DOUBLE to MAT_C_UINT64.
constexpr std::array kByRow{by_row<double>,       by_row<float>,         by_row<std::int8_t>,  by_row<std::uint8_t>,
                            by_row<std::int16_t>, by_row<std::uint16_t>, by_row<std::int32_t>, by_row<std::uint32_t>,
                            by_row<std::int64_t>, by_row<std::uint64_t>};

class MatlabFile final : public ArrayFile {
 public:
  explicit MatlabFile(const std::filesystem::path& file);

 private:
  Matrix load_array(const std::string& variable) override;

  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
  std::set<std::string> sparse_;
};

MatlabFile::MatlabFile(const std::filesystem::path& file) : ArrayFile(file.string()) {
  const std::size_t size = checked_file_size(file, kMaxMatrixFileBytes);
  Mat_LogInitFunc("eitd", note_failure);
  library_failed = false;
  file_.reset(Mat_Open(file.c_str(), MAT_ACC_RDONLY));
  mat_t* mat = file_.get();
  if (mat == nullptr || (Mat_GetVersion(mat) == MAT_FT_MAT5 && !is_whole(read_bytes(file, size))))
    fail_damaged(get_name());

  while (const Variable variable{Mat_VarReadNextInfo(mat), Mat_VarFree}) {
    const matvar_t* array = array_of(variable.get());
    if (variable->name == nullptr) continue;
    if (array != nullptr) add_array(variable->name, count_values(*array));
    if (variable->class_type == MAT_C_SPARSE) {
      // Listed with no values, so that it is selected only by name or as the only array, and then refused.
      add_array(variable->name, 0);
      sparse_.insert(variable->name);
    }
  }
  if (library_failed) fail_damaged(get_name());
}

Matrix MatlabFile::load_array(const std::string& variable) {
  if (sparse_.contains(variable)) {
    throw InputError(
        std::format("{}: {} is a sparse matrix. Save what full() makes of it.", get_name(), excerpt(variable)));
  }
  library_failed = false;
  mat_t* mat = file_.get();
  const Variable info{Mat_VarReadInfo(mat, variable.c_str()), Mat_VarFree};
  if (array_of(info.get()) == nullptr) fail_damaged(get_name());
  Matrix matrix = shaped_matrix(shape_of(*array_of(info.get())), std::format("{}: {}", get_name(), variable));

  const Variable whole{Mat_VarRead(mat, variable.c_str()), Mat_VarFree};
  const matvar_t* array = array_of(whole.get());
  if (library_failed || array == nullptr || array->data == nullptr ||
      array->nbytes != matrix.rows * matrix.columns * Mat_SizeOfClass(array->class_type)) {
    fail_damaged(get_name());
  }
  const auto convert = kByRow[array->class_type - MAT_C_DOUBLE];
  if (array->isComplex != 0) {
    const auto* parts = static_cast<const mat_complex_split_t*>(array->data);
    matrix.real = convert(parts->Re, matrix);
    matrix.imaginary = convert(parts->Im, matrix);
  } else {
    matrix.real = convert(array->data, matrix);
  }
  return matrix;
}

}  // namespace

bool is_matlab_file(const std::filesystem::path& file) {
  const std::string head = read_bytes(file, kHeaderBytes);
  const bool binary = head.contains('\0') && !is_utf16(head);
  return (head.starts_with("MATLAB ") && head.contains("MAT-file")) || (binary && extension_of(file) == ".mat");
}

std::unique_ptr<ArrayFile> open_matlab_file(const std::filesystem::path& file) {
  return std::make_unique<MatlabFile>(file);
}

}  // namespace eit
