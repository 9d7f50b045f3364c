#include "drivers/files/plate_map.h"

#include <algorithm>
#include <format>
#include <set>
#include <string>

#include "protocol/util/error.h"
#include "protocol/util/text_file.h"

namespace eit {
namespace {

constexpr std::size_t kMaxPlateMapBytes = 16 << 20;

std::vector<WellTreatment> parse_plate_map(const std::filesystem::path& origin, std::string text) {
  NamedTable table(origin, std::move(text), {"well", "treatment", "dose"});
  TreatmentColumns columns(table);
  std::vector<WellTreatment> wells;
  std::set<std::string> names;
  while (table.read_row()) {
    const std::optional<WellTreatment> well = columns.read_treatment();
    if (!well) table.fail("the dose is empty. Give a control the dose 0.");
    if (well->well.empty()) table.fail("the well has no name.");
    if (!names.insert(lower_case(well->well)).second) table.fail(std::format("well {} is listed twice.", well->well));
    if (names.size() > kMaxPlateWellCount) table.fail(std::format("a plate has at most {} wells.", kMaxPlateWellCount));
    wells.push_back(*well);
  }
  if (wells.empty()) table.fail("the plate map lists no well.");
  return wells;
}

}  // namespace

TreatmentColumns::TreatmentColumns(NamedTable& table)
    : table_(table),
      well_(table.find_column("well")),
      treatment_(table.find_column("treatment")),
      dose_(table.find_column("dose")),
      dose_unit_(table.find_column("dose_unit") ? table.find_column("dose_unit") : table.find_column("unit")),
      exclude_reason_(table.find_column("exclude_reason")) {}

std::optional<WellTreatment> TreatmentColumns::read_treatment() {
  const std::string cell = table_.get_text(dose_);
  if (cell.empty()) return std::nullopt;
  const std::size_t number_length = std::min(cell.find_first_not_of("0123456789.,eE+-"), cell.size());
  const std::optional<double> dose = table_.convert_number(cell.substr(0, number_length), *dose_);
  std::string unit(trim(std::string_view(cell).substr(number_length)));
  if (!dose || *dose < 0 || unit.find_first_of("0123456789") != std::string::npos) {
    table_.fail(std::format("the dose {} is not a number of 0 or more. Give a control the dose 0.", excerpt(cell)));
  }
  if (unit.empty()) unit = table_.get_text(dose_unit_);
  if (unit.empty()) unit = table_.get_heading_unit(*dose_);
  return WellTreatment{table_.get_text(well_), table_.get_text(treatment_), *dose, normalize_dose_unit(unit),
                       table_.get_text(exclude_reason_)};
}

std::vector<WellTreatment> read_plate_map(const std::filesystem::path& file) {
  return parse_plate_map(file, read_text(file, kMaxPlateMapBytes));
}

void apply_plate_map(const std::filesystem::path& file, std::vector<WellTreatment>& wells) {
  apply_plate_map(file, read_text(file, kMaxPlateMapBytes), wells);
}

void apply_plate_map(const std::filesystem::path& origin, std::string text, std::vector<WellTreatment>& wells) {
  for (WellTreatment& listed : parse_plate_map(origin, std::move(text))) {
    const auto well =
        std::ranges::find(wells, lower_case(listed.well), [](auto& each) { return lower_case(each.well); });
    if (well == wells.end()) {
      throw InputError(std::format("{} lists the well {}, but the settings have only {}. Correct or remove its row.",
                                   origin.string(), excerpt(listed.well), comma_list(wells, &WellTreatment::well)));
    }
    listed.well = well->well;
    if (listed.exclude_reason.empty()) listed.exclude_reason = well->exclude_reason;
    *well = std::move(listed);
  }
}

}  // namespace eit
