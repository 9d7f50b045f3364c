#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "daemon/experiment/well_experiment.h"
#include "daemon/monitor.h"
#include "daemon/outlet.h"

namespace eit {

/// All that the Scheduler and a Worker use of one well. The daemon backs it with a WellSession, and the source bundle,
/// which has no recorder and no sockets, with memory. Any thread may call.
class WellContext {
 public:
  /// Both must outlive this.
  WellContext(const Settings& well_settings, Monitor& well_monitor) : settings(well_settings), monitor(well_monitor) {}
  virtual ~WellContext() = default;

  // See WellExperiment.
  [[nodiscard]] virtual WellExperiment::Plan get_plan() const = 0;
  [[nodiscard]] virtual WellExperiment::Regions get_regions() const = 0;
  virtual WellExperiment::Start take_start() = 0;
  /// Also waits until it is saved.
  virtual std::optional<std::string> keep_baseline(std::uint64_t epoch, std::uint64_t first_frame,
                                                   const Baseline& baseline) = 0;
  virtual void reject_baseline() = 0;
  virtual void keep_warm_state(std::uint64_t epoch, std::vector<float> warm_state) = 0;

  // See DataPath and Outlet.
  virtual bool add_result(std::uint64_t epoch, Result result, const std::vector<Region>& objects) = 0;
  virtual void announce(const std::string& kind, const std::string& text, double ago_s) = 0;
  virtual void warn(const std::string& kind, const std::string& text) = 0;

  const Settings& settings;
  Monitor& monitor;
};

}  // namespace eit
