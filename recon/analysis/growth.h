#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

namespace eit {

struct VolumeSample {
  double time_s = 0;  ///< Since dosing.
  double volume_mm3 = 0;
};

/// One well's living volume, relative to that at dosing.
class GrowthCurve {
 public:
  /// `samples` are in order of time. The error is a sentence that says why they give no curve.
  static std::expected<GrowthCurve, std::string> create(std::vector<VolumeSample> samples);

  /// The last volume at or before dosing, extrapolated to dosing at the growth rate until then.
  [[nodiscard]] double dosing_volume_mm3() const { return dosing_volume_mm3_; }
  [[nodiscard]] const std::vector<VolumeSample>& samples() const { return samples_; }
  [[nodiscard]] double exposure_s() const { return samples_.back().time_s; }
  [[nodiscard]] double final_ratio() const { return samples_.back().volume_mm3 / dosing_volume_mm3_; }

  /// Linear between samples, and constant beyond them.
  [[nodiscard]] double interpolate_ratio(double time_s) const;

  /// By regression of log(volume) on time. Empty if there are fewer than two volumes in the span, or no growth.
  [[nodiscard]] std::optional<double> fit_doubling_time_s(double from_s, double to_s) const;

 private:
  std::vector<VolumeSample> samples_;
  double dosing_volume_mm3_ = 0;
};

}  // namespace eit
