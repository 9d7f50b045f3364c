#include "tools/dose_response/plate_input.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "drivers/files/plate_map.h"
#include "protocol/recording/plate_directory.h"
#include "protocol/util/error.h"
#include "protocol/util/version.h"
#include "tools/export/marks.h"
#include "tools/export/provenance.h"

namespace eit {
namespace {

namespace fs = std::filesystem;

/// One frame set of one well.
struct FrameVolume {
  double volume_mm3 = 0;
  bool is_usable = true;
  std::string baseline;
};

struct WellData {
  std::vector<std::string> names;  ///< By which the plate map may list it, in order of preference.
  std::optional<WellTreatment> treatment;
  std::optional<double> dosed_at_s;
  std::string mark;
  std::vector<wire::Event> outages;
  std::map<double, FrameVolume> frames;  ///< By elapsed time.
  Provenance provenance;
  std::string problem;  ///< Why this well of a plate has no volumes, as a sentence.
};

/// Throws MissingResults.
void read_volumes(const WellInput& input, const Selection& selection, WellData& well) {
  Excerpt excerpt(input, selection);
  if (!excerpt.recording_has_spheroid_fits()) {
    throw MissingResults(
        std::format("{} holds no spheroid fits. They are made in a well, in time difference; `eitlab reanalyze` makes "
                    "them from the raw frame sets.",
                    input.path.string()));
  }
  if (!input.treatment) {
    const fs::path full_path = fs::canonical(input.path);
    well.names = {(fs::is_directory(full_path) ? full_path.filename() : full_path.stem()).string(),
                  excerpt.well().well.empty() ? excerpt.name() : excerpt.well().well};
  }
  well.provenance = read_provenance(excerpt);
  std::ranges::copy_if(excerpt.events(), std::back_inserter(well.outages),
                       [](const wire::Event& event) { return event.kind == "outage" || event.kind == "missing-file"; });
  excerpt.for_each_spheroid_fit([&](const wire::Spheroids& fit) {
    FrameVolume frame{.is_usable = fit.reliable, .baseline = fit.baseline};
    for (const Spheroid& object : fit.spheroids) {
      if (object.kind == ObjectKind::kSpheroid) frame.volume_mm3 += object.volume_mm3;
      if (object.kind == ObjectKind::kIrregular) frame.is_usable = false;
    }
    well.frames[fit.elapsed_s] = std::move(frame);
  });
}

/// The wells of one plate, or one experiment.
std::vector<WellData> read_experiment_wells(const std::vector<WellInput>& inputs, const PlateSources& sources) {
  const Selection selection{.to_s = sources.to_s};
  std::vector<WellData> wells;
  std::size_t missing_count = 0;
  for (const WellInput& input : inputs) {
    WellData& well = wells.emplace_back(WellData{.treatment = input.treatment});
    well.dosed_at_s = sources.dosed_at_s;
    if (input.treatment) well.names = {input.treatment->well};
    try {
      read_volumes(input, selection, well);
    } catch (const MissingResults&) {
      if (++missing_count == inputs.size()) throw;
      well.problem = "It has no spheroid fits.";
    }
  }
  if (!sources.mark) return wells;
  const auto marks = find_well_marks(inputs, selection, *sources.mark, "Give another --mark, or --dosed-at-s.");
  for (auto&& [well, mark] : std::views::zip(wells, marks)) {
    if (mark) {
      well.dosed_at_s = mark->elapsed_s;
      well.mark = mark->text;
    } else if (well.problem.empty()) {
      well.problem = "It has no mark of dosing.";
    }
  }
  return wells;
}

/// The inputs that are directories or recordings. The wells of one plate are one entry, however they were given.
std::vector<std::vector<WellInput>> group_by_plate(const std::vector<fs::path>& paths, const PlateSources& sources) {
  std::vector<std::vector<WellInput>> groups;
  for (const fs::path& path : paths) {
    for (WellInput& well : list_wells(path, sources.wells)) {
      const auto group = std::ranges::find_if(groups, [&](const std::vector<WellInput>& each) {
        return well.treatment && each.front().plate_directory == well.plate_directory;
      });
      (group == groups.end() ? groups.emplace_back() : *group).push_back(std::move(well));
    }
  }
  return groups;
}

/// Reads a CSV file with a row for each well, frame set and spheroid.
class VolumeTableReader {
 public:
  VolumeTableReader(const fs::path& file, const PlateSources& sources)
      : file_(file),
        sources_(sources),
        table_(file, sources.plate_map
                         ? std::vector<std::string_view>{"elapsed_s", "volume_mm3"}
                         : std::vector<std::string_view>{"well", "treatment", "dose", "elapsed_s", "volume_mm3"}) {}

  std::vector<WellData> read_wells() && {
    if (sources_.mark) {
      throw InputError(std::format("{} is a table, which has no marks. Give --dosed-at-s.", file_.string()));
    }
    while (table_.read_row()) add_volume(select_well());
    if (wells_.empty()) table_.fail("there is no row of volumes.");
    return std::move(wells_);
  }

 private:
  /// Returns the index of the current row's well.
  std::size_t select_well() {
    const std::string cell = table_.get_text(well_);
    const std::string name = cell.empty() ? file_.stem().string() : cell;
    const auto [entry, is_new] = well_indices_.try_emplace(lower_case(name), wells_.size());
    if (is_new) {
      if (wells_.size() == kMaxPlateWellCount) table_.fail(std::format("a plate has at most {} wells.", wells_.size()));
      WellData& well = wells_.emplace_back(WellData{.names = {name}, .dosed_at_s = sources_.dosed_at_s});
      well.provenance = {std::string(describe_software()), table_.get_text(table_.find_column("method")),
                         table_.get_text(table_.find_column("sensor"))};
      const std::string software = table_.get_text(table_.find_column("software"));
      if (!software.empty() && software != describe_software())
        well.provenance.software += " on results of " + software;
    }
    if (well_indices_.size() > 1 && (cell.empty() || has_unnamed_well_)) table_.fail("some rows have no well name.");
    has_unnamed_well_ = cell.empty();

    std::optional<WellTreatment>& known = wells_[entry->second].treatment;
    if (const std::optional<WellTreatment> stated = treatments_.read_treatment(); stated && !known) {
      known = stated;
      known->well = name;
    } else if (stated &&
               (stated->dose != known->dose || lower_case(stated->treatment) != lower_case(known->treatment))) {
      table_.fail(
          std::format("well {} has another treatment or dose than in an earlier row. Give each well one.", name));
    } else if (stated && known->exclude_reason.empty()) {
      known->exclude_reason = stated->exclude_reason;
    }
    return entry->second;
  }

  bool read_reliable() {
    const std::string text = lower_case(table_.get_text(reliable_));
    if (text == "0" || text == "false" || text == "no") return false;
    if (text.empty() || text == "1" || text == "true" || text == "yes") return true;
    table_.fail(std::format("{} in the column reliable is neither 1 nor 0.", excerpt(text)));
  }

  void add_volume(std::size_t well_index) {
    const std::optional<double> elapsed_s = table_.get_number(elapsed_);
    const std::optional<double> volume_mm3 = table_.get_number(volume_);
    if (!elapsed_s) table_.fail("elapsed_s is empty.");
    FrameVolume& frame = wells_[well_index].frames[*elapsed_s];
    frame.baseline = table_.get_text(baseline_);
    const bool is_bubble = lower_case(table_.get_text(kind_)) == name_of(ObjectKind::kBubble);
    if (!read_reliable() || (!volume_mm3 && !is_bubble)) frame.is_usable = false;
    if (!volume_mm3) return;

    // A repeated row counts once. Without ids, rows with different volumes are different spheroids.
    const std::string id = table_.get_text(id_);
    const auto [entry, is_new] =
        volumes_.try_emplace({well_index, *elapsed_s, id.empty() ? std::format("{}", *volume_mm3) : id}, *volume_mm3);
    if (is_new) frame.volume_mm3 += *volume_mm3;
    if (entry->second != *volume_mm3) {
      table_.fail(
          std::format("spheroid {} of this well has another volume at {} s in an earlier row.", id, *elapsed_s));
    }
  }

  const fs::path& file_;
  const PlateSources& sources_;
  NamedTable table_;
  TreatmentColumns treatments_{table_};
  NamedTable::Column well_ = table_.find_column("well");
  NamedTable::Column elapsed_ = table_.find_column("elapsed_s");
  NamedTable::Column volume_ = table_.find_column("volume_mm3");
  NamedTable::Column id_ = table_.find_column("id");
  NamedTable::Column kind_ = table_.find_column("kind");
  NamedTable::Column reliable_ = table_.find_column("reliable");
  NamedTable::Column baseline_ = table_.find_column("baseline");
  std::vector<WellData> wells_;
  std::map<std::string, std::size_t> well_indices_;
  std::map<std::tuple<std::size_t, double, std::string>, double> volumes_;  ///< By well, time and spheroid.
  bool has_unnamed_well_ = false;
};

WellTreatment find_treatment(const WellData& well, const std::vector<WellTreatment>& plate_map) {
  for (const std::string& name : well.names) {
    const auto entry =
        std::ranges::find(plate_map, lower_case(name), [](const auto& each) { return lower_case(each.well); });
    if (entry == plate_map.end()) continue;
    WellTreatment treatment = *entry;
    if (treatment.exclude_reason.empty() && well.treatment) treatment.exclude_reason = well.treatment->exclude_reason;
    return treatment;
  }
  if (well.treatment) return *well.treatment;
  throw InputError(
      std::format("the well \"{}\" has no dose. Give --plate-map, a CSV file with the columns well, "
                  "treatment and dose, and list it there.",
                  well.names.front()));
}

void add_well(PlateInput& plate, const WellData& well, WellTreatment treatment) {
  if (treatment.exclude_reason.empty()) treatment.exclude_reason = well.problem;
  WellSeries& series = plate.series.emplace_back(std::move(treatment));
  WellSource& source = plate.sources.emplace_back(WellSource{
      .provenance = well.provenance, .mark = well.mark, .dosed_at_s = well.dosed_at_s, .outages = well.outages});
  if (well.frames.empty()) return;
  const double dosed_at_s = well.dosed_at_s.value_or(0);
  // A later baseline contains the spheroid, which would then read as killed.
  auto at_dosing = well.frames.upper_bound(dosed_at_s);
  if (at_dosing != well.frames.begin()) --at_dosing;
  source.provenance.baseline = at_dosing->second.baseline;
  for (const auto& [elapsed_s, frame] : well.frames) {
    if (frame.baseline != source.provenance.baseline) {
      ++source.other_baseline_count;
    } else if (!frame.is_usable) {
      ++source.unreliable_count;
    } else {
      series.samples.emplace_back(elapsed_s - dosed_at_s, frame.volume_mm3);
    }
  }
  source.used_count = series.samples.size();
}

}  // namespace

PlateInput read_plate_input(const PlateSources& sources) {
  const std::vector<WellTreatment> plate_map =
      sources.plate_map ? read_plate_map(*sources.plate_map) : std::vector<WellTreatment>();
  PlateInput plate;
  std::set<std::string> names;
  std::set<std::string> listed_names;
  const auto add = [&](const WellData& well, const std::string& name_prefix) {
    WellTreatment treatment = find_treatment(well, plate_map);
    listed_names.insert(lower_case(treatment.well));
    treatment.well.insert(0, name_prefix);
    if (!names.insert(lower_case(treatment.well)).second) {
      throw InputError(
          std::format("two inputs are both the well \"{}\". Give each well once, under its own name.", treatment.well));
    }
    add_well(plate, well, std::move(treatment));
  };

  std::vector<fs::path> experiments;
  std::vector<fs::path> tables;
  for (const fs::path& input : sources.inputs) {
    if (input.filename() == kPlateFileName && sources.inputs.size() > 1) continue;  // From the glob PLATE/*.
    std::error_code ignored;
    (fs::is_directory(input, ignored) || looks_like_recording(input) ? experiments : tables).push_back(input);
  }
  const std::vector<std::vector<WellInput>> groups = group_by_plate(experiments, sources);
  const auto plate_count =
      std::ranges::count_if(groups, [](const auto& group) { return group[0].treatment.has_value(); });
  for (const std::vector<WellInput>& group : groups) {
    const bool needs_prefix = plate_count > 1 && group.front().treatment;
    const std::string name_prefix = needs_prefix ? group.front().plate_directory.filename().string() + '/' : "";
    for (const WellData& well : read_experiment_wells(group, sources)) add(well, name_prefix);
  }
  for (const fs::path& table : tables) {
    for (const WellData& well : VolumeTableReader(table, sources).read_wells()) add(well, "");
  }
  for (const WellTreatment& listed : plate_map) {
    if (listed_names.contains(lower_case(listed.well))) continue;
    WellTreatment& treatment = plate.series.emplace_back(listed).treatment;
    if (treatment.exclude_reason.empty()) treatment.exclude_reason = "No input has this well.";
    plate.sources.emplace_back();
  }
  return plate;
}

}  // namespace eit
