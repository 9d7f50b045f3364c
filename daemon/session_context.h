#pragma once

#include <utility>

#include "daemon/well_context.h"
#include "daemon/well_session.h"

namespace eit {

/// The WellContext of the running daemon.
class SessionContext final : public WellContext {
 public:
  /// Both must outlive this.
  SessionContext(WellSession& well, StateSaver& saver)
      : WellContext(well.settings, well.monitor), well_(well), saver_(saver) {}

  [[nodiscard]] WellExperiment::Plan get_plan() const override { return well_.experiment.get_plan(); }
  [[nodiscard]] WellExperiment::Regions get_regions() const override { return well_.experiment.get_regions(); }
  WellExperiment::Start take_start() override { return well_.experiment.take_start(); }

  std::optional<std::string> keep_baseline(std::uint64_t epoch, std::uint64_t first_frame,
                                           const Baseline& baseline) override {
    std::optional<std::string> id = well_.experiment.keep_baseline(epoch, first_frame, baseline);
    if (id) saver_.save();
    return id;
  }

  void reject_baseline() override { well_.experiment.reject_baseline(); }

  void keep_warm_state(std::uint64_t epoch, std::vector<float> warm_state) override {
    well_.experiment.keep_warm_state(epoch, std::move(warm_state));
  }

  bool add_result(std::uint64_t epoch, Result result, const std::vector<Region>& objects) override {
    return well_.data_path.add_result(epoch, std::move(result), objects);
  }

  void announce(const std::string& kind, const std::string& text, double ago_s) override {
    well_.outlet.announce(kind, text, ago_s);
  }

  void warn(const std::string& kind, const std::string& text) override { well_.outlet.warn(kind, text); }

 private:
  WellSession& well_;
  StateSaver& saver_;
};

}  // namespace eit
