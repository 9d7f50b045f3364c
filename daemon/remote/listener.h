#pragma once

// Listening sockets, which do not block and are not inherited. Each function throws InputError.

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "protocol/util/descriptor.h"
#include "protocol/util/path_watch.h"

namespace eit {

/// A listening socket that is bound again if its file is deleted.
class Listener {
 public:
  /// For one without a file.
  explicit Listener(Descriptor socket) : socket_(std::move(socket)) {}
  /// Only this user and group can ever reach it. It replaces one that an earlier run left.
  explicit Listener(const std::filesystem::path& file);

  [[nodiscard]] int get_descriptor() const { return socket_.get(); }

  /// Empty if no client waits.
  [[nodiscard]] Descriptor accept_connection() const;

  /// Call it often. It looks at the disk at most once a second, and does not throw.
  void restore_file();

 private:
  Descriptor socket_;
  std::optional<PathWatch> watch_;
  std::chrono::steady_clock::time_point next_check_;
};

/// At ipc://PATH, or ipc://@NAME for an abstract address.
Listener listen_ipc(const std::string& endpoint);

/// At tcp://ADDRESS:PORT, which is the value of `setting`. The address * stands for all of IPv4. Unless `may_be_remote`
/// it must be a loopback address. Connections whose other end is dead are dropped.
Descriptor listen_tcp(const std::string& endpoint, const std::string& setting, bool may_be_remote);

}  // namespace eit
