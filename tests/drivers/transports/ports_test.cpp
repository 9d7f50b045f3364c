#include "tools/eitctl/ports.h"

#include "tests/scratch.h"

namespace eit::test {

TEST_CASE("A port is described with the settings to try") {
  CHECK_THAT(describe_port({"/none/ttyUSB0", 0x0403, 0x6015, "FTDI", "FT230X\x1b[2J", "D1"}, "/by-id/x"),
             ContainsSubstring("USB 0403:6015  FTDI FT230X?[2J, serial number D1") &&
                 ContainsSubstring(R"("driver": "spectra", "port": "/by-id/x")") && ContainsSubstring("cannot open"));
  CHECK_THAT(describe_port({"/none/ttyACM0", 1, 2, "Sciospec"}, {}),
             ContainsSubstring(R"(Probably a Sciospec unit: "driver": "sciospec", "port": "/none/ttyACM0")"));
  CHECK_THAT(describe_port({"/none/ttyUSB1", 0x0403, 0x6014}, {}), ContainsSubstring("USB-HS"));
  CHECK_THAT(describe_port({"/none/ttyS0"}, {}), !ContainsSubstring("driver"));
}

}  // namespace eit::test
