#include "drivers/stream/key_file.h"

#include <fcntl.h>
#include <zmq.h>

#include <format>
#include <sstream>

#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "protocol/wire/curve_key.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

/// Room for ZeroMQ to write a key into, with the string's own terminator after it.
std::string blank_key() { return std::string(kKeyCharacters, ' '); }

std::string find_secret_key(const std::string& text) {
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word == "secret-key" && words >> word >> word) return word.substr(1, word.size() - 2);
  }
  return {};
}

}  // namespace

KeyPair create_key_file(const fs::path& file) {
  KeyPair pair{blank_key(), blank_key()};
  if (zmq_curve_keypair(pair.public_key.data(), pair.secret_key.data()) != 0) {
    throw std::runtime_error("This ZeroMQ was built without CURVE.");
  }
  const std::string text = std::format(
      "# Keep this file to yourself. Give others only the public key.\ncurve\n    public-key = \"{}\"\n    secret-key "
      "= \"{}\"\n",
      pair.public_key, pair.secret_key);
  const Descriptor out(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!out || !write_all(out.get(), text) || fsync(out.get()) != 0) {
    const std::string cause = os_error();
    if (out) unlink(file.c_str());
    throw InputError(
        std::format("Cannot create {}: {}. Name a new file, in a folder that you can write to.", file.string(), cause));
  }
  return pair;
}

KeyPair read_key_file(const fs::path& file) {
  KeyPair pair{blank_key(), find_secret_key(read_text(file, 1 << 20))};
  if (!is_curve_key(pair.secret_key) || zmq_curve_public(pair.public_key.data(), pair.secret_key.c_str()) != 0) {
    throw InputError(std::format("{} holds no secret key. Make a key file with `eitctl keygen FILE`.", file.string()));
  }
  if ((fs::status(file).permissions() & (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none) {
    throw InputError(
        std::format("Other users have access to the secret key in {0}. Run: chmod 600 {0}", file.string()));
  }
  return pair;
}

}  // namespace eit
