#pragma once

// A plate's dose response, as docs/dose-response.md defines it. Wells are the replicates throughout.

#include <cstddef>
#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "protocol/types/well_treatment.h"
#include "recon/analysis/growth.h"
#include "recon/analysis/logistic_fit.h"
#include "recon/analysis/statistics.h"

namespace eit {

/// A result, or a sentence that says why the data give none.
template <class Value>
using Estimate = std::expected<Value, std::string>;

struct WellSeries {
  WellTreatment treatment;
  std::vector<VolumeSample> samples;  ///< The usable ones, in order of time.
};

struct WellResponse {
  WellTreatment treatment;                ///< `exclude_reason` is also set for a well whose data cannot be used.
  std::optional<GrowthCurve> growth;      ///< Empty if it is excluded, as are the rest.
  std::optional<double> doubling_time_s;  ///< Until dosing.
  std::optional<double> dosed_doubling_time_s;
  std::optional<double> response;  ///< Empty without controls.
  std::optional<double> gr;        ///< Empty unless the controls grow.
};

/// The wells of one treatment at one dose.
struct DoseGroup {
  double dose = 0;
  std::vector<std::size_t> well_indices;  ///< Into PlateResponse::wells.
  std::optional<SampleStatistics> response;
  std::vector<double> times_s;           ///< Since dosing.
  std::vector<SampleStatistics> ratios;  ///< Of the volume to that at dosing, at each of `times_s`.
};

struct Ic50Fit {
  LogisticCurve curve;  ///< Its midpoint is the IC50.
  double low = 0;       ///< These two bound the IC50's 95% interval.
  double high = 0;
};

struct TreatmentResponse {
  std::string treatment;
  std::string dose_unit;
  std::vector<DoseGroup> groups;  ///< By ascending dose, so the controls, if any, are first.
  std::vector<DosePoint> points;  ///< One for each dosed well; none without controls.
  Estimate<Ic50Fit> ic50;
  Estimate<double> gr50;
  Estimate<double> half_effect_time_s;  ///< At the highest dose.
  Estimate<double> z_prime;             ///< The highest dose against the controls.
};

struct PlateResponse {
  std::vector<WellResponse> wells;            ///< In the order given.
  std::vector<TreatmentResponse> treatments;  ///< In order of first appearance.
  Estimate<double> z_prime;                   ///< That of the treatment whose highest dose has the lowest response.
};

/// Such as "2.45 µM".
std::string format_dose(double dose, const std::string& unit);

/// Treatment names are compared in either letter case. Throws InputError if a treatment has two dose units.
PlateResponse analyze_dose_response(std::vector<WellSeries> wells);

}  // namespace eit
