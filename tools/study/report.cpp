#include "tools/study/report.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <set>

#include "protocol/util/descriptor.h"
#include "protocol/util/durable.h"
#include "protocol/util/error.h"
#include "protocol/util/text_file.h"
#include "recon/analysis/scores.h"
#include "tools/eitlab/picture.h"
#include "tools/plot/line_plot.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFigures = "study-figures";
constexpr std::size_t kMaxReportBytes = 256 << 20;

struct Scored {
  Run run;
  RunResult result;  ///< Only the first seed keeps its pixels.
  Scores scores;
};

/// The runs that differ only in their seed, by that.
using Seeds = std::map<int, const Scored*>;

struct Spread {
  double mean = 0;
  double deviation = 0;  ///< The sample's; NaN for one seed.
};

Spread spread_of(const Seeds& seeds, const ScoreKind& kind) {
  const auto count = static_cast<double>(seeds.size());
  double mean = 0, squares = 0;
  for (const auto& [seed, each] : seeds) mean += each->scores.*kind.value / count;
  for (const auto& [seed, each] : seeds) squares += std::pow(each->scores.*kind.value - mean, 2);
  return {seeds.empty() ? NAN : mean, count > 1 ? std::sqrt(squares / (count - 1)) : NAN};
}

std::string cell(const Seeds& seeds, const ScoreKind& kind) {
  const auto [mean, deviation] = spread_of(seeds, kind);
  if (std::isnan(mean)) return "";
  return std::format("{:.3f}", mean) + (std::isnan(deviation) ? "" : std::format(" ± {:.3f}", deviation));
}

std::string row(const std::vector<std::string>& cells) {
  std::string text = "|";
  for (const std::string& each : cells) text += " " + each + " |";
  return text + "\n";
}

std::string header(const std::vector<std::string>& cells) {
  return "\n" + row(cells) + row(std::vector<std::string>(cells.size(), "---"));
}

/// Those that the earlier report shows. Any other file in their folder is the user's.
void remove_earlier_figures(const fs::path& folder) {
  if (!fs::exists(folder / "study.md")) return;
  const std::string report = read_text(folder / "study.md", kMaxReportBytes);
  for (const fs::path& file :
       std::vector<fs::path>(fs::directory_iterator(folder / kFigures), fs::directory_iterator())) {
    if (report.contains(std::format("]({}/{})", kFigures, file.filename().string()))) fs::remove(file);
  }
}

/// " (2 blank)" if that many of the runs gave no image.
std::string blanks(const Seeds& seeds) {
  const auto count = std::ranges::count_if(seeds, [](const auto& each) { return !each.second->result.imaged(); });
  return count > 0 ? std::format(" ({} blank)", count) : "";
}

class Report {
 public:
  Report(const Study& study, const Results& results, fs::path folder) : study_(study), folder_(std::move(folder)) {
    for (const Case& subject : study.cases) {
      const SimulatedCase simulated(subject);
      if (truths_.empty()) loss_db_ = simulated.change_loss_db();
      truths_.push_back(simulated.truth());
    }
    for (Run& run : plan(study)) {
      ++planned_;
      std::optional<RunResult> result = results.find(run.key);
      if (!result) continue;
      const Grid grid{run.imaging.grid};
      std::vector<std::uint8_t> mask(grid.size * grid.size);
      for (const int pixel : grid.inside_pixels()) mask[pixel] = 1;
      const Scores scores = score(result->pixels, truths_[run.case_index], mask);
      if (run.imaging.seed > 1) result->pixels = std::vector<float>();
      all_.push_back({std::move(run), std::move(*result), scores});
    }
    if (all_.empty()) {
      throw InputError(
          std::format("{} has no run with these options. Give those that it was run with, or leave out "
                      "--report.",
                      folder_.string()));
    }
  }

  void write() const {
    // Processes that share a study finish together.
    const Descriptor turn(open(folder_.c_str(), O_RDONLY | O_CLOEXEC));
    flock(turn.get(), LOCK_EX);
    create_folders_durably(folder_ / kFigures);
    remove_earlier_figures(folder_);
    std::string text = "# Study\n\n" + conditions() + "\n## Methods\n" + comparison(study_.methods);
    if (const std::vector<std::string> labels = ablations(); labels.size() > 1) {
      text += "\n## Ablations\n" + comparison(labels);
    }
    if (std::ranges::any_of(all_, [](const Scored& each) { return each.run.change_snr_db.has_value(); }))
      text += sweep();
    write_durably(folder_ / "study.csv", csv());
    write_durably(folder_ / "study.md", text + pictures() + notes());
  }

 private:
  [[nodiscard]] Seeds seeds_of(std::size_t index, const std::string& label, std::optional<double> snr_db = {}) const {
    Seeds seeds;
    for (const Scored& each : all_) {
      if (each.run.case_index == index && each.run.change_snr_db == snr_db && each.run.label() == label) {
        seeds[each.run.imaging.seed] = &each;
      }
    }
    return seeds;
  }

  /// `paper`, and then its ablations.
  [[nodiscard]] std::vector<std::string> ablations() const {
    std::vector<std::string> labels{"paper"};
    for (const Scored& each : all_) {
      const std::string& name = each.run.ablation;
      if (!name.empty() && !std::ranges::contains(labels, name)) labels.push_back(name);
    }
    return labels;
  }

  [[nodiscard]] std::string conditions() const {
    std::string text = std::format(
        "{} of {} runs. Each score is the mean over the seeds, with the standard deviation. A seed draws both the "
        "noise "
        "and the starting weights. A lower RIE is better, and so is a higher value of any other score.\n",
        all_.size(), planned_);
    for (const std::string& method : study_.methods) {
      if (!fits_from_scratch(method)) continue;
      const std::optional<int> iterations = method == "paper" ? study_.paper_iterations : study_.deep_eit_iterations;
      text += std::format("`{}` has a width of {}{}, and {} iterations.\n", method, study_.width,
                          study_.width == NetworkOptions{}.width ? "" : ", which is not its own",
                          iterations ? std::to_string(*iterations) : "the published number of");
    }
    if (study_.paper_rate) text += std::format("`paper` learns at a rate of {}.\n", *study_.paper_rate);
    return text;
  }

  [[nodiscard]] std::string comparison(const std::vector<std::string>& labels) const {
    std::vector<std::string> cells{"Case", "Method"};
    for (const ScoreKind& kind : kScoreKinds) cells.emplace_back(kind.name);
    cells.insert(cells.end(), {"Seeds", "Seeds with a lower RIE than `paper`"});
    std::string text = header(cells);
    for (std::size_t index = 0; index < study_.cases.size(); ++index) {
      const Seeds paper = seeds_of(index, "paper");
      for (const std::string& label : labels) {
        const Seeds seeds = seeds_of(index, label);
        int pairs = 0, wins = 0;
        for (const auto& [seed, each] : seeds) {
          if (label == "paper" || !paper.contains(seed)) continue;
          ++pairs;
          wins += each->scores.rie < paper.at(seed)->scores.rie ? 1 : 0;
        }
        cells = {study_.cases[index].name, label};
        for (const ScoreKind& kind : kScoreKinds) cells.push_back(cell(seeds, kind));
        cells.insert(cells.end(), {std::to_string(seeds.size()) + blanks(seeds),
                                   pairs > 0 ? std::format("{} of {}", wins, pairs) : ""});
        text += row(cells);
      }
    }
    return text;
  }

  /// A table and a plot for each score.
  [[nodiscard]] std::string sweep() const {
    std::set<double> levels;
    std::vector<std::string> methods;
    for (const Scored& each : all_) {
      if (!each.run.change_snr_db) continue;
      levels.insert(*each.run.change_snr_db);
      if (!std::ranges::contains(methods, each.run.label())) methods.push_back(each.run.label());
    }
    const std::string& name = study_.cases.front().name;
    std::string text = std::format(
        "\n## Noise\n\nOn {}. The SNR is that of the relative voltage changes; the instrument's is {:.1f} dB higher.\n",
        name, loss_db_);
    for (const ScoreKind& kind : kScoreKinds) {
      LinePlot plot{.title = std::format("{} against noise: {}", kind.name, name),
                    .x_label = "SNR of the voltage changes, dB",
                    .y_label = std::format("{}, mean over the seeds", kind.name),
                    .dots = true};
      std::vector<std::string> cells{std::format("{} at", kind.name)};
      for (const std::string& method : methods) {
        plot.series.push_back({.name = method, .x = {levels.begin(), levels.end()}});
        cells.push_back(method);
      }
      text += header(cells);
      for (const double db : levels) {
        cells = {std::format("{} dB", db)};
        for (LinePlot::Series& series : plot.series) {
          const Seeds seeds = seeds_of(0, series.name, db);
          series.y.push_back(spread_of(seeds, kind).mean);
          cells.push_back(cell(seeds, kind) + blanks(seeds));
        }
        text += row(cells);
      }
      const std::string file = std::format("{}/noise-{}.svg", kFigures, kind.key);
      write_durably(folder_ / file, to_svg(plot));
      text += std::format("\n![{}]({})\n", plot.title, file);
    }
    return text;
  }

  [[nodiscard]] std::string picture(const Case& subject, const std::string& label, std::vector<float> pixels) const {
    std::string file = std::format("{}/{}.{}.png", kFigures, subject.name, label);
    std::ranges::replace(file, ' ', '-');
    StagedFile staged(folder_ / file, {});
    write_png(staged, {.pixels = std::move(pixels)}, subject.imaged_hz(), Grid{subject.imaging.grid});
    staged.commit();
    return row({label, std::format("![{}]({})", label, file)});
  }

  [[nodiscard]] std::string pictures() const {
    std::string text = "\n## Images\n\nOf the first seed, each on a scale of its own.\n";
    for (std::size_t index = 0; index < study_.cases.size(); ++index) {
      const Case& subject = study_.cases[index];
      text += header({"", std::format("{0}, {1} × {1} pixels", subject.name, subject.imaging.grid)}) +
              picture(subject, "truth", truths_[index]);
      for (const auto& [run, result, scores] : all_) {
        if (run.case_index != index || run.change_snr_db || run.imaging.seed > 1) continue;
        text += picture(subject, run.label(), result.pixels);
      }
    }
    return text;
  }

  [[nodiscard]] std::string notes() const {
    std::string text;
    for (const auto& [run, result, scores] : all_) {
      if (!result.note.empty()) text += std::format("- {}: {}\n", caption(study_, run), result.note);
    }
    return text.empty() ? text : "\n## Notes\n\nA run with no image is scored as a blank one.\n\n" + text;
  }

  [[nodiscard]] std::string csv() const {
    std::string text = "case,method,ablation,change_snr_db,seed,device,seconds,imaged";
    for (const ScoreKind& kind : kScoreKinds) text += std::format(",{}", kind.key);
    for (const auto& [run, result, scores] : all_) {
      text += std::format("\n{},{},{},{},{},{},{:.2f},{:d}", study_.cases[run.case_index].name, run.imaging.method,
                          run.ablation, run.change_snr_db ? std::format("{}", *run.change_snr_db) : "",
                          run.imaging.seed, result.device, result.seconds, result.imaged());
      for (const ScoreKind& kind : kScoreKinds) {
        text += std::isnan(scores.*kind.value) ? "," : std::format(",{:.6f}", scores.*kind.value);
      }
    }
    return text + "\n";
  }

  const Study& study_;
  fs::path folder_;
  std::vector<std::vector<float>> truths_;  ///< By case.
  double loss_db_ = 0;                      ///< Of the first case.
  std::size_t planned_ = 0;
  std::vector<Scored> all_;
};

}  // namespace

void write_study_report(const Study& study, const Results& results, const fs::path& folder) {
  Report(study, results, folder).write();
}

}  // namespace eit
