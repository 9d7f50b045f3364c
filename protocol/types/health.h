#pragma once

#include <array>
#include <cstdint>
#include <format>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace eit {

/// What is wrong with an electrode. Image files store these numbers.
enum class Fault : std::uint8_t { kNone, kLifted, kShorted, kNoisy, kClipped };

inline constexpr std::array<std::string_view, 5> kFaultNames{"good", "lifted", "shorted", "noisy", "clipped"};

inline std::string_view name_of(Fault fault) { return kFaultNames.at(std::to_underlying(fault)); }

/// By electrode.
using Faults = std::vector<Fault>;

/// Such as "3 (lifted), 9 (noisy)"; empty if all are good.
inline std::string list_faults(const Faults& faults) {
  std::string list;
  for (std::size_t electrode = 0; electrode < faults.size(); ++electrode) {
    if (faults[electrode] == Fault::kNone) continue;
    list += std::format("{}{} ({})", list.empty() ? "" : ", ", electrode + 1, name_of(faults[electrode]));
  }
  return list;
}

/// Such as "500000, 1000000 Hz"; empty if there are none.
inline std::string list_frequencies(const std::vector<double>& frequencies_hz) {
  std::string list;
  for (const double hz : frequencies_hz) list += std::format("{}{:.0f}", list.empty() ? "" : ", ", hz);
  return list.empty() ? list : list + " Hz";
}

inline constexpr std::string_view kNothingTrusted =
    "No frequency fits the model, so the sensor settings or the wiring probably do not fit the sensor.";

/// What in a frame set cannot be relied on.
struct Health {
  Faults faults;                     ///< The measurements of bad electrodes are left out of the images.
  std::vector<double> untrusted_hz;  ///< The frequencies that do not fit the model.
  bool no_frequency_trusted = false;

  /// In sentences.
  [[nodiscard]] std::string trust_text() const {
    if (no_frequency_trusted) return std::string(kNothingTrusted);
    if (untrusted_hz.empty()) return "Every frequency fits the model.";
    return std::format("The measurements at {} do not fit the model. Do not trust images that rest on them.",
                       list_frequencies(untrusted_hz));
  }

  bool operator==(const Health&) const = default;
};

}  // namespace eit
