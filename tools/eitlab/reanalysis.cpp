#include "tools/eitlab/reanalysis.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <iostream>
#include <limits>

#include "config/settings.h"
#include "protocol/recording/batch_results.h"
#include "protocol/recording/missing_files.h"
#include "protocol/recording/reader.h"
#include "protocol/util/directory_cache.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"
#include "protocol/util/version.h"
#include "recon/analysis/tracker.h"
#include "recon/pipeline.h"
#include "tools/eitlab/count_text.h"
#include "tools/eitlab/provenance.h"
#include "tools/eitlab/reanalysis_directory.h"
#include "tools/eitlab/stored_baselines.h"

namespace eit {
namespace {

/// A batch is written when it has this many frame sets, or is this old; a kill loses at most that.
constexpr std::size_t kMaxBatchFrameCount = 256;
constexpr std::chrono::seconds kMaxBatchAge{5};

/// Events that describe the original's images, not the experiment.
constexpr std::array<std::string_view, 4> kImagingEventKinds{"reliable", "unreliable", "gain-step", "restart"};

/// The change that applies at `elapsed_s`; the first also applies before its time.
std::vector<StoredRegions>::const_iterator find_regions(const std::vector<StoredRegions>& changes, double elapsed_s) {
  return std::ranges::upper_bound(changes.begin() + 1, changes.end(), elapsed_s, {}, &StoredRegions::elapsed_s) - 1;
}

/// Turns frame sets into what the daemon records of them.
class FrameAnalyzer {
 public:
  FrameAnalyzer(Pipeline& pipeline, const Settings& settings, std::vector<StoredBaseline> baselines,
                std::vector<StoredRegions> regions)
      : pipeline_(pipeline), settings_(settings), regions_(std::move(regions)) {
    if (!baselines.empty()) baselines_.emplace(std::move(baselines));
    header_ = wire::make_image_header(pipeline.frequencies_hz(), settings.imaging, settings.sensor.diameter_mm);
  }

  /// `moment` is that of the last frame set before the checkpoint.
  void resume(Checkpoint checkpoint, const Moment& moment) {
    select_context(moment, std::move(checkpoint.tracked_objects));
    pipeline_.resume(std::move(checkpoint.warm_state));
  }

  Checkpoint make_checkpoint(std::size_t frame_count) {
    return {frame_count, pipeline_.warm_state(), tracker_ ? tracker_->objects() : std::vector<Region>()};
  }

  /// False if the frame set is unusable.
  bool analyze(const FrameSet& frame, const Moment& moment, Batch& batch) {
    select_context(moment);
    std::optional<ImageSet> images = pipeline_.image(frame);
    if (!images) return false;
    const auto spheroids = images->spheroids ? *images->spheroids : std::span<const Spheroid>();
    add_results(batch, header_, moment, *images, tracker_->measure(images->pixels, spheroids));
    if (settings_.recording.images && moment.elapsed_s >= next_image_s_) {
      next_image_s_ = moment.elapsed_s + settings_.recording.image_interval_s.value_or(0);
      batch.images.emplace_back(header_, std::move(images->pixels));
    }
    return true;
  }

 private:
  /// Applies the baseline and the regions of that moment.
  void select_context(const Moment& moment, std::vector<Region> tracked_objects = {}) {
    const std::string baseline = baselines_ ? baselines_->apply(pipeline_, moment.frame).id : "";
    const std::vector<Region>& regions = find_regions(regions_, moment.elapsed_s)->regions;
    if (tracker_ && baseline == header_.baseline && regions == current_regions_) return;
    header_.baseline = baseline;
    current_regions_ = regions;
    tracker_.emplace(header_.diameter_mm, Grid{settings_.imaging.grid}, regions, std::move(tracked_objects));
  }

  Pipeline& pipeline_;
  const Settings& settings_;
  std::optional<StoredBaselines> baselines_;
  std::vector<StoredRegions> regions_;  ///< At least one.
  std::vector<Region> current_regions_;
  std::optional<TrendTracker> tracker_;
  wire::Image header_;
  double next_image_s_ = std::numeric_limits<double>::lowest();
};

class Reanalysis {
 public:
  Reanalysis(const ReconstructOptions& options, ReanalysisContext& context)
      : options_(options),
        context_(context),
        settings_(read_settings(options)),
        original_(options.input, RecordingReader::Access::kReadOnly),
        input_(open_input(options.input, options.table)),
        pipeline_(std::make_shared<Pipeline>(settings_.sensor, input_->layout(), settings_.imaging, open_user_cache())),
        events_(original_.events()),
        regions_(original_.regions()) {
    if (!settings_.regions.empty() || regions_.empty()) regions_ = {{0, settings_.regions}};
    std::erase_if(events_, [](const auto& event) { return std::ranges::contains(kImagingEventKinds, event.kind); });
    events_.append_range(find_missing_files(options.input, original_));
    if (!settings_.recording.image_interval_s) {
      // As many images as the original has: all of them in time-lapse.
      const bool has_all_images = original_.image_count() >= original_.trend_count();
      settings_.recording.image_interval_s = has_all_images ? 0 : 2;
    }
  }

  std::string run(const std::filesystem::path& target) {
    context_.provide_model(pipeline_);
    choose_baselines();
    const Provenance provenance{std::string(describe_software()), settings_.imaging.method,
                                describe_sensor(settings_.sensor), baseline_text_};
    const wire::Experiment& experiment = original_.description().experiment;
    ReanalysisDirectory output(target,
                               std::format("Re-analysis of \"{}\", started at {} ns.\n{}\n{}\n", experiment.name,
                                           experiment.started_ns, provenance.format_text(), settings_.json));
    const Moment last = original_.frame_moment(original_.frame_count() - 1);
    events_.emplace_back("reanalyzed", "Re-analysed. " + provenance.format_text(), last.time_ns, last.elapsed_s);

    FrameAnalyzer analyzer(*pipeline_, settings_, baselines_, regions_);
    Checkpoint checkpoint = output.read_checkpoint();
    const std::size_t resumed_count = checkpoint.frame_count;
    if (resumed_count > original_.frame_count()) {
      throw InputError(std::format("{} has fewer frame sets than its interrupted re-analysis. Give another --output.",
                                   options_.input.string()));
    }
    if (resumed_count > 0) {
      print_note(
          std::format("resuming after {} of {}.", resumed_count, format_count(original_.frame_count(), "frame set")));
      analyzer.resume(std::move(checkpoint), original_.frame_moment(resumed_count - 1));
    }
    context_.add_progress(resumed_count);
    std::size_t part_end = 0;
    for (std::size_t part_index = 0; part_index < original_.parts().size(); ++part_index) {
      const std::size_t begin = std::max(part_end, resumed_count);
      part_end += original_.parts()[part_index].frames;
      if (begin < part_end) write_part(part_index, begin, part_end, analyzer, output);
    }
    if (!output.has_results()) {
      output.discard();
      throw UnusableWell("no frame set can be imaged. " + pipeline_->problem());
    }
    output.commit();
    const std::string copied =
        std::format("\nCopied {} without results.", format_count(unusable_count_, "unusable frame set"));
    return std::format("{}. {}{}", format_count(original_.frame_count(), "frame set"), provenance.format_text(),
                       unusable_count_ > 0 ? copied : "");
  }

 private:
  void print_note(const std::string& text) {
    context_.print_note(options_.well.empty() ? text : std::format("well {}: {}", options_.well, text));
  }

  void choose_baselines() {
    if (!pipeline_->needs_baseline()) {
      if (options_.reference) throw InputError("--reference has no use in frequency difference. Leave it out.");
      print_warnings(*input_);
      baseline_text_ = "none";
      return;
    }
    if (!options_.reference) baselines_ = input_->baselines();
    if (!baselines_.empty()) {
      print_warnings(*input_);
      baseline_text_ = comma_list(baselines_, &StoredBaseline::id);
      return;
    }
    try {
      baseline_text_ = take_mean_baseline(*pipeline_, options_, settings_);
    } catch (const InputError& error) {
      throw UnusableWell(error.what());
    }
    const std::string id =
        options_.reference ? "reference " + resolve_path(*options_.reference).filename().string() : "first frame sets";
    baselines_.emplace_back(id, 0, pipeline_->baseline());
    std::erase_if(events_, [](const wire::Event& event) { return event.kind.starts_with("baseline"); });
  }

  /// The frame sets from `begin` to before `end`, which are those of one file of the original, or its remainder.
  void write_part(std::size_t part_index, std::size_t begin, std::size_t end, FrameAnalyzer& analyzer,
                  ReanalysisDirectory& output) {
    BurstsByFrame bursts = original_.read_bursts(part_index);
    Description description = original_.parts()[part_index].description;
    description.sensor = settings_.sensor;
    description.settings = settings_.json;
    output.start_file(description);
    const bool has_common_layout = description.layout == input_->layout();
    Batch batch{.regions = {find_regions(regions_, original_.frame_moment(begin).elapsed_s), regions_.cend()}};
    if (end < original_.frame_count()) {
      const double end_s = original_.frame_moment(end).elapsed_s;
      while (batch.regions.size() > 1 && batch.regions.back().elapsed_s > end_s) batch.regions.pop_back();
    }
    if (has_common_layout) batch.baselines = baselines_;
    // The input scales all to one current, and a file's values are for its own.
    const auto current_ratio = static_cast<float>(
        description.current_a > 0 ? description.current_a / input_->current_a().value_or(description.current_a) : 1);
    for (StoredBaseline& stored : batch.baselines) {
      for (std::complex<float>& value : stored.baseline.mean.volts) value *= current_ratio;
    }
    auto batch_start = std::chrono::steady_clock::now();
    for (std::size_t index = begin; index < end; ++index) {
      std::string problem;
      const FrameSet frame = input_->read(index, &problem);
      const Moment moment = original_.frame_moment(index);
      batch.frames.emplace_back(moment, original_.volts(index), std::move(bursts[moment.frame]));
      if (!has_common_layout || !analyzer.analyze(frame, moment, batch)) {
        ++unusable_count_;
        print_note(std::format("frame {} is skipped. {}", index + 1, problem.empty() ? pipeline_->problem() : problem));
      }
      context_.add_progress(1);
      if (index + 1 == original_.frame_count()) batch.events = events_;
      const auto now = std::chrono::steady_clock::now();
      if (index + 1 == end || batch.frames.size() == kMaxBatchFrameCount || now - batch_start > kMaxBatchAge) {
        output.write(std::exchange(batch, {}), analyzer.make_checkpoint(index + 1));
        batch_start = now;
      }
    }
  }

  const ReconstructOptions& options_;
  ReanalysisContext& context_;
  Settings settings_;
  RecordingReader original_;
  std::unique_ptr<Input> input_;
  std::shared_ptr<Pipeline> pipeline_;
  std::vector<wire::Event> events_;
  std::vector<StoredRegions> regions_;
  std::vector<StoredBaseline> baselines_;
  std::string baseline_text_;
  std::size_t unusable_count_ = 0;
};

}  // namespace

void ReanalysisContext::provide_model(const std::shared_ptr<Pipeline>& pipeline) {
  const std::scoped_lock lock(model_mutex_);
  if (std::ranges::any_of(model_owners_, [&](const auto& owner) { return pipeline->share_model(*owner); })) return;
  build_model_with_progress(*pipeline);
  // Bounds the memory where every well has a sensor of its own.
  constexpr std::size_t kMaxOwnerCount = 4;
  if (model_owners_.size() == kMaxOwnerCount) model_owners_.erase(model_owners_.begin());
  model_owners_.push_back(pipeline);
}

void ReanalysisContext::add_progress(std::size_t frame_count) {
  const std::scoped_lock lock(progress_mutex_);
  // A running experiment gains frame sets after they were counted.
  done_count_ = std::min(done_count_ + frame_count, frame_count_);
  get_progress().show(done_count_);
}

void ReanalysisContext::print_note(const std::string& text) {
  const std::scoped_lock lock(progress_mutex_);
  get_progress().note(text);
}

Progress& ReanalysisContext::get_progress() {
  // Not before the first model is built, which has a bar of its own.
  return progress_ ? *progress_ : progress_.emplace(frame_count_);
}

std::string reanalyze_well(const ReconstructOptions& options, const std::filesystem::path& target,
                           ReanalysisContext& context) {
  return Reanalysis(options, context).run(target);
}

std::filesystem::path resolve_path(const std::filesystem::path& path) {
  const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

}  // namespace eit
