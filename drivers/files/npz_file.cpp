#include "drivers/files/npz_file.h"

#include <zip.h>

#include <format>

#include "drivers/files/npy.h"
#include "drivers/files/text.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

class NpzFile final : public ArrayFile {
 public:
  explicit NpzFile(const std::filesystem::path& file)
      : ArrayFile(file.string()), archive_(zip_open(file.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) fail_damaged("its index is missing");
    const zip_int64_t entry_count = zip_get_num_entries(archive_.get(), 0);
    if (entry_count > kMaxEntryCount) {
      throw InputError(std::format("{} holds {} files, and the limit is {}. Stack the frames into one array.",
                                   get_name(), entry_count, kMaxEntryCount));
    }
    bool has_npy_entry = false;
    for (zip_int64_t index = 0; index < entry_count; ++index) {
      const char* raw_name = zip_get_name(archive_.get(), index, 0);
      const std::string entry_name = raw_name != nullptr ? raw_name : "";
      if (!entry_name.ends_with(kEntrySuffix)) continue;
      const std::string header = read_entry(entry_name, kMaxHeaderBytes);
      if (!header.starts_with(kNpyMagic)) continue;
      has_npy_entry = true;
      if (const auto value_count = count_npy_values(header, get_name())) {
        add_array(entry_name.substr(0, entry_name.size() - kEntrySuffix.size()), *value_count);
      }
    }
    if (!has_npy_entry) {
      throw InputError(std::format(
          "{} is a zip archive without NumPy arrays, such as a spreadsheet. Save the sheet as CSV, or unpack it.",
          get_name()));
    }
  }

 private:
  static constexpr std::string_view kEntrySuffix = ".npy";
  static constexpr zip_int64_t kMaxEntryCount = 10'000;
  static constexpr std::size_t kMaxHeaderBytes = 1 << 14;

  Matrix load_array(const std::string& variable) override {
    const std::string entry_name = variable + std::string(kEntrySuffix);
    const std::string array_name = std::format("{}: {}", get_name(), excerpt(variable));
    zip_stat_t status{};
    if (zip_stat(archive_.get(), entry_name.c_str(), 0, &status) != 0) fail_damaged(zip_strerror(archive_.get()));
    if (status.size > kMaxMatrixFileBytes) {
      throw InputError(std::format("{} is too large: {} MB unpacked, and the limit is {} MB. Split it.", array_name,
                                   status.size >> 20, kMaxMatrixFileBytes >> 20));
    }
    // libzip verifies the checksum only when a read reaches the end of the entry.
    return parse_npy(read_entry(entry_name, status.size + 1), array_name);
  }

  std::string read_entry(const std::string& entry_name, std::size_t max_bytes) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen(archive_.get(), entry_name.c_str(), 0),
                                                                    zip_fclose);
    if (!stream) fail_damaged(zip_strerror(archive_.get()));
    std::string bytes(max_bytes, '\0');
    std::size_t size = 0;
    while (const zip_int64_t count = zip_fread(stream.get(), bytes.data() + size, max_bytes - size)) {
      if (count < 0) fail_damaged(zip_file_strerror(stream.get()));
      size += count;
    }
    bytes.resize(size);
    return bytes;
  }

  [[noreturn]] void fail_damaged(std::string_view cause) const {
    throw InputError(std::format("{} is a zip archive, such as .npz, that is cut short or damaged ({}). Copy it again.",
                                 get_name(), cause));
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
};

}  // namespace

std::unique_ptr<ArrayFile> open_npz_file(const std::filesystem::path& file) { return std::make_unique<NpzFile>(file); }

}  // namespace eit
