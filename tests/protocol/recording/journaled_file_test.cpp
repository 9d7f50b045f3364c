#include "protocol/recording/journaled_file.h"

#include <random>

#include "protocol/util/text_file.h"
#include "tests/scratch.h"

namespace eit {
namespace {

using Access = JournaledFile::Access;

std::string on_disk(const std::filesystem::path& path) { return read_bytes(path, 1 << 24); }

std::string contents(const JournaledFile& file) {
  std::string bytes(file.size(), '?');
  file.read(0, bytes);
  return bytes;
}

/// Makes the same random writes, which overlap each other and the end, to a file and to a string.
void scribble(JournaledFile& file, std::string& model, std::mt19937& random) {
  for (int k = 0; k < 12; ++k) {
    const std::size_t offset = random() % (model.size() + 50);
    std::string bytes(1 + random() % 700, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    file.write(offset, bytes);
    model.resize(std::max(model.size(), offset + bytes.size()));
    model.replace(offset, bytes.size(), bytes);
  }
}

TEST_CASE("A commit that is cut off anywhere leaves the old contents or the new") {
  test::Scratch scratch;
  const auto path = scratch.path() / "file";
  JournaledFile file(path, Access::kCreate);
  std::mt19937 random(1);
  std::string model;
  for (int round = 0; round < 12; ++round) {
    const std::string before = model;
    scribble(file, model, random);
    REQUIRE(contents(file) == model);
    REQUIRE(on_disk(path) == before);

    file.write_journal();
    const std::string journaled = on_disk(path);
    REQUIRE(journaled.starts_with(before));

    // Before the first sync, any of what was added can be missing or wrong.
    std::string torn = journaled;
    const std::size_t at = before.size() + random() % (torn.size() - before.size());
    torn[at] ^= 1;
    for (const std::string& bytes : {torn, journaled.substr(0, at)}) {
      const auto copy = scratch.write("copy", bytes);
      CHECK(repair_file(copy) == Repair::kNotNeeded);
      CHECK(contents(JournaledFile(copy, Access::kRead)).starts_with(before));
    }

    // After it, any of the patches can.
    std::string half = journaled;
    for (std::size_t k = 0; k < before.size(); ++k) half[k] = random() % 2 == 0 ? before[k] : model[k];
    const auto copy = scratch.write("copy", half);
    CHECK(contents(JournaledFile(copy, Access::kRead)) == model);
    CHECK(on_disk(copy) == half);
    CHECK(repair_file(copy) == Repair::kDone);
    CHECK(on_disk(copy) == model);

    CHECK(repair_file(path) == Repair::kInUse);
    CHECK(on_disk(path) == journaled);
    file.apply_journal();
    REQUIRE(on_disk(path) == model);
  }
}

TEST_CASE("A reader is told when a commit has come between") {
  test::Scratch scratch;
  JournaledFile file(scratch.path() / "file", Access::kCreate);
  const auto commit = [&](std::string_view bytes) {
    file.write(0, bytes);
    file.write_journal();
    file.apply_journal();
  };
  commit("one");
  const JournaledFile reader(scratch.path() / "file", Access::kRead);
  CHECK(contents(reader) == "one");
  commit("three");
  CHECK(reader.changed());
  CHECK_THROWS(contents(reader));
}

}  // namespace
}  // namespace eit
