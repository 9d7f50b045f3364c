#include "drivers/transports/transport.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>

#include "drivers/transports/tcp_address.h"
#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"

using namespace eit;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("TCP addresses are split, or refused") {
  CHECK(parse_tcp_address("tcp://unit.lab:5000", "port").host == "unit.lab");
  CHECK(parse_tcp_address("tcp://[::1]:5000", "port").host == "::1");
  CHECK(parse_tcp_address("tcp://[::1]:5000", "port").port == 5000);
  for (const char* url :
       {"tcp://", "tcp://a", "tcp://:1", "tcp://a:", "tcp://a:65536", "tcp://a:-1", "tcp://a:1x", "a:1"}) {
    CHECK_THROWS_AS(parse_tcp_address(url, "port"), InputError);
  }
}

TEST_CASE("A serial port that cannot be used is explained") {
  const Descriptor master(posix_openpt(O_RDWR | O_NOCTTY));
  REQUIRE(unlockpt(master.get()) == 0);
  const std::string port = ptsname(master.get());

  SECTION("Mode 000") {
    REQUIRE(chmod(port.c_str(), 0) == 0);
    const uid_t user = geteuid();
    if (user == 0 && seteuid(65534) != 0) SKIP("Root opens anything");
    CHECK_THROWS_WITH(open_serial(port), ContainsSubstring("Permission denied") && ContainsSubstring("dialout"));
    REQUIRE(seteuid(user) == 0);
  }
  SECTION("Locked") {
    const Descriptor other(open(port.c_str(), O_RDWR | O_NOCTTY));
    REQUIRE(flock(other.get(), LOCK_EX) == 0);
    CHECK_THROWS_WITH(open_serial(port), ContainsSubstring("busy") && ContainsSubstring("Another program"));
  }
  SECTION("A pseudo-terminal, without the shim") {
    CHECK_THROWS_WITH(open_serial(port), ContainsSubstring("not a serial port"));
  }
}
