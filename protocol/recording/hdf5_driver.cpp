#include "protocol/recording/hdf5_driver.h"

#include <H5FDdevelop.h>
#include <hdf5.h>

#include <limits>
#include <stdexcept>

#ifndef H5_HAVE_THREADSAFE
#error "The daemon reads recordings while another thread writes one, so HDF5 must be built with --enable-threadsafe."
#endif

namespace eit {
namespace {

/// HDF5's handler at exit would wait for a thread that a hung disk holds.
[[maybe_unused]] const bool kNoExitHandler = H5dont_atexit() >= 0;

struct Handle : H5FD_t {
  JournaledFile* file = nullptr;
  haddr_t allocated = 0;
};

Handle& handle(H5FD_t* base) { return *static_cast<Handle*>(base); }
const Handle& handle(const H5FD_t* base) { return *static_cast<const Handle*>(base); }

/// No exception may pass through HDF5.
template <typename Action>
herr_t attempt(Action action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::exception&) {
    return -1;
  }
}

/// The heaps that hold strings have no checksum, and HDF5 1.14 loops for ever on one with a stretch of zeros. A heap
/// and each of its objects begin with 16 bytes that end in a size. Object 0 is the free space, and comes last.
void check_string_heap(const JournaledFile& file, std::uint64_t offset) {
  struct Header {
    std::uint16_t number;
    std::uint64_t size;
  } header{};
  const auto read = [&](std::uint64_t at) {
    file.read(offset + at, {reinterpret_cast<char*>(&header), sizeof header});
  };
  read(0);
  const std::uint64_t size = header.size;
  bool sound = size <= file.size();
  for (std::uint64_t at = sizeof header; sound && at + sizeof header <= size;
       at += sizeof header + (header.size + 7) / 8 * 8) {
    read(at);
    sound = header.number == 0 ? header.size == size - at : header.size <= size - at - sizeof header;
  }
  if (!sound) throw std::runtime_error("damaged heap");
}

hid_t register_driver() {
  H5FD_class_t driver{};
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 511;  // 256 to 511 are free for drivers that are not published.
  driver.name = "eitd journal";
  driver.maxaddr = std::numeric_limits<off_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(JournaledAccess);
  driver.open = [](const char*, unsigned, hid_t list, haddr_t) -> H5FD_t* {
    return new (std::nothrow) Handle{{}, static_cast<const JournaledAccess*>(H5Pget_driver_info(list))->file};
  };
  driver.close = [](H5FD_t* base) {
    delete &handle(base);
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* base, H5FD_mem_t) { return handle(base).allocated; };
  driver.set_eoa = [](H5FD_t* base, H5FD_mem_t, haddr_t end) {
    handle(base).allocated = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* base, H5FD_mem_t) -> haddr_t { return handle(base).file->size(); };
  driver.read = [](H5FD_t* base, H5FD_mem_t, hid_t, haddr_t offset, size_t size, void* bytes) {
    return attempt([&] {
      const JournaledFile& file = *handle(base).file;
      file.read(offset, {static_cast<char*>(bytes), size});
      constexpr std::string_view kHeap("GCOL\1\0\0\0", 8);
      if (std::string_view(static_cast<char*>(bytes), size).starts_with(kHeap)) check_string_heap(file, offset);
    });
  };
  driver.write = [](H5FD_t* base, H5FD_mem_t, hid_t, haddr_t offset, size_t size, const void* bytes) {
    return attempt([&] { handle(base).file->write(offset, {static_cast<const char*>(bytes), size}); });
  };
  driver.truncate = [](H5FD_t* base, hid_t, hbool_t) {
    return attempt([&] { handle(base).file->grow(handle(base).allocated); });
  };
  return H5FDregister(&driver);
}

}  // namespace

void JournaledAccess::apply(std::int64_t list) const {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  static const hid_t kDriver = register_driver();

  // Left to itself, the metadata cache grows with the file.
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  H5Pget_mdc_config(list, &cache);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = std::size_t{1} << 18;

  // Without a chunk cache only the new rows of a chunk are written. The superblock of 1.8 has a checksum,
  // and not yet the flag that makes a file refuse to open after a crash.
  if (H5Pset_driver(list, kDriver, this) < 0 || H5Pset_mdc_config(list, &cache) < 0 ||
      H5Pset_cache(list, 0, 0, 0, 0) < 0 || H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_LATEST) < 0) {
    throw std::runtime_error("HDF5 refused the settings for recordings");
  }
}

}  // namespace eit
