#include "config/web_section.h"

#include <format>

#include "tests/scratch.h"

namespace eit::test {
namespace {

Web read(std::string_view listen, std::string_view more = "") {
  return read_web(Section::parse(std::format(R"({{"listen": {}{}}})", listen, more), "/etc/eitd/well.json"));
}

TEST_CASE("web.listen is taken as people write it") {
  for (const char* listen :
       {"8080", R"("8080")", R"(":8080")", R"("127.0.0.1:8080")", R"("localhost:8080")", R"("http://127.0.0.1:8080")",
        R"("HTTP://LocalHost:8080/")", R"("tcp://127.0.0.1:8080")"}) {
    CHECK(read(listen).url() == "http://127.0.0.1:8080/");
  }
  CHECK(read(R"("[::1]:80")").url() == "http://[::1]:80/");
  for (const char* listen : {"0", "70000", "true", R"("localhost")", R"("localhost:0")", R"("::1")",
                             R"("ftp://127.0.0.1:21")", R"("127.0.0.1:80/page")", R"("https://127.0.0.1:443")"}) {
    CHECK_THAT(refusal([&] { read(listen); }), ContainsSubstring("listen"));
  }
}

TEST_CASE("beyond loopback the page needs both TLS and a token") {
  const std::string tls = R"(, "certificate_file": "c.pem", "key_file": "k.pem")";
  const std::string token = R"(, "view_token_file": "token")";
  for (const char* listen : {R"("0.0.0.0:443")", R"("*:443")", R"("[::]:443")", R"("127.0.0.1.example:443")"}) {
    for (const std::string& more : {std::string(), tls, token}) {
      CHECK_THAT(refusal([&] { read(listen, more); }), ContainsSubstring("other machines"));
    }
    CHECK(read(listen, tls + token).view_token_file == "/etc/eitd/token");
  }
  CHECK_THAT(refusal([] { read("443", R"(, "key_file": "k.pem")"); }),
             ContainsSubstring("certificate_file is missing"));
  CHECK_THAT(refusal([] { read("443", R"(, "token": "secret")"); }), ContainsSubstring("token_file"));
}

}  // namespace
}  // namespace eit::test
