#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <thread>

#include "drivers/instrument.h"
#include "drivers/transports/link.h"
#include "tools/emulator/unit.h"

namespace eit {

/// The way from a driver to an emulated unit, on a clock that moves on at each read.
struct Wire {
  using Bytes = emulator::Unit::Bytes;

  std::unique_ptr<Link> link_to(emulator::Unit& unit);

  emulator::Seconds now{};
  std::vector<Bytes> sent;
  std::function<void(Bytes&)> tamper = [](Bytes&) {};  ///< With each command.
  bool unplugged = false;
};

class Cable final : public Transport, public Link {
 public:
  Cable(Wire& wire, emulator::Unit& unit) : wire_(wire), unit_(unit) {}

  std::unique_ptr<Transport> open() override { return std::make_unique<Cable>(wire_, unit_); }

  std::size_t read(std::span<std::uint8_t> into, std::chrono::milliseconds timeout) override {
    if (wire_.unplugged) throw LinkError("unplugged");
    if (timeout > std::chrono::milliseconds(100)) std::this_thread::sleep_for(timeout);
    unit_.advance(wire_.now += std::chrono::milliseconds(3));
    Wire::Bytes& output = unit_.output();
    const std::size_t count = std::min({output.size(), into.size(), std::size_t{4096}});
    std::copy_n(output.begin(), count, into.begin());
    output.erase(output.begin(), output.begin() + count);
    return count;
  }

  void write(std::span<const std::uint8_t> bytes) override {
    if (wire_.unplugged) throw LinkError("unplugged");
    Wire::Bytes command = wire_.sent.emplace_back(bytes.begin(), bytes.end());
    wire_.tamper(command);
    unit_.receive(command, wire_.now);
  }

 private:
  Wire& wire_;
  emulator::Unit& unit_;
};

inline std::unique_ptr<Link> Wire::link_to(emulator::Unit& unit) { return std::make_unique<Cable>(*this, unit); }

/// All that arrives until there are `count` frame sets, or a reboot.
inline Arrivals gather(Instrument& instrument, std::size_t count) {
  Arrivals all;
  for (int call = 0; call < 10'000 && all.frame_sets.size() < count && !all.rebooted; ++call) {
    Arrivals some = instrument.receive({});
    std::ranges::move(some.frame_sets, std::back_inserter(all.frame_sets));
    if (!some.damage.empty()) all.damage = some.damage;
    all.holdups += some.holdups;
    all.rebooted = some.rebooted;
  }
  return all;
}

}  // namespace eit
