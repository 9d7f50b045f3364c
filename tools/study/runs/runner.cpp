#include "tools/study/runs/runner.h"

#include <chrono>
#include <format>
#include <map>
#include <utility>

#include "protocol/util/directory_cache.h"
#include "protocol/util/error.h"
#include "recon/pipeline.h"

namespace eit {
namespace {

std::string health_note(const Health& health) {
  const std::string bad = list_faults(health.faults);
  return (bad.empty() ? "" : "Electrodes left out: " + bad + ". ") +
         (health.untrusted_hz.empty() ? "" : health.trust_text());
}

RunResult perform(const Run& run, const Case& subject, const SimulatedCase& simulated) {
  const double snr_db = run.change_snr_db ? *run.change_snr_db + simulated.change_loss_db() : subject.snr_db;
  std::mt19937 random(run.imaging.seed);
  const Baseline baseline = simulated.baseline(snr_db, random);
  const FrameSet frame = simulated.frame(snr_db, random);

  const auto start = std::chrono::steady_clock::now();
  Pipeline pipeline(subject.sensor, subject.layout(), run.imaging, open_user_cache());
  RunResult result{.pixels = std::vector<float>(pipeline.frequencies_hz().size() * run.imaging.grid * run.imaging.grid),
                   .device = pipeline.device()};
  try {
    if (pipeline.needs_baseline()) pipeline.set_baseline(baseline);
  } catch (const InputError& refusal) {
    // Noise can drown a baseline, and that is a result too.
    result.note = std::string(RunResult::kNoImage) + refusal.what();
    return result;
  }
  std::optional<ImageSet> images = pipeline.image(frame);
  if (images) result.pixels = std::move(images->pixels);
  result.note = images ? health_note(images->health) : RunResult::kNoImage + pipeline.problem();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace

void complete(const Study& study, const Results& results, const std::function<void(const std::string&)>& done) {
  std::map<std::size_t, SimulatedCase> simulated;
  const std::vector<Run> runs = plan(study);
  for (const auto if_taken : {Results::IfTaken::kSkip, Results::IfTaken::kWait}) {
    for (std::size_t k = 0; k < runs.size(); ++k) {
      const Run& run = runs[k];
      RunResult result;
      const Case& subject = study.cases[run.case_index];
      const bool made = results.provide(run.key, if_taken, [&] {
        return result = perform(run, subject, simulated.try_emplace(run.case_index, subject).first->second);
      });
      if (!made) continue;
      done(std::format("{}/{} {}: {:.1f} s on {}. {}", k + 1, runs.size(), caption(study, run), result.seconds,
                       result.device, result.note));
    }
  }
}

}  // namespace eit
