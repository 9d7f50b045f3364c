#pragma once

#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tools/emulator/defects/injection.h"
#include "tools/emulator/specimen.h"
#include "tools/emulator/well_layout.h"

namespace eit::emulator {

/// Another specimen, with defects that come and go.
class Faulty final : public Specimen {
 public:
  /// Each fault is KIND:CHANNEL[:FROM[:TO]], in seconds from the start of a run. Throws InputError if one is not.
  Faulty(std::unique_ptr<Specimen> healthy, const std::vector<std::string>& faults);

  [[nodiscard]] int electrodes(int driven) const override { return healthy_->electrodes(driven); }
  [[nodiscard]] bool single_ended() const override { return healthy_->single_ended(); }
  void prepare(const Layout& layout, double current_a, double frame_rate) override;
  [[nodiscard]] bool ready() const override { return healthy_->ready(); }
  std::vector<std::complex<float>> measure(std::uint64_t frame) override;

 private:
  struct Episode {
    std::optional<Defect> defect;  ///< If empty, the channel's well is dry.
    int channel;
    double from_s;
    double to_s;
    WellLayout well;
  };

  static Episode parse(const std::string& text);

  std::unique_ptr<Specimen> healthy_;
  std::vector<Episode> episodes_;
  double frame_rate_ = 1;
  std::mt19937 random_{1};
};

}  // namespace eit::emulator
