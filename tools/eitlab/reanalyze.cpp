#include "tools/eitlab/reanalyze.h"

#include <algorithm>
#include <atomic>
#include <format>
#include <iostream>

#include "config/settings.h"
#include "drivers/files/plate_wells.h"
#include "protocol/recording/reader.h"
#include "protocol/util/text.h"
#include "protocol/util/version.h"
#include "tools/eitlab/count_text.h"
#include "tools/eitlab/reanalysis.h"
#include "tools/eitlab/reanalysis_plate_directory.h"
#include "tools/eitlab/well_selection.h"

namespace eit {
namespace {

void require_outside(const std::filesystem::path& output, const std::filesystem::path& input) {
  const std::filesystem::path resolved = resolve_path(input);
  if (std::ranges::mismatch(resolved, output).in1 != resolved.end()) return;
  throw InputError(
      std::format("--output is in {}, which is never changed. Give a directory outside it.", input.string()));
}

std::size_t count_frames(const std::filesystem::path& experiment) {
  return RecordingReader(experiment, RecordingReader::Access::kReadOnly).frame_count();
}

/// The same for all the jobs of one re-analysis, wherever each has mounted the plate.
std::string make_plate_run_key(const ReconstructOptions& files, const std::vector<WellInput>& wells) {
  const auto recorded =
      std::ranges::find_if(wells, [](const WellInput& well) { return looks_like_recording(well.path); });
  if (recorded == wells.end()) throw InputError(std::format("no well of {} has a recording.", files.input.string()));
  const RecordingReader reader(recorded->path, RecordingReader::Access::kReadOnly);
  const wire::Experiment& experiment = reader.description().experiment;
  return std::format("Re-analysis of the plate \"{}\", started at {} ns.\nSoftware: {}.\nReference: {}.\n{}\n",
                     experiment.name, experiment.started_ns, describe_software(),
                     files.reference ? resolve_path(*files.reference).filename().string() : "none",
                     load_settings(files.config).json);
}

/// Calls `task` for each index below `task_count`. After an exception no further one starts; the first is rethrown.
void run_tasks(std::size_t task_count, std::size_t thread_count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next_index = 0;
  std::vector<std::exception_ptr> failures(task_count);
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(thread_count, task_count)) {
    threads.emplace_back([&] {
      for (std::size_t index = next_index++; index < task_count; index = next_index++) {
        try {
          task(index);
        } catch (...) {
          failures[index] = std::current_exception();
          next_index = task_count;
        }
      }
    });
  }
  threads.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void reanalyze_plate(const ReanalyzeOptions& options, const std::filesystem::path& target) {
  const ReconstructOptions& files = options.files;
  if (files.reference && !is_plate_directory(*files.reference)) {
    throw InputError("--reference must be a plate's directory too, since each well needs its own baseline.");
  }
  const std::vector<WellInput> wells = list_wells(files.input);
  if (options.job_index >= wells.size()) {
    std::println(std::cout, "Job {} has no well: the plate has {}.", options.job_index, wells.size());
    return;
  }
  // Any error in the options is found here, before a directory is created.
  std::vector<ReconstructOptions> tasks;
  for (std::size_t index = options.job_index; index < wells.size(); index += options.job_count) {
    ReconstructOptions task = files;
    task.well = wells[index].treatment->well;
    std::ignore = read_settings(tasks.emplace_back(select_input_well(std::move(task))));
  }
  ReanalysisPlateDirectory output(target, make_plate_run_key(files, wells));
  std::erase_if(tasks, [&](const ReconstructOptions& task) { return output.is_well_finished(task.well); });

  std::size_t frame_count = 0;
  std::erase_if(tasks, [&](const ReconstructOptions& task) {
    const std::size_t count = looks_like_recording(task.input) ? count_frames(task.input) : 0;
    if (count == 0) output.mark_well_unusable(task.well, "It has no frame sets.");
    frame_count += count;
    return count == 0;
  });
  std::vector<std::string> summaries(tasks.size());
  {
    ReanalysisContext context(frame_count);
    run_tasks(tasks.size(), options.thread_count, [&](std::size_t index) {
      const std::string& well = tasks[index].well;
      try {
        summaries[index] = reanalyze_well(tasks[index], output.get_well_path(well), context);
      } catch (const UnusableWell& error) {
        summaries[index] = std::format("excluded, since {}", error.what());
        output.mark_well_unusable(well, std::format("In the re-analysis, {}", error.what()));
      }
    });
  }
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    std::println(std::cout, "Well {}: {}", tasks[index].well, summaries[index]);
  }
  if (output.commit_if_complete(wells)) {
    std::println(std::cout, "Wrote {}: {}.", files.output.string(), format_count(wells.size(), "well"));
  } else {
    std::println(std::cout, "This job is done. The last to finish creates {}.", files.output.string());
  }
}

}  // namespace

void reanalyze(ReanalyzeOptions options) {
  ReconstructOptions& files = options.files;
  files.table.repairs_recordings = false;
  const std::filesystem::path target = resolve_path(files.output);
  require_outside(target, files.input);
  if (files.reference) require_outside(target, *files.reference);
  if (options.job_index >= options.job_count) {
    throw InputError(
        std::format("--job-index is {}, but must be from 0 to {}.", options.job_index, options.job_count - 1));
  }
  if (is_plate_directory(files.input) && files.well.empty()) return reanalyze_plate(options, target);
  if (options.job_count > 1) throw InputError("--job-count shares out the wells of a plate, but this is one well.");

  files = select_input_well(std::move(files));
  std::string summary;
  {
    ReanalysisContext context(count_frames(files.input));
    summary = reanalyze_well(files, target, context);
  }
  std::println(std::cout, "Wrote {}: {}", files.output.string(), summary);
}

}  // namespace eit
