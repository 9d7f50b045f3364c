#include "tests/daemon/scheduler/simulated_plate.h"

#include <stdexcept>
#include <utility>

namespace eit {
namespace {

constexpr std::uint64_t kOnlyEpoch = 1;

}  // namespace

/// The scheduler uses a well on one thread at a time, so this needs no lock.
class SimulatedPlate::Well final : public WellContext {
 public:
  Well(SimulatedPlate& plate, std::size_t index, StoredWell& stored)
      : WellContext(plate.settings_, plate.monitors_[index]), plate_(plate), index_(index), stored_(stored) {}

  [[nodiscard]] WellExperiment::Plan get_plan() const override {
    return {.epoch = kOnlyEpoch, .measuring = true, .gathering = !stored_.baseline};
  }
  [[nodiscard]] WellExperiment::Regions get_regions() const override { return {}; }
  WellExperiment::Start take_start() override { return {stored_.baseline, {}, stored_.warm_state}; }

  std::optional<std::string> keep_baseline(std::uint64_t /*epoch*/, std::uint64_t first_frame,
                                           const Baseline& baseline) override {
    stored_.baseline = {.id = "simulated", .first_frame = first_frame, .baseline = baseline};
    return stored_.baseline->id;
  }

  void reject_baseline() override { throw std::logic_error("The worker rejected the stored baseline."); }

  void keep_warm_state(std::uint64_t /*epoch*/, std::vector<float> warm_state) override {
    stored_.warm_state = std::move(warm_state);
  }

  bool add_result(std::uint64_t /*epoch*/, Result result, const std::vector<Region>& /*objects*/) override {
    plate_.handle_result_(index_, std::move(result));
    return true;
  }

  void announce(const std::string& /*kind*/, const std::string& /*text*/, double /*ago_s*/) override {}
  void warn(const std::string& /*kind*/, const std::string& /*text*/) override {}

 private:
  SimulatedPlate& plate_;
  std::size_t index_;
  StoredWell& stored_;
};

SimulatedPlate::SimulatedPlate(const Rig::Setup& setup, const Layout& layout, std::vector<StoredWell>& stored,
                               ResultHandler handle_result)
    : settings_{.sensor = setup.sensor, .source = Source{}, .imaging = setup.imaging},
      handle_result_(std::move(handle_result)) {
  std::vector<WellContext*> contexts;
  for (StoredWell& well : stored) {
    monitors_.emplace_back(Clock::now());
    contexts.push_back(wells_.emplace_back(std::make_unique<Well>(*this, wells_.size(), well)).get());
  }
  scheduler_.emplace(contexts, std::vector(stored.size(), layout), watchdog_);
  thread_ = stages_.start("scheduler", [this](const std::stop_token& /*stop*/) {
    scheduler_->run(stages_);
    has_ended_ = true;
  });
}

SimulatedPlate::~SimulatedPlate() {
  stages_.run("stop", [](const std::stop_token& /*stop*/) {});  // When one stage ends, all do.
  thread_.join();
  scheduler_->finish();
}

void SimulatedPlate::set_frame_period(Seconds period) {
  for (Monitor& monitor : monitors_) monitor.expect(period, Clock::now());
}

void SimulatedPlate::submit(std::size_t well_index, FrameSet frame) {
  scheduler_->submit(well_index, {std::move(frame), 0, kOnlyEpoch, Clock::now()});
}

void SimulatedPlate::wait_until(const std::function<bool()>& condition) const {
  const Clock::time_point deadline = Clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (has_ended_) throw std::runtime_error(stages_.reason());
    if (Clock::now() > deadline) throw std::runtime_error("The simulated plate timed out after 2 minutes.");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace eit
