#include "daemon/systemd.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <format>

#include "protocol/util/descriptor.h"

namespace eit {
namespace {

/// A level as syslog's number.
class Priority final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/, spdlog::memory_buf_t& into) override {
    into.push_back("7764322"[message.level]);
  }
  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<Priority>(); }
};

}  // namespace

void notify_systemd(std::string_view lines) {
  const char* variable = std::getenv("NOTIFY_SOCKET");
  if (variable == nullptr) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = std::string_view(variable).copy(address.sun_path, sizeof address.sun_path);
  if (address.sun_path[0] == '@') address.sun_path[0] = '\0';
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  ::sendto(socket.get(), lines.data(), lines.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
           offsetof(sockaddr_un, sun_path) + length);
}

// Programs started from a desktop inherit the variable, so systemd.exec(5) says to compare it with the stream.
bool logs_to_journal() {
  const char* journal = std::getenv("JOURNAL_STREAM");
  struct stat stream{};
  return journal != nullptr && ::fstat(STDERR_FILENO, &stream) == 0 &&
         journal == std::format("{}:{}", stream.st_dev, stream.st_ino);
}

void start_logging() {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<Priority>('*').set_pattern(logs_to_journal() ? "<%*>%v" : "%Y-%m-%d %T %l: %v");
  spdlog::set_default_logger(spdlog::stderr_logger_mt("eitd"));
  spdlog::set_formatter(std::move(formatter));
}

std::string one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == '\x7F'; }, ' ');
  return text;
}

}  // namespace eit
