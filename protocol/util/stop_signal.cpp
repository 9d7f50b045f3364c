#include "protocol/util/stop_signal.h"

#include <sys/eventfd.h>

#include <csignal>

namespace eit {
namespace {

volatile std::sig_atomic_t event_fd = -1;

extern "C" void on_signal(int /*number*/) {
  const int saved = errno;
  eventfd_write(event_fd, 1);
  errno = saved;
}

Descriptor install() {
  Descriptor event(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event) throw std::system_error(errno, std::generic_category(), "eventfd");
  event_fd = event.get();
  for (const int number : {SIGINT, SIGTERM, SIGQUIT}) std::signal(number, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  return event;
}

}  // namespace

const Descriptor& stop_signal() {
  static const Descriptor event = install();
  return event;
}

void raise_stop_signal() { eventfd_write(stop_signal().get(), 1); }

}  // namespace eit
