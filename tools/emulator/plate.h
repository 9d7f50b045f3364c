#pragma once

#include <functional>
#include <map>
#include <memory>

#include "tools/emulator/specimen.h"
#include "tools/emulator/well_layout.h"

namespace eit::emulator {

/// A specimen for each well that the drive pairs imply. A well keeps its specimen from run to run.
class Plate final : public Specimen {
 public:
  /// Makes the specimen of the well at `first_channel`, from 0, which is number `index` among those driven.
  using Factory = std::function<std::unique_ptr<Specimen>(int first_channel, std::size_t index)>;

  /// Makes the specimen at `first_channel` at once, so that its InputError comes before any run.
  Plate(Factory make_specimen, int first_channel);

  [[nodiscard]] int electrodes(int driven) const override { return specimens_.begin()->second->electrodes(driven); }
  [[nodiscard]] bool single_ended() const override { return specimens_.begin()->second->single_ended(); }
  void prepare(const Layout& layout, double current_a, double frame_rate) override;
  [[nodiscard]] bool ready() const override;
  std::vector<std::complex<float>> measure(std::uint64_t frame) override;

 private:
  Factory make_specimen_;
  std::map<int, std::unique_ptr<Specimen>> specimens_;  ///< By first channel.
  std::vector<WellLayout> wells_;                       ///< Of the present run.
  std::size_t value_count_ = 0;
};

}  // namespace eit::emulator
