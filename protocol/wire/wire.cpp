#include "protocol/wire/wire.h"

#include <bit>
#include <cstring>
#include <format>

#include "protocol/util/error.h"
#include "protocol/wire/wire_json.h"

namespace eit::wire {

static_assert(std::endian::native == std::endian::little, "Arrays are sent as they lie in memory.");

template <class Header>
std::string encode(const Header& header, const Stamp& stamp) {
  nlohmann::json json = header;
  json.update(stamp);
  json["version"] = kVersion;
  return dump(json);
}

template <class Header>
Header decode(std::string_view text) {
  std::string problem;
  try {
    const auto json = nlohmann::json::parse(text);
    const int version = json.at("version");
    if (version == kVersion && json.contains("run")) return json.get<Header>();
    problem = version == kVersion ? "it names no run" : std::format("it has version {}, not {}", version, kVersion);
  } catch (const nlohmann::json::exception& error) {
    problem = error.what();
  }
  throw InputError(
      std::format("Cannot read a message on the topic {}: {}. Check that publish.endpoint is that of an eitd of this "
                  "release.",
                  Header::kTopic, problem));
}

template std::string encode(const Image&, const Stamp&);
template std::string encode(const Raw&, const Stamp&);
template std::string encode(const Trend&, const Stamp&);
template std::string encode(const Spheroids&, const Stamp&);
template std::string encode(const Event&, const Stamp&);
template std::string encode(const Status&, const Stamp&);
template Image decode(std::string_view);
template Raw decode(std::string_view);
template Trend decode(std::string_view);
template Spheroids decode(std::string_view);
template Event decode(std::string_view);
template Status decode(std::string_view);

std::vector<float> decode_pixels(const Image& header, std::span<const std::byte> array) {
  constexpr std::size_t kWidest = 4096;
  const auto& shape = header.shape;
  if (header.dtype != "float32" || shape.size() != 3 || shape[0] != header.frequencies_hz.size() ||
      shape[1] != shape[2] || shape[1] > kWidest || array.empty() ||
      array.size() != shape[0] * shape[1] * shape[2] * sizeof(float)) {
    throw InputError("An image does not fit its header. Check that publish.endpoint is that of an eitd.");
  }
  std::vector<float> pixels(array.size() / sizeof(float));
  std::memcpy(pixels.data(), array.data(), array.size());
  return pixels;
}

}  // namespace eit::wire
