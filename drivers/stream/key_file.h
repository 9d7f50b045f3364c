#pragma once

// CURVE key pairs, in files of the form that pyzmq's zmq.auth.load_certificate reads.

#include <filesystem>
#include <string>

namespace eit {

/// Both in Z85.
struct KeyPair {
  std::string public_key;
  std::string secret_key;
};

/// Writes a new pair to a file that only its owner can read. Throws InputError; never overwrites.
KeyPair create_key_file(const std::filesystem::path& file);

/// Throws InputError if the file holds no secret key, or if others than its owner have access to it.
KeyPair read_key_file(const std::filesystem::path& file);

}  // namespace eit
