#include "tools/emulator/serve.h"

#include <spdlog/spdlog.h>

#include <format>
#include <utility>

#include "protocol/util/error.h"
#include "protocol/util/stop_signal.h"
#include "protocol/util/text.h"
#include "tools/emulator/port.h"

namespace eit::emulator {
namespace {

using Kind = Glitch::Kind;

/// Lets the client read the last bytes before a port goes.
constexpr Seconds kLinger{0.05};

Seconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

/// Returns false once a signal asks to stop.
bool wait(std::vector<pollfd> awaited, std::optional<Seconds> until) {
  awaited.push_back({stop_signal().get(), POLLIN, 0});
  const auto ns = std::chrono::ceil<std::chrono::nanoseconds>(std::max(until.value_or(Seconds{}) - now(), Seconds{}));
  const timespec timeout{ns.count() / 1'000'000'000, ns.count() % 1'000'000'000};
  ppoll(awaited.data(), awaited.size(), until ? &timeout : nullptr, nullptr);
  return awaited.back().revents == 0;
}

/// ttyACM0 becomes ttyACM1, and tty becomes tty1.
std::string next_name(const std::string& name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  unsigned number = 0;
  parse_number(std::string_view(name).substr(digits), number);
  return std::format("{}{}", name.substr(0, digits), number + 1);
}

class Server {
 public:
  Server(Unit& unit, std::string listen, Schedule schedule, bool unpaced)
      : unit_(unit),
        listen_(std::move(listen)),
        schedule_(std::move(schedule)),
        unpaced_(unpaced),
        stable_names_(schedule_.has(Kind::kRename)) {
    if (!listen_.starts_with("pty:") && (stable_names_ || schedule_.has(Kind::kHeld) || schedule_.has(Kind::kDenied))) {
      throw InputError("The glitches rename, held and denied befall serial ports only. Use --listen pty:LINK.");
    }
    plug_in();
    // So that a free port stays the same one.
    if (!listen_.starts_with("pty:")) listen_ = port_->address();
  }

  void run() {
    while (wait(port_ ? port_->awaited(writing()) : std::vector<pollfd>(), next_due())) {
      if (const auto bytes = port_ ? port_->read() : Unit::Bytes(); !bytes.empty() && !unit_.cut())
        unit_.receive(bytes, now());
      advance();
      if (!writing()) continue;
      port_->write(unit_.output());
      advance();  // Ends a holdup if that made room.
    }
  }

 private:
  /// Without a client a port discards all, and an unpaced unit would then never rest.
  [[nodiscard]] bool writing() const { return port_ && !unit_.output().empty() && (!unpaced_ || port_->attended()); }

  [[nodiscard]] std::optional<Seconds> next_due() const {
    const std::optional<Seconds> due = unit_.next_due();
    return due && step_at_ ? std::min(due, step_at_) : due ? due : step_at_;
  }

  void plug_in() {
    port_ = listen_at(listen_, stable_names_);
    if (unit_.cut()) port_->obstruct(unit_.cut()->kind == Kind::kHeld, unit_.cut()->kind == Kind::kDenied);
    spdlog::info("Listening at {}", port_->address());
  }

  void advance() {
    unit_.advance(now());
    for (const Glitch& glitch : schedule_.due(unit_.frames())) {
      spdlog::info("Glitch: {}, after {} frames.", glitch.name(), unit_.frames());
      unit_.suffer(glitch, now());
    }
    if (unit_.cut() && !step_at_) step_at_ = now() + kLinger;
    if (step_at_ && now() >= *step_at_) (std::exchange(parted_, !parted_) ? rejoin() : part());
  }

  void part() {
    const Glitch glitch = *unit_.cut();
    step_at_ = now() + glitch.lasts;
    if (port_->attended()) step_at_ = std::max(*step_at_, unit_.get_listen_time(now()));
    unit_.output().clear();
    if (glitch.kind == Kind::kSilence) return;
    port_.reset();
    if (glitch.kind == Kind::kRename) listen_ = next_name(listen_);
    if (glitch.kind == Kind::kHeld || glitch.kind == Kind::kDenied) plug_in();
  }

  void rejoin() {
    step_at_.reset();
    unit_.mend();
    if (!port_) plug_in();
    port_->obstruct(false, false);
    spdlog::info("The link is back.");
  }

  Unit& unit_;
  std::string listen_;
  Schedule schedule_;
  bool unpaced_;
  bool stable_names_;
  std::unique_ptr<Port> port_;      ///< Null while it is unplugged.
  std::optional<Seconds> step_at_;  ///< When a cut parts the link, or when it ends.
  bool parted_ = false;
};

}  // namespace

void serve(Unit& unit, const std::string& listen, Schedule schedule, bool unpaced) {
  Server(unit, listen, std::move(schedule), unpaced).run();
}

}  // namespace eit::emulator
