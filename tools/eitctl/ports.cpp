#include "tools/eitctl/ports.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <format>
#include <iostream>

#include "protocol/util/descriptor.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

struct Guess {
  int rank;  ///< The likeliest is 0.
  std::string_view driver;
  std::string_view words;
};

/// Only a Spectra's vendor id is known, and it is that of any FTDI chip. So names and kinds of chip must do.
Guess guess(const SerialPort& port) {
  constexpr int kFtdi = 0x0403;
  constexpr int kFt232h = 0x6014;
  const std::string name = lower_case(port.maker + ' ' + port.product);
  const auto named = [&](std::string_view word) { return name.contains(word); };
  if (port.usb_vendor == kFtdi && port.usb_product == kFt232h) {
    return {1, "", "Possibly a Sciospec unit's USB-HS port, which is not isolated. Use its USB-FS port."};
  }
  if (named("sciospec")) return {0, "sciospec", "Probably a Sciospec unit"};
  if (named("openeit") || named("spectra")) return {0, "spectra", "Probably an OpenEIT Spectra"};
  if (port.usb_vendor == kFtdi) return {1, "spectra", "Possibly an OpenEIT Spectra"};
  if (port.path.filename().string().starts_with("ttyACM")) return {1, "sciospec", "Possibly a Sciospec unit"};
  return {2, "", "Unlikely to be an instrument."};
}

/// A device chooses its own name, and must not steer the terminal with it.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text;
}

}  // namespace

std::string describe_port(const SerialPort& port, const std::filesystem::path& by_id) {
  std::string text = port.path;
  if (port.usb_vendor != 0) {
    text += printable(std::format("  USB {:04x}:{:04x}  {} {}{}{}", port.usb_vendor, port.usb_product, port.maker,
                                  port.product, port.usb_serial.empty() ? "" : ", serial number ", port.usb_serial));
  }
  const Guess likely = guess(port);
  text += std::format("\n  {}", likely.words);
  if (likely.driver.empty()) return text + '\n';
  text += std::format(": \"driver\": \"{}\", \"port\": \"{}\"\n", likely.driver,
                      (by_id.empty() ? port.path : by_id).string());
  if (::access(port.path.c_str(), R_OK | W_OK) != 0) {
    text += std::format("  This user cannot open it: {}. Joining the group dialout usually helps.\n", os_error());
  }
  return text;
}

void print_ports() {
  std::vector<SerialPort> ports = list_serial_ports();
  std::ranges::stable_sort(ports, {}, [](const SerialPort& port) { return guess(port).rank; });
  for (const SerialPort& port : ports) std::cout << describe_port(port, stable_names(port.path).by_id);
  if (ports.empty() || guess(ports[0]).driver.empty()) {
    std::cout << "No serial port looks like an instrument. Plug it in and switch it on. A Sciospec unit on Ethernet is "
                 "not listed: its port is tcp://HOST:5000.\n";
  }
}

}  // namespace eit
