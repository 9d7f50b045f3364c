#pragma once

// Options that several commands have.

#include <CLI/CLI.hpp>
#include <map>
#include <optional>
#include <string>

#include "drivers/files/input.h"
#include "tools/number_range.h"

namespace eit {

template <typename T>
CLI::Option* add_choice(CLI::App& app, const std::string& name, std::optional<T>& value,
                        const std::map<std::string, T>& choices, const std::string& help) {
  const auto set = [&value, choices](const std::string& word) { value = choices.at(word); };
  return app.add_option_function<std::string>(name, set, help)->transform(CLI::IsMember(choices, CLI::ignore_case));
}

inline void add_table_options(CLI::App& command, InputOptions& table) {
  using enum InputOptions::Kind;
  using enum InputOptions::Order;
  using enum InputOptions::Axis;
  command
      .add_option("--select-frequencies", table.frequency_selection,
                  "Only these frequencies: positions as in a Python slice, or a list in Hz")
      ->type_name("A:B|HZ,HZ,...");
  for (CLI::Option* option : {
           command.add_option("--pattern", table.pattern_file, "A table of each measurement's electrodes: a, b, m, n")
               ->type_name("FILE"),
           command.add_option("--pattern-variable", table.pattern_variable, "Its array in a MATLAB or .npz file")
               ->needs("--pattern"),
           add_choice(command, "--kind", table.kind,
                      {{"voltages", kVoltages}, {"potentials", kPotentials}, {"relative", kRelative}},
                      "Voltages, single-ended potentials, or relative changes (V - Vref) / Vref"),
           add_choice(command, "--order", table.order, {{"fixed", kFixed}, {"rotated", kRotated}},
                      "Each drive's measurements start at electrode 1 (the default of EIDORS and pyEIT), or at the "
                      "drive (their rotate_meas and fmmu)"),
           add_choice(command, "--frames-in", table.frames_in, {{"rows", kRows}, {"columns", kColumns}},
                      "Whether a frame is a row or a column"),
           command.add_option("--drive-skip", table.drive_skip, "Electrodes between the two of a drive pair")
               ->check(CLI::Range(0, 62)),
           command.add_option("--measure-skip", table.measure_skip, "Electrodes between the two of a measurement")
               ->check(CLI::Range(0, 62)),
           command.add_option("--frequencies", table.frequencies_hz, "HZ,HZ,...: consecutive vectors are at these")
               ->delimiter(',')
               ->allow_extra_args(false)
               ->check(between(1.0, 1e9)),
           command.add_option("--variable", table.variable, "The array to read from a MATLAB or .npz file"),
           command.add_option("--spectra-firmware", table.spectra_firmware,
                              "The firmware's version, such as 2.16.0, for a Spectra log that states none"),
       }) {
    option->group("Table options");
  }
}

}  // namespace eit
