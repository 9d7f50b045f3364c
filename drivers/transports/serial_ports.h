#pragma once

// What the system knows of its serial ports. Nothing here writes to one.

#include <filesystem>
#include <string>
#include <vector>

namespace eit {

struct SerialPort {
  std::filesystem::path path;
  int usb_vendor = 0;  ///< 0, and the rest empty, if it is not on USB.
  int usb_product = 0;
  std::string maker;
  std::string product;
  std::string usb_serial;
};

/// In the order of their paths.
std::vector<SerialPort> list_serial_ports();

/// The links that udev keeps to a USB port, whatever the kernel calls it. Either is empty if there is none.
struct StableNames {
  std::filesystem::path by_id;    ///< From its maker, model and serial number.
  std::filesystem::path by_path;  ///< From the socket that it is plugged into.
};

/// Looks under `dev`/serial.
StableNames stable_names(const std::filesystem::path& port, const std::filesystem::path& dev = "/dev");

/// Whether both exist, and lead to one file.
bool same_device(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace eit
