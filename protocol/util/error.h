#pragma once

#include <stdexcept>

namespace eit {

/// Bad usage, settings or input. The text says what was wrong, where, and what to do. Programs exit with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace eit
