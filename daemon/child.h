#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace eit {

/// Another program, in a process group of its own, and with none of the daemon's files or ports open. Destruction
/// kills the group, if the program still runs.
class Child {
 public:
  /// `arguments[0]` is the program's path. `variables` are NAME=VALUE, added to the environment. Its standard output
  /// and error go to the two descriptors. Throws std::system_error.
  explicit Child(std::vector<std::string> arguments, std::vector<std::string> variables = {}, int output = 2,
                 int error_output = 2);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Its exit status, or 128 plus the signal that ended it. Nothing after `timeout`, or once `stop` is requested.
  std::optional<int> wait(std::chrono::milliseconds timeout, const std::stop_token& stop);

  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace eit
