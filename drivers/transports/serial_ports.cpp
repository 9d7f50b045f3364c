#include "drivers/transports/serial_ports.h"

#include <libserialport.h>

#include <algorithm>
#include <memory>

namespace eit {
namespace {

namespace fs = std::filesystem;

std::string text(const char* maybe) { return maybe == nullptr ? "" : maybe; }

fs::path link_to(const fs::path& port, const fs::path& folder) {
  // udev removes the folder with its last link, at any moment.
  std::error_code error;
  for (fs::directory_iterator link(folder, error); !error && link != fs::directory_iterator(); link.increment(error)) {
    if (same_device(link->path(), port)) return link->path();
  }
  return {};
}

}  // namespace

std::vector<SerialPort> list_serial_ports() {
  sp_port** found = nullptr;
  if (sp_list_ports(&found) != SP_OK) return {};
  const std::unique_ptr<sp_port*, void (*)(sp_port**)> list(found, sp_free_port_list);
  std::vector<SerialPort> ports;
  for (; *found != nullptr; ++found) {
    SerialPort& port = ports.emplace_back(SerialPort{.path = sp_get_port_name(*found)});
    if (sp_get_port_usb_vid_pid(*found, &port.usb_vendor, &port.usb_product) != SP_OK) continue;
    port.maker = text(sp_get_port_usb_manufacturer(*found));
    port.product = text(sp_get_port_usb_product(*found));
    port.usb_serial = text(sp_get_port_usb_serial(*found));
  }
  std::ranges::sort(ports, {}, &SerialPort::path);
  return ports;
}

StableNames stable_names(const fs::path& port, const fs::path& dev) {
  return {link_to(port, dev / "serial/by-id"), link_to(port, dev / "serial/by-path")};
}

bool same_device(const fs::path& a, const fs::path& b) {
  // std::filesystem::equivalent refuses devices.
  std::error_code error;
  const fs::path target = fs::canonical(a, error);
  return !target.empty() && target == fs::canonical(b, error);
}

}  // namespace eit
