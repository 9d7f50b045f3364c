#pragma once

#include <algorithm>
#include <array>
#include <format>
#include <stdexcept>
#include <string_view>

namespace eit {

/// The capabilities of a driver. The table is here since config/ needs it, and may not include drivers/.
struct DriverDescriptor {
  enum class Id { kSciospec, kSpectra, kStream };

  Id id;
  std::string_view name;  ///< The value of `source.driver`.

  /// It sets up an instrument as `source` says. Otherwise another daemon does, and the stream gives the frequencies.
  bool controls_instrument = false;
  bool sets_frame_rate = false;     ///< It requests `source.frame_rate`.
  bool has_channel_groups = false;  ///< One instrument serves several wells.

  /// Why the current continues after a stop, as a sentence. Empty if a stop turns it off.
  std::string_view stop_limitation;
};

inline constexpr std::array<DriverDescriptor, 3> kDrivers{{
    {.id = DriverDescriptor::Id::kSciospec,
     .name = "sciospec",
     .controls_instrument = true,
     .sets_frame_rate = true,
     .has_channel_groups = true},
    {.id = DriverDescriptor::Id::kSpectra,
     .name = "spectra",
     .controls_instrument = true,
     .stop_limitation = "A Spectra cannot be stopped, so its current still flows."},
    {.id = DriverDescriptor::Id::kStream, .name = "zmq", .stop_limitation = "The other daemon goes on measuring."},
}};

/// Throws std::invalid_argument for a name that the settings would have refused.
inline const DriverDescriptor& find_driver(std::string_view name) {
  const auto* driver = std::ranges::find(kDrivers, name, &DriverDescriptor::name);
  if (driver == kDrivers.end()) throw std::invalid_argument(std::format("no driver is named \"{}\"", name));
  return *driver;
}

}  // namespace eit
