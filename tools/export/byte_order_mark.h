#pragma once

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <string>

#include "tools/eitlab/staged_file.h"

namespace eit {

/// Without the mark, Excel reads a UTF-8 CSV file in the system's code page. Throws InputError.
inline void prepend_byte_order_mark(const StagedFile& staged) {
  constexpr std::streamoff kBlockBytes = 1 << 20;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::fstream file(staged.path(), std::ios::in | std::ios::out | std::ios::binary | std::ios::ate);
  std::string block;
  for (std::streamoff offset = file.tellg(); offset > 0;) {
    block.resize(std::min(offset, kBlockBytes));
    offset -= std::ssize(block);
    file.seekg(offset).read(block.data(), std::ssize(block));
    file.seekp(offset + std::ssize(kByteOrderMark)).write(block.data(), std::ssize(block));
  }
  if (!(file.seekp(0) << kByteOrderMark << std::flush)) staged.fail(errno);
}

}  // namespace eit
