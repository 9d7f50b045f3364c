#include "recon/failover_estimator.h"

#include <exception>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/util/error.h"

namespace eit {
namespace {

class FailoverEstimator final : public ImageEstimator {
 public:
  FailoverEstimator(const EstimatorDescriptor& descriptor, ImageProblem problem, std::string& device_failure)
      : descriptor_(descriptor), problem_(std::move(problem)), device_failure_(device_failure) {
    if (!device_failure_.empty()) problem_.imaging.device = Device::kCpu;
    // The failover itself creates the estimator.
    try_on_device([&] { estimator_ = descriptor_.make(problem_); });
  }

  void set_noise_model(const NoiseModel& noise_model) override {
    noise_model_ = &noise_model;
    try_on_device([&] { estimator_->set_noise_model(noise_model); });
  }

  void prepare(const PreprocessedFrame& frame, Schedule schedule) override {
    frame_ = frame;
    schedule_ = schedule;
    if (!try_on_device([&] { estimator_->prepare(frame_, schedule_); })) estimator_->prepare(frame_, schedule_);
  }

  bool step() override {
    bool has_stepped = false;
    if (try_on_device([&] { has_stepped = estimator_->step(); })) return has_stepped;
    estimator_->prepare(frame_, schedule_);
    return estimator_->step();
  }

  ImageEstimate finish() override {
    ImageEstimate estimate;
    if (try_on_device([&] { estimate = estimator_->finish(); })) return estimate;
    estimator_->prepare(frame_, schedule_);
    while (estimator_->step() && schedule_ == Schedule::kFixed) continue;
    return estimator_->finish();
  }

  void save_state(StateWriter& writer) override {
    const auto save = [&] {
      StateWriter extended = writer;
      estimator_->save_state(extended);
      writer = std::move(extended);
    };
    if (!try_on_device([&] { update_checkpoint(), save(); })) save();
  }

  void load_state(StateReader& reader) override {
    const StateReader start = reader;
    if (try_on_device([&] { estimator_->load_state(reader), update_checkpoint(); })) return;
    reader = start;
    estimator_->load_state(reader);
  }

 private:
  /// False if the GPU failed during `action`. The estimator is then a new one on the CPU, with no frame set prepared.
  bool try_on_device(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      if (problem_.imaging.device == Device::kCpu) throw;
      const std::string_view text = error.what();
      device_failure_ = text.substr(0, text.find('\n'));  // LibTorch appends a stack trace.
    }
    estimator_.reset();
    problem_.imaging.device = Device::kCpu;
    estimator_ = descriptor_.make(problem_);
    if (noise_model_ != nullptr) estimator_->set_noise_model(*noise_model_);
    if (StateReader reader(checkpoint_, descriptor_.name); !reader.is_exhausted()) estimator_->load_state(reader);
    return false;
  }

  void update_checkpoint() {
    if (problem_.imaging.device == Device::kCpu) return;
    StateWriter writer;
    estimator_->save_state(writer);
    checkpoint_ = std::move(writer).finish(descriptor_.name);
  }

  const EstimatorDescriptor& descriptor_;
  ImageProblem problem_;
  std::string& device_failure_;
  std::unique_ptr<ImageEstimator> estimator_;
  const NoiseModel* noise_model_ = nullptr;
  PreprocessedFrame frame_;
  Schedule schedule_ = Schedule::kFixed;
  std::vector<float> checkpoint_;
};

}  // namespace

std::unique_ptr<ImageEstimator> make_failover_estimator(const EstimatorDescriptor& descriptor,
                                                        const ImageProblem& problem, std::string& device_failure) {
  return std::make_unique<FailoverEstimator>(descriptor, problem, device_failure);
}

}  // namespace eit
