#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace eit {

inline constexpr std::size_t kMaxSpheroids = 12;

/// Files store these numbers.
enum class ObjectKind : std::uint8_t {
  kSpheroid,
  kIrregular,  ///< Not spherical, or more conductive than the medium: a tissue slice, for example.
  kBubble,     ///< Insulating, without the dispersion of cell membranes.
};

inline constexpr std::array<std::string_view, 3> kObjectKindNames{"spheroid", "irregular", "bubble"};

inline std::string_view name_of(ObjectKind kind) { return kObjectKindNames.at(std::to_underlying(kind)); }

/// One object in one frame set. Diameter and volume are those of living tissue. They and their standard deviations
/// are NaN unless `kind` is kSpheroid; all other values are finite.
struct Spheroid {
  int id = 0;  ///< From 1, and constant over time.
  ObjectKind kind = ObjectKind::kSpheroid;
  double x_mm = 0;
  double y_mm = 0;
  double diameter_mm = 0;
  double diameter_sd_mm = 0;
  double volume_mm3 = 0;
  double volume_sd_mm3 = 0;
  /// By frequency: volume * 3 (s - 1) / (s + 2), where s is the admittivity relative to the medium.
  std::vector<std::complex<double>> moment_mm3;
};

}  // namespace eit
