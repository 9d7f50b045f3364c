#include "daemon/remote/control.h"

#include <algorithm>
#include <list>

#include "config/local_sockets.h"
#include "daemon/remote/caller.h"
#include "daemon/remote/listener.h"
#include "protocol/util/sleep.h"

namespace eit {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kStopCheck = 100ms;
constexpr std::size_t kMostCallers = 32;
/// After each turn the thread rests this many times as long, so that a flood cannot take a core from the images.
constexpr int kRestRatio = 4;

/// One endpoint. Each has its own callers, so that a crowd at one cannot shut out another.
struct Door {
  Listener listener;
  Access access;
  bool encrypted;
  std::list<Caller> callers;

  void admit(Doorkeeper& doorkeeper) {
    Descriptor connection = listener.accept_connection();
    if (!connection) return;
    if (callers.size() == kMostCallers) callers.erase(std::ranges::min_element(callers, {}, &Caller::rank));
    try {
      callers.emplace_back(std::move(connection), doorkeeper, access, encrypted);
    } catch (const std::exception&) {
      // Out of descriptors. Free some; the caller connects again by itself.
      callers.clear();
    }
  }
};

}  // namespace

struct ControlServer::State {
  State(const Curve& curve, Answer function) : answer(std::move(function)), doorkeeper(curve) {}

  Answer answer;
  Doorkeeper doorkeeper;
  std::list<Door> doors;

  void take_turn(const std::stop_token& stop) {
    std::vector<zmq::pollitem_t> items;
    for (Door& door : doors) {
      door.listener.restore_file();
      items.push_back({nullptr, door.listener.get_descriptor(), ZMQ_POLLIN, 0});
      for (Caller& caller : door.callers) caller.list_waits(items);
    }
    if (zmq::poll(items, kStopCheck) == 0) return;

    const auto began = Clock::now();
    for (Door& door : doors) {
      door.callers.remove_if([&](Caller& caller) { return stop.stop_requested() || !caller.serve(answer); });
      door.admit(doorkeeper);
    }
    const auto ended = Clock::now();
    sleep_until(ended + std::min<Clock::duration>(kRestRatio * (ended - began), kStopCheck), stop);
  }
};

ControlServer::ControlServer(const Settings& settings, Answer answer)
    : state_(std::make_unique<State>(settings.curve, std::move(answer))) {
  std::list<Door>& doors = state_->doors;
  doors.emplace_back(Listener(control_socket(settings)), Access::kControl, false);
  if (!settings.control.endpoint.empty()) {
    doors.emplace_back(Listener(listen_tcp(settings.control.endpoint, "control.endpoint", true)), Access::kControl,
                       true);
  }
  if (const Publish& publish = settings.publish; !publish.request_endpoint.empty()) {
    const bool encrypted = is_encrypted(publish, settings.curve);
    doors.emplace_back(Listener(listen_tcp(publish.request_endpoint, "publish.request_endpoint",
                                           encrypted || publish.trusted_network)),
                       Access::kView, encrypted);
  }
}

ControlServer::~ControlServer() = default;

void ControlServer::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      state_->take_turn(stop);
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

}  // namespace eit
