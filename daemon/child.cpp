#include "daemon/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <system_error>

#include "protocol/util/sleep.h"

namespace eit {
namespace {

std::vector<char*> pointers(std::vector<std::string>& texts) {
  std::vector<char*> list;
  list.reserve(texts.size() + 1);
  for (std::string& text : texts) list.push_back(text.data());
  list.push_back(nullptr);
  return list;
}

}  // namespace

Child::Child(std::vector<std::string> arguments, std::vector<std::string> variables, int output, int error_output) {
  for (char* const* variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  // HDF5 and libserialport do not ask for their descriptors to be closed, and each holds a lock.
  const std::filesystem::directory_iterator open_files("/proc/self/fd");

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, error_output, STDERR_FILENO);
  for (const auto& entry : open_files) {
    if (const int fd = std::stoi(entry.path().filename()); fd > STDERR_FILENO) {
      posix_spawn_file_actions_addclose(&files, fd);
    }
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawn(&pid_, arguments.front().c_str(), &files, &attributes, pointers(arguments).data(),
                                pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), arguments.front());
}

Child::~Child() {
  if (status_) return;
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

std::optional<int> Child::wait(std::chrono::milliseconds timeout, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + timeout;
  while (!status_) {
    if (int status = 0; ::waitpid(pid_, &status, WNOHANG) == pid_) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    } else if (Clock::now() >= deadline || !sleep_until(Clock::now() + std::chrono::milliseconds(20), stop)) {
      break;
    }
  }
  return status_;
}

}  // namespace eit
