#pragma once

// The replies that are the same for the latest experiment and for an earlier one. Each is a JSON object.

#include <string>
#include <vector>

#include "config/settings.h"
#include "daemon/history/history.h"

namespace eit {

/// What the images of one well are.
struct ImageSetup {
  const Settings& settings;  ///< Only `sensor`, `imaging` and `json` are read.
  std::vector<double> frequencies_hz;
  bool measures_spheroids = false;

  /// For the latest points, at the frequency where cells show most.
  [[nodiscard]] history::VerdictQuery make_verdict_query() const;
};

std::string format_settings_reply(const ImageSetup& setup);
std::string format_marks_reply(const History& history);

/// `ids` is empty while the history cannot be read.
std::string format_regions_reply(const History& history, const std::vector<Region>& regions,
                                 const std::vector<Region>& objects);

/// Unless `request` names a time, a `withholding_reason` that is not empty replaces each verdict.
std::string format_verdicts_reply(const History& history, const ImageSetup& setup, const Section& request,
                                  const std::string& withholding_reason);

/// The one verdict for a status.
wire::Verdict summarize_verdicts(const history::Verdicts& verdicts);

}  // namespace eit
