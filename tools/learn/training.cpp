#include "tools/learn/training.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <format>
#include <iostream>
#include <system_error>

#include "protocol/util/durable.h"
#include "protocol/util/error.h"
#include "recon/nn/torch_module.h"
#include "tools/eitlab/progress.h"

namespace eit {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kSavePeriodS = 15;
constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> caught_signal;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

void catch_signals() {
  for (const int signal : kSignals) {
    // What nohup ignores stays ignored.
    if (std::signal(signal, [](int number) { caught_signal = number; }) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void save(const redn::Model& model, const std::filesystem::path& file) {
  try {
    write_durably(file, redn::file_contents(model));
  } catch (const std::system_error& error) {
    throw InputError(std::format("cannot write {}: {}. Check that its folder exists, may be written to and has room.",
                                 file.string(), error.code().message()));
  }
}

/// The model at `file` if there is one, or else `wanted`.
redn::Model resumed(redn::Model wanted, const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) return wanted;
  try {
    redn::Model model = redn::load(file, wanted.subject);
    const std::string difference = redn::first_difference(model.recipe, wanted.recipe);
    if (difference.empty()) return model;
    throw InputError(std::format("{} was begun with other options ({}).", file.string(), difference));
  } catch (const InputError& error) {
    throw InputError(
        std::format("{} Training never replaces a file: remove it, or choose another --output.", error.what()));
  }
}

}  // namespace

void train(redn::Model wanted, const TrainingOptions& options, Device device, const Prepare& prepare) {
  const Clock::time_point start = Clock::now();
  const std::string name = options.output.string();
  wanted.design.channels = options.channels;
  wanted.design.architecture = options.architecture.value_or(redn::Architecture::kMapRedn);
  wanted.seed = options.seed;
  wanted.steps = options.steps;
  wanted.recipe +=
      std::format("--network: {}\n--channels: {}\n--steps: {}\n--seed: {}\n", redn::name_of(wanted.design.architecture),
                  options.channels, options.steps, options.seed);
  wanted.recipe += std::format("--rate: {}\n", options.rate);
  redn::Model model = resumed(std::move(wanted), options.output);
  if (model.finished()) {
    std::println(std::cout, "{} has had all its {} steps already.", name, model.steps);
    return;
  }
  const int first = model.steps_done;
  const redn::Examples examples = prepare(model);
  const auto learner = load_torch_module().make_learner(model, device, options.rate);
  catch_signals();
  if (first == 0) save(model, options.output);
  std::cout << std::format("Training {} weights on {}, from step {} of {}.", model.weights.size(),
                           device == Device::kCuda ? "cuda" : "cpu", first, model.steps)
            << '\n'
            << std::flush;

  {
    Progress progress(model.steps - first);
    Clock::time_point saved = Clock::now();
    const int period = (model.steps + 9) / 10;
    double errors = 0;
    int counted = 0;
    for (bool stop = false; !stop;) {
      errors += learner->step(examples(learner->steps_done()));
      ++counted;
      const int done = learner->steps_done();
      if (done % period == 0 || done == model.steps) {
        progress.note(std::format("step {} of {}: relative squared error {:.4f}", done, model.steps, errors / counted));
        errors = counted = 0;
      }
      progress.show(done - first);
      stop = done == model.steps || caught_signal != 0 || (options.seconds && seconds_since(start) >= *options.seconds);
      if (stop || seconds_since(saved) >= kSavePeriodS) {
        learner->store();
        save(model, options.output);
        saved = Clock::now();
      }
    }
  }
  std::cout << std::format("Wrote {} at step {} of {}, after {:.1f} s.{}\n", name, model.steps_done, model.steps,
                           seconds_since(start), model.finished() ? "" : " Run the same command again to go on.")
            << std::flush;
  if (const int signal = caught_signal) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace eit
