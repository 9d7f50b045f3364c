// A libFuzzer target for the parsers of frame files and tables. docs/development.md has the commands.

#include <cstdint>
#include <cstdlib>

#include "drivers/files/npy.h"
#include "drivers/files/sciospec_text.h"
#include "drivers/files/text_table.h"
#include "drivers/files/vector_input.h"
#include "protocol/util/error.h"

namespace eit {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void read_frame(std::string_view text) {
  const SciospecFrame frame = parse_sciospec_frame(text, "fuzz", parse_sciospec_setup(text));
  require(frame.volts.size() == frame.pattern.layout().size());
}

void read_table(std::string_view bytes) {
  const Matrix matrix = bytes.starts_with(kNpyMagic) ? parse_npy(bytes, "fuzz") : parse_text_table(bytes, "fuzz");
  require(!matrix.real.empty() && matrix.real.size() == matrix.rows * matrix.columns);
  require(matrix.imaginary.empty() || matrix.imaginary.size() == matrix.real.size());
  const auto input = open_vectors(matrix, "fuzz", {.electrodes = 8});
  require(input->read(input->size() - 1).volts.size() == input->layout().size());
}

}  // namespace
}  // namespace eit

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto read : {eit::read_frame, eit::read_table}) {
    try {
      read({reinterpret_cast<const char*>(data), size});
    } catch (const eit::InputError&) {
      continue;  // A refusal is a right answer.
    }
  }
  return 0;
}
