#include "tools/study/runs/plan.h"

#include <array>
#include <format>
#include <utility>

namespace eit {
namespace {

struct Ablation {
  const char* name = "";
  NetworkOptions network;
};

const std::array<Ablation, 4> kAblations{{{"no branch attention", {.branch_attention = false}},
                                          {"one branch", {.one_branch = true}},
                                          {"batch norm", {.batch_norm = true}},
                                          {"squared loss", {.squared_loss = true}}}};

Run run_of(const Study& study, std::size_t index, const std::string& method, int seed, const Ablation& ablation = {},
           std::optional<double> change_snr_db = {}) {
  const Imaging& given = study.cases[index].imaging;
  Imaging imaging{.mode = given.mode,
                  .baseline_frames = given.baseline_frames,
                  .reference_hz = given.reference_hz,
                  .method = method,
                  .device = study.device,
                  .grid = given.grid,
                  .seed = seed};
  std::string key = std::format("eitd {}; {}{}; seed {}", EITD_VERSION, describe(study.cases[index]), method, seed);
  if (fits_from_scratch(method)) {
    imaging.network = ablation.network;
    imaging.network.width = study.width;
    imaging.cold_iterations = method == "paper" ? study.paper_iterations : study.deep_eit_iterations;
    key +=
        std::format("; width {}; iterations {}; {}", study.width, imaging.cold_iterations.value_or(0), ablation.name);
  }
  if (method == "paper" && study.paper_rate) {
    imaging.network.learning_rate = study.paper_rate;
    key += std::format("; rate {}", *study.paper_rate);
  }
  if (change_snr_db) key += std::format("; {} dB", *change_snr_db);
  return {index, ablation.name, change_snr_db, std::move(imaging), std::move(key)};
}

void add_runs(const Study& study, const std::string& method, int seed, std::vector<Run>& runs) {
  for (std::size_t index = 0; index < study.cases.size(); ++index) {
    runs.push_back(run_of(study, index, method, seed));
    if (!study.ablations || method != "paper") continue;
    for (const Ablation& ablation : kAblations) runs.push_back(run_of(study, index, method, seed, ablation));
  }
  if (!study.sweep || method == "deep-eit") return;
  for (int db = 10; db <= 90; db += 10) runs.push_back(run_of(study, 0, method, seed, {}, db));
}

}  // namespace

std::vector<Run> plan(const Study& study) {
  std::vector<Run> runs;
  for (int seed = 1; seed <= study.seeds; ++seed) {
    for (const std::string& method : study.methods) add_runs(study, method, seed, runs);
  }
  return runs;
}

std::string caption(const Study& study, const Run& run) {
  return std::format("{}, {}{}, seed {}", study.cases[run.case_index].name, run.label(),
                     run.change_snr_db ? std::format(", {} dB", *run.change_snr_db) : "", run.imaging.seed);
}

}  // namespace eit
