#pragma once

// The commands that are requests. Each prints the daemon's answer, and throws InputError if it is a refusal.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "tools/eitctl/wells.h"

namespace eit {

/// One that has no arguments: `finish`, `pause` or `resume`.
void plain_command(const Settings& settings, const std::string& name);

// These two then wait up to `wait_s` for the baseline, and print its warnings.
void start_experiment(const Settings& settings, const std::string& name, const std::string& notes, bool keep_baseline,
                      bool force, double wait_s);
void take_baseline(const Settings& settings, const WellNames& wells, bool force, bool restore, double wait_s);

/// `recording` is a path on the daemon's machine.
void load_baseline(const Settings& settings, const WellNames& wells, const std::filesystem::path& recording,
                   bool force);

/// With neither `ago_s` nor `time_ns`, it marks the present.
void add_mark(const Settings& settings, const WellNames& wells, const std::string& text, std::optional<double> ago_s,
              std::optional<std::int64_t> time_ns);

void list_regions(const Settings& settings, const WellNames& wells);

/// With none, the daemon follows the objects that it finds.
void set_regions(const Settings& settings, const WellNames& wells, const std::vector<Region>& regions);

/// Excludes the wells from the analysis, or without `reason` includes them again.
void set_exclusion(const Settings& settings, const WellNames& wells, const std::optional<std::string>& reason);

void print_plate_map(const Settings& settings);

/// Replaces the entries that the CSV file lists, but lifts no exclusion.
void set_plate_map(const Settings& settings, const std::filesystem::path& file);

}  // namespace eit
