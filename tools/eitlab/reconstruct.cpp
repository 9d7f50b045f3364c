#include "tools/eitlab/reconstruct.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <future>
#include <iostream>
#include <utility>

#include "config/settings.h"
#include "drivers/files/own_sensitivity.h"
#include "drivers/files/reference_match.h"
#include "protocol/util/directory_cache.h"
#include "protocol/util/error.h"
#include "protocol/util/version.h"
#include "recon/pipeline.h"
#include "tools/eitlab/count_text.h"
#include "tools/eitlab/fit_summary.h"
#include "tools/eitlab/health_summary.h"
#include "tools/eitlab/image_file.h"
#include "tools/eitlab/picture.h"
#include "tools/eitlab/progress.h"
#include "tools/eitlab/relative_changes.h"
#include "tools/eitlab/staged_file.h"
#include "tools/eitlab/stored_baselines.h"
#include "tools/eitlab/well_selection.h"

namespace eit {
namespace {

constexpr std::size_t kBatchFrameCount = 16;

void warn_of_another_sensor(const Input& input, Sensor sensor) {
  sensor.sensitivity_file = sensor.pixels_file = "";
  sensor.own_sensitivity.reset();
  if (!input.sensor() || input.sensor() == sensor) return;
  std::cerr << "eitlab: the settings describe another sensor than the recording does. The settings are used.\n";
}

/// The reference is null if there is none.
InputPair open_inputs(const ReconstructOptions& options, const Settings& settings) {
  InputOptions table = options.table;
  table.electrodes = settings.sensor.electrodes;
  InputOptions reference_table = table;
  reference_table.variable = options.reference_variable;
  reference_table.variable_option = "--reference-variable";
  const bool is_reference_used = options.reference && settings.imaging.mode != Mode::kFrequencyDifference;
  InputPair inputs = is_reference_used ? open_input_pair(options.input, table, *options.reference, reference_table)
                                       : InputPair{open_input(options.input, table)};
  print_warnings(*inputs.frames);
  if (is_reference_used) {
    match_reference(inputs, options.input, *options.reference);
    print_warnings(*inputs.reference);
  } else if (options.reference) {
    std::cerr << "eitlab: --reference is not used: frequency difference compares each frame set with itself.\n";
  }
  return inputs;
}

/// Takes the mean of the reference, or of the input's first `wanted` usable frame sets. Returns which, in words.
std::string take_baseline(Pipeline& pipeline, const InputPair& inputs, const ReconstructOptions& options,
                          std::size_t wanted) {
  Input& source = inputs.reference ? *inputs.reference : *inputs.frames;
  std::size_t used = 0;
  std::size_t read = 0;
  std::string problem;
  while (read < source.size() && (inputs.reference || used < wanted)) {
    std::string damage;
    if (pipeline.add_to_baseline(source.read(read++, &damage))) {
      ++used;
    } else {
      problem = damage.empty() ? pipeline.problem() : damage;
    }
  }
  if (used == 0) throw InputError(std::format("no frame set can serve as the baseline. {}", problem));
  if (!inputs.reference && used == 1 && read == source.size()) {
    throw InputError(
        std::format("{} has one usable frame set, and its difference from itself is blank. Give a "
                    "recording of the empty sensor with --reference, or set imaging.mode to "
                    "\"frequency-difference\".{}",
                    options.input.string(), problem.empty() ? "" : " " + problem));
  }
  pipeline.take_baseline();
  if (const std::string bad = list_faults(pipeline.health().faults); !bad.empty()) {
    std::println(std::cerr, "eitlab: bad throughout the baseline, and so left out of every image: {}.", bad);
  }
  const std::string frames =
      format_count(used, "frame set") + (read > used ? std::format(" ({} unusable)", read - used) : "");
  if (inputs.reference) return std::format("the mean of {} of {}", frames, options.reference->string());
  if (read == source.size()) {
    std::cerr << "eitlab: the baseline is the mean of the whole input, so whatever stays in place does not show. Give "
                 "--reference, or lower imaging.baseline_frames.\n";
  }
  return "the mean of the first " + frames;
}

/// What a run came to.
struct Tally {
  std::size_t unusable = 0;
  std::size_t restarts = 0;
  std::optional<ImageSet> picture;
  std::size_t picture_frame = 0;  ///< From 1.
  HealthSummary health;
  FitSummary fits;
};

/// Where the frame sets of a run and their baseline come from.
struct Feed {
  Input& input;
  FrameRange part;
  std::size_t lead_in = 0;
  std::optional<RelativeChanges> relative;
  std::optional<StoredBaselines> stored;
};

/// One frame set, from the input to the output.
struct Item {
  std::size_t number;  ///< From 1.
  FrameSet frame;
  std::string problem;
  std::optional<Moment> moment;
  std::optional<ImageSet> images;
  Faults faults;
};

/// Up to `count` frame sets from `begin` on.
std::vector<Item> read_items(Feed& feed, std::size_t begin, std::size_t count) {
  std::vector<Item> items;
  for (std::size_t index = begin; index < std::min(begin + count, feed.part.end); ++index) {
    Item& item = items.emplace_back(index + 1);
    item.frame = feed.input.read(index, &item.problem);
    item.moment = feed.input.moment(index);
  }
  return items;
}

Tally image_all(Pipeline& pipeline, Feed& feed, ImageWriter& writer, const ReconstructOptions& options) {
  Tally tally;
  float strongest = -1;
  const std::size_t start = feed.part.begin - feed.lead_in;
  Progress progress(feed.part.end - start);
  const auto image_item = [&](Item& item) {
    const std::size_t number = item.number;
    if (feed.relative) feed.relative->to_volts(item.frame);
    if (feed.stored) feed.stored->apply(pipeline, item.moment.value().frame);
    const std::optional<ImageSet>& images = item.images = pipeline.image(item.frame);
    item.faults = pipeline.health().faults;
    progress.show(number - start);
    if (number <= feed.part.begin) return;
    tally.health.add(pipeline.health(), pipeline.get_exclusions());
    if (!images) {
      const std::string& problem = item.problem.empty() ? pipeline.problem() : item.problem;
      if (++tally.unusable == feed.part.size()) throw InputError("no frame set can be imaged. " + problem);
      if (number == options.png_frame) throw InputError(std::format("--png-frame {} is unusable. {}", number, problem));
      return progress.note(std::format("frame {} is skipped. {}", number, problem));
    }
    tally.fits.add(number, *images, [&] { return pipeline.diagnose_unreliable(); });
    if (images->restarted) {
      ++tally.restarts;
      progress.note(std::format("the warm state had diverged, and restarted at frame {}.", number));
    }
    if (options.png && (options.png_frame ? number == options.png_frame : peak(images->pixels) > strongest)) {
      strongest = peak(images->pixels);
      tally.picture = images;
      tally.picture_frame = number;
    }
  };
  // While another thread images one batch, this one writes the previous batch and reads the next.
  const std::size_t batch_size = pipeline.is_slow() ? 1 : kBatchFrameCount;
  std::vector<Item> imaged, current = read_items(feed, start, batch_size);
  for (std::size_t end = start + batch_size; !imaged.empty() || !current.empty(); end += batch_size) {
    auto imaging = std::async(std::launch::async, [&] { std::ranges::for_each(current, image_item); });
    for (const Item& item : imaged) {
      if (item.number > feed.part.begin) writer.append(item.images, item.faults, item.moment);
    }
    std::vector<Item> next = read_items(feed, end, batch_size);
    imaging.get();
    imaged = std::exchange(current, std::move(next));
  }
  return tally;
}

}  // namespace

Settings read_settings(const ReconstructOptions& options) {
  Settings settings = load_well_settings(options);
  load_own_sensitivity(settings.sensor);
  Imaging& imaging = settings.imaging;
  imaging.method = options.method.value_or(imaging.method);
  imaging.device = options.device.value_or(imaging.device);
  imaging.seed = options.seed.value_or(imaging.seed);
  return settings;
}

void build_model_with_progress(Pipeline& pipeline) {
  constexpr double kStepCount = 100;
  std::optional<Progress> progress;
  pipeline.build_model([&](double fraction) {
    if (!progress) {
      std::cerr << "eitlab: building the model of this well, which takes up to 20 s unless it is cached.\n";
      progress.emplace(kStepCount);
    }
    progress->show(static_cast<std::size_t>(kStepCount * std::clamp(fraction, 0.0, 1.0)));
  });
}

void print_warnings(const Input& input) {
  for (const std::string& warning : input.get_warnings()) std::println(std::cerr, "eitlab: {}", warning);
}

std::string take_mean_baseline(Pipeline& pipeline, const ReconstructOptions& options, const Settings& settings) {
  return take_baseline(pipeline, open_inputs(options, settings), options, settings.imaging.baseline_frames);
}

void reconstruct(const ReconstructOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Settings settings = read_settings(options);
  Imaging& imaging = settings.imaging;

  const std::vector<std::filesystem::path> kept{options.input, options.config, options.reference.value_or(""),
                                                settings.sensor.sensitivity_file, settings.sensor.pixels_file};
  StagedFile output(options.output, kept);
  std::optional<StagedFile> png;
  if (options.png) png.emplace(*options.png, kept);
  if (png && png->target() == output.target()) throw InputError("--png and --output name one file. Give each its own.");

  const InputPair inputs = open_inputs(options, settings);
  Input& input = *inputs.frames;
  Feed feed{input, options.frames.within(input.size())};
  const FrameRange& part = feed.part;
  if (options.png_frame && (options.png_frame <= part.begin || options.png_frame > part.end)) {
    throw InputError(
        std::format("--png-frame is {}, but must be from {} to {}.", *options.png_frame, part.begin + 1, part.end));
  }
  warn_of_another_sensor(input, settings.sensor);

  // Relative changes are differences already, whether in time or in frequency.
  if (input.relative()) imaging.mode = Mode::kTimeDifference;
  Pipeline pipeline(settings.sensor, input.layout(), imaging, open_user_cache());
  if (input.allows_missing() || (inputs.reference && inputs.reference->allows_missing()))
    pipeline.allow_missing_values();
  feed.lead_in = std::min(part.begin, options.lead_in.value_or(pipeline.get_lead_in_count()));
  ImageWriter writer(output, part.size(), pipeline.frequencies_hz(), imaging, settings.sensor);
  writer.start_at(part.begin);
  if (pipeline.measures_spheroids()) writer.enable_spheroids();
  build_model_with_progress(pipeline);

  // A part has the whole input's baseline.
  std::string baseline;
  if (input.relative()) {
    feed.relative.emplace(settings.sensor, input.layout(), Grid{imaging.grid});
    pipeline.add_to_baseline(feed.relative->baseline());
    pipeline.take_baseline();
  } else if (pipeline.needs_baseline()) {
    if (auto stored = inputs.reference ? std::vector<StoredBaseline>() : input.baselines(); !stored.empty()) {
      feed.stored.emplace(std::move(stored));
    } else {
      baseline = take_baseline(pipeline, inputs, options, imaging.baseline_frames);
    }
  }

  const Tally tally = image_all(pipeline, feed, writer, options);
  if (feed.stored) baseline = feed.stored->text();
  const Provenance provenance{std::string(describe_software()), imaging.method, describe_sensor(settings.sensor),
                              baseline.empty() ? "none" : baseline};
  writer.set_provenance(provenance);
  writer.close(tally.health.untrusted_hz());
  if (png) write_png(*png, *tally.picture, pipeline.frequencies_hz(), Grid{imaging.grid}, provenance);
  output.commit();
  if (png) png->commit();

  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::println(std::cout, "Read {}: {}.", options.input.string(), input.format());
  if (part.size() < input.size()) {
    std::println(std::cout, "This is the part {}:{} of {}, after a lead-in of {}.", part.begin, part.end,
                 format_count(input.size(), "frame set"), feed.lead_in);
  }
  if (!baseline.empty()) std::println(std::cout, "The baseline is {}.", baseline);
  std::println(std::cout, "Wrote {}: {} of {}, by {} on {}, in {:.2f} s.", options.output.string(),
               format_count(part.size(), "image set"), format_count(pipeline.frequencies_hz().size(), "image"),
               imaging.method, pipeline.device(), elapsed.count());
  if (tally.unusable > 0)
    std::println(std::cout, "Skipped {}, left as NaN.", format_count(tally.unusable, "unusable frame set"));
  std::cout << tally.health.text();
  if (tally.restarts > 0) std::println(std::cout, "The warm state restarted {}.", format_count(tally.restarts, "time"));
  std::cout << tally.fits.format_text();
  if (png) std::println(std::cout, "Wrote {}: frame {}.", options.png->string(), tally.picture_frame);
}

}  // namespace eit
