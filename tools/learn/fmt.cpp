#include "tools/learn/fmt.h"

#include <chrono>
#include <format>
#include <iostream>

#include "drivers/files/matrix.h"
#include "fluorescence/learned.h"
#include "fluorescence/least_squares.h"
#include "fluorescence/scores.h"
#include "protocol/util/error.h"
#include "recon/nn/device.h"
#include "tools/eitlab/progress.h"
#include "tools/learn/fmt_files.h"

namespace eit {
namespace {

using namespace fluorescence;

constexpr int kTuningCases = 24;
constexpr Eigen::Index kCasesAtOnce = 50;

Device chosen(std::optional<Device> device) { return choose_device({.device = device.value_or(Device::kAuto)}); }

/// A way from [case, measurement] to [case, voxel].
struct Solver {
  std::string name;
  std::function<RowMatrix(const RowMatrix&)> solve;
  float penalty = 0;
};

Solver learned_solver(const std::filesystem::path& file, const FmtSetup& setup, std::optional<Device> device) {
  const redn::Model model = redn::load_finished(file, setup.subject());
  const auto learned = std::make_shared<const Learned>(model, chosen(device));
  return {std::string(redn::name_of(model.design.architecture)),
          [learned](const RowMatrix& light) { return (*learned)(light); }};
}

/// Unless the options give the penalty, it is tuned on phantoms of its own.
Solver least_squares_solver(const std::string& name, FmtSetup& setup, const FmtOptions& options) {
  const auto solver = std::make_shared<const LeastSquares>(setup.system(), name == "l2" ? Penalty::kL2 : Penalty::kL1);
  const auto tuned = [&] {
    return solver->tuned_weight(
        Phantoms(setup.system(), options.phantoms).make(kTuningCases, RandomGenerator::Use::kTuning, 1));
  };
  const float weight = options.penalty ? *options.penalty : tuned();
  return {name, [solver, weight](const RowMatrix& light) { return solver->solve(light, weight); }, weight};
}

struct Solved {
  RowMatrix volumes;
  double ms_each;
};

Solved solve_all(const Solver& solver, const RowMatrix& light, const Volume& volume) {
  const auto start = std::chrono::steady_clock::now();
  RowMatrix volumes(light.rows(), volume.voxels());
  Progress progress((light.rows() + kCasesAtOnce - 1) / kCasesAtOnce);
  for (Eigen::Index first = 0; first < light.rows(); first += kCasesAtOnce) {
    const Eigen::Index count = std::min(kCasesAtOnce, light.rows() - first);
    volumes.middleRows(first, count) = solver.solve(light.middleRows(first, count));
    progress.show(first / kCasesAtOnce + 1);
  }
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  if (!volumes.allFinite()) throw InputError("the measurements are too large for W. Give both in the same units.");
  return {std::move(volumes), elapsed.count() / static_cast<double>(light.rows())};
}

void require_few_enough(Eigen::Index cases, const FmtSetup& setup) {
  const auto most =
      static_cast<Eigen::Index>(kMaxMatrixValues) / std::max(setup.volume().voxels(), setup.measurements());
  if (cases > most) {
    throw InputError(std::format("{} cases are too many: at this size the limit is {}. Work in parts.", cases, most));
  }
}

RowMatrix read_light(const FmtOptions& options, const FmtSetup& setup) {
  RowMatrix light =
      is_hdf5(options.input)
          ? read_dataset(options.input, "measurements", setup.measurements(), setup.subject())
          : read_rows(options.input, options.variable, "--variable", setup.measurements(), "measurements in W");
  require_few_enough(light.rows(), setup);
  return light;
}

RowMatrix read_truth(const FmtOptions& options, const FmtSetup& setup, Eigen::Index cases) {
  if (options.truth.empty() && !is_hdf5(options.input)) {
    throw InputError(std::format("{} holds no truth. Give the true volumes with --truth.", options.input.string()));
  }
  const std::filesystem::path& file = options.truth.empty() ? options.input : options.truth;
  const int voxels = setup.volume().voxels();
  RowMatrix truth = is_hdf5(file) ? read_dataset(file, "truth", voxels, setup.subject())
                                  : read_rows(file, options.truth_variable, "--truth-variable", voxels, "voxels");
  if (truth.rows() != cases) {
    throw InputError(
        std::format("{} has {} true volumes for {} cases. Give one for each.", file.string(), truth.rows(), cases));
  }
  return truth;
}

/// Nothing, for an option that was not given.
std::unique_ptr<StagedFile> staged(const std::filesystem::path& target, const FmtOptions& options) {
  if (target.empty()) return nullptr;
  std::vector<std::filesystem::path> inputs = options.models;
  inputs.insert(inputs.end(), {options.input, options.truth, options.setup.weights});
  return std::make_unique<StagedFile>(target, inputs);
}

}  // namespace

void fmt_simulate(const FmtOptions& options) {
  const auto output = staged(options.output, options);
  FmtSetup setup(options.setup);
  require_few_enough(options.count, setup);
  const Cases cases = Phantoms(setup.system(), options.phantoms, setup.finer_model())
                          .make(options.count, RandomGenerator::Use::kTest, options.seed);
  std::vector<FmtDataset> datasets{{"measurements", cases.light, "case", "measurement"},
                                   {"truth", cases.truth, "case"}};
  const RowMatrix weights = options.with_weights ? RowMatrix(setup.system().light.transpose()) : RowMatrix();
  if (options.with_weights) datasets.push_back({"weights", weights, "measurement", "voxel"});
  write_datasets(*output, datasets, setup.volume(), setup.subject());
  output->commit();
  std::println(std::cout, "Wrote {}: {} x {} measurements, with their truth.", options.output.string(), options.count,
               setup.measurements());
}

void fmt_train(const FmtOptions& options) {
  FmtSetup setup(options.setup);
  std::optional<Phantoms> phantoms;
  std::optional<BackProjection> first_layer;
  const auto prepare = [&](redn::Model& model) {
    phantoms.emplace(setup.system(), options.phantoms);
    if (model.tables.empty()) model.tables = BackProjection(spectrum_of(setup.system()), *phantoms).tables();
    return examples(first_layer.emplace(model), *phantoms, model.seed);
  };
  train({.subject = setup.subject(),
         .recipe = std::format("--target-mm: {}\n--noise: {}\n", options.phantoms.target_mm, options.phantoms.noise),
         .design = BackProjection::design(setup.volume())},
        options.training, chosen(options.training.device), prepare);
}

void fmt_reconstruct(const FmtOptions& options) {
  if (options.models.empty() == options.method.empty()) {
    throw InputError("give either --model, with a file from `eitlab fmt train`, or --method l2 or l1.");
  }
  const auto output = staged(options.output, options), png = staged(options.png, options);
  if (png && png->target() == output->target())
    throw InputError("--png and --output name one file. Give each its own.");
  FmtSetup setup(options.setup);
  const RowMatrix light = read_light(options, setup);
  const Solver solver = options.models.empty() ? least_squares_solver(options.method, setup, options)
                                               : learned_solver(options.models[0], setup, options.device);
  const auto [volumes, ms_each] = solve_all(solver, light, setup.volume());
  write_datasets(*output, {{"volumes", volumes, "case"}}, setup.volume(), setup.subject());
  if (png) draw_volumes(*png, volumes, setup.volume(), setup.square());
  output->commit();
  if (png) png->commit();
  std::println(std::cout, "Wrote {}: {} volume{} by {}{}, in {:.1f} ms each.", options.output.string(), volumes.rows(),
               volumes.rows() == 1 ? "" : "s", solver.name,
               solver.penalty > 0 ? std::format(" with --penalty {:.2g}", solver.penalty) : "", ms_each);
}

void fmt_evaluate(const FmtOptions& options) {
  const auto png = staged(options.png, options);
  FmtSetup setup(options.setup);
  const RowMatrix light = read_light(options, setup);
  const RowMatrix truth = read_truth(options, setup, light.rows());
  score(truth, truth, setup.volume());  // Refuses a blank truth before the long work.
  std::vector<Solver> solvers;
  solvers.reserve(options.models.size() + 2);
  for (const std::filesystem::path& file : options.models)
    solvers.push_back(learned_solver(file, setup, options.device));
  for (const char* name : {"l2", "l1"}) solvers.push_back(least_squares_solver(name, setup, options));

  RowMatrix firsts(solvers.size() + 1, truth.cols());
  firsts.row(0) = truth.row(0);
  std::string text = options.json ? std::format(R"({{"cases": {}, "methods": [)", light.rows())
                                  : std::format(
                                        "The mean of {} cases:\n\n| Method | Position error, mm | NMSE | Dice | ms a "
                                        "volume |\n|---|---|---|---|---|\n",
                                        light.rows());
  for (Eigen::Index i = 0; i < std::ssize(solvers); ++i) {
    const Solver& solver = solvers[i];
    const auto [volumes, ms_each] = solve_all(solver, light, setup.volume());
    const auto [position_mm, error, dice] = score(volumes, truth, setup.volume());
    firsts.row(i + 1) = volumes.row(0);
    if (options.json) {
      text += std::format(R"({}{{"method": "{}", "penalty": {}, "position_mm": {}, "nmse": {}, "dice": {}, "ms": {}}})",
                          i > 0 ? ", " : "", solver.name, solver.penalty, position_mm, error, dice, ms_each);
    } else {
      const std::string detail = i < std::ssize(options.models) ? options.models[i].filename().string()
                                                                : std::format("penalty {:.2g}", solver.penalty);
      text += std::format("| {}, {} | {:.3f} | {:.3f} | {:.3f} | {:.1f} |\n", solver.name, detail, position_mm, error,
                          dice, ms_each);
    }
  }
  if (png) {
    draw_volumes(*png, firsts.cwiseMin(firsts.row(0).maxCoeff()), setup.volume(), setup.square());
    png->commit();
  }
  std::cout << text << (options.json ? "]}\n" : "");
}

}  // namespace eit
