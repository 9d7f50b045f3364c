#include "recon/nn/redn/model.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <format>
#include <iterator>
#include <sstream>
#include <utility>

#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit::redn {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic =
    "\x89"
    "EITDNET";
/// It stands for the layout here, for the network's layers, and for how each kind of subject prepares its inputs.
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kMaxBytes = std::size_t{2} << 30;
constexpr std::uint32_t kMaxTables = 16;

[[noreturn]] void fail_damaged(const std::filesystem::path& file) {
  throw InputError(
      std::format("the model {} is cut short or damaged. Copy it again, or train a new one.", file.string()));
}

struct Writer {
  std::string bytes{kMagic};

  template <typename T>
  void field(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void field(const std::string& text) {
    field(static_cast<std::uint32_t>(text.size()));
    bytes += text;
  }
  void field(const RowMatrix& matrix) {
    field(static_cast<std::uint32_t>(matrix.rows()));
    field(static_cast<std::uint32_t>(matrix.cols()));
    bytes += bytes_of(matrix);
  }
  void field(const std::vector<RowMatrix>& tables) {
    field(static_cast<std::uint32_t>(tables.size()));
    for (const RowMatrix& table : tables) field(table);
  }
};

struct Reader {
  std::string_view bytes;
  const std::filesystem::path& file;

  const char* take(std::uint64_t count, std::size_t each = 1) {
    if (count > bytes.size() / each) fail_damaged(file);
    const char* start = bytes.data();
    bytes.remove_prefix(count * each);
    return start;
  }
  template <typename T>
  void field(T& value) {
    std::memcpy(&value, take(sizeof value), sizeof value);
  }
  std::uint64_t number() {
    std::uint32_t value = 0;
    field(value);
    return value;
  }
  void field(std::string& text) {
    const std::uint64_t size = number();
    text.assign(take(size), size);
  }
  void field(RowMatrix& matrix) {
    const std::uint64_t rows = number(), columns = number();
    const char* values = take(rows * columns, sizeof(float));
    matrix.resize(rows, columns);
    std::copy_n(values, matrix.size() * sizeof(float), reinterpret_cast<char*>(matrix.data()));
    if (!matrix.allFinite()) fail_damaged(file);
  }
  void field(std::vector<RowMatrix>& tables) {
    const std::uint64_t count = number();
    if (count > kMaxTables) fail_damaged(file);
    tables.resize(count);
    for (RowMatrix& table : tables) field(table);
  }
};

/// The layout, between the version and the checksum.
void transfer(auto& stream, auto& model) {
  const auto all = [&](auto&... fields) { (stream.field(fields), ...); };
  all(model.subject, model.recipe, model.design, model.seed, model.steps, model.steps_done);
  all(model.weights, model.moments, model.tables);
}

bool within_limits(const Model& model) {
  const Design& design = model.design;
  const auto within = [](int value, int most) { return value >= 1 && value <= most; };
  return within(design.depth, kMaxSide) && within(design.rows, kMaxSide) && within(design.columns, kMaxSide) &&
         within(design.inputs, kMaxChannels) && within(design.channels, kMaxChannels) &&
         static_cast<std::size_t>(design.architecture) < std::size(kArchitectureNames) && model.steps_done >= 0 &&
         model.steps_done <= model.steps && model.weights.rows() == 1;
}

}  // namespace

bool is_model(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) && read_bytes(file, kMagic.size()) == kMagic;
}

std::string first_difference(const std::string& lines, const std::string& wanted) {
  std::istringstream ours(lines), theirs(wanted);
  while (ours || theirs) {
    std::string line, other;
    std::getline(ours, line);
    std::getline(theirs, other);
    if (line == other) continue;
    const std::size_t value = line.find(": ") + 2;
    return std::format("{}, not {}", line, other.starts_with(line.substr(0, value)) ? other.substr(value) : other);
  }
  return {};
}

std::string file_contents(const Model& model) {
  Writer writer;
  writer.field(kVersion);
  transfer(writer, model);
  writer.field(checksum(writer.bytes));
  return std::move(writer.bytes);
}

Model load(const std::filesystem::path& file, const std::string& subject) {
  const std::size_t size = checked_file_size(file, kMaxBytes);
  if (!is_model(file)) {
    throw InputError(std::format("{} is not a model file. Name one that `eitlab train` or `eitlab fmt train` wrote.",
                                 file.string()));
  }
  const std::string bytes = read_bytes(file, size);
  Reader reader{bytes, file};
  reader.take(kMagic.size());
  const std::uint64_t version = reader.number();
  std::uint64_t sum = 0;
  if (reader.bytes.size() < sizeof sum) fail_damaged(file);
  reader.bytes.remove_suffix(sizeof sum);
  const std::string_view summed(bytes.data(), bytes.size() - sizeof sum);
  std::memcpy(&sum, bytes.data() + summed.size(), sizeof sum);
  if (sum != checksum(summed)) fail_damaged(file);
  if (version != kVersion) {
    throw InputError(std::format("the model {} has format {}, and this release reads format {}. Use a newer release.",
                                 file.string(), version, kVersion));
  }
  Model model;
  transfer(reader, model);
  if (!reader.bytes.empty() || !within_limits(model)) fail_damaged(file);
  if (const std::string difference = first_difference(model.subject, subject); !difference.empty()) {
    throw InputError(
        std::format("the model {} was trained for another set-up ({}). Train one for this set-up, under "
                    "another name.",
                    file.string(), difference));
  }
  return model;
}

Model load_finished(const std::filesystem::path& file, const std::string& subject) {
  Model model = load(file, subject);
  if (!model.finished()) {
    throw InputError(
        std::format("the model {} has had only {} of its {} steps of training. Run its training command "
                    "again to finish it.",
                    file.string(), model.steps_done, model.steps));
  }
  return model;
}

}  // namespace eit::redn
