#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace eit::web {

struct CheckReport {
  bool is_good = false;
  std::string text;
};

/// Runs `check` of the `eitctl` beside this program, for the well `well_name`, or for all if that is empty. Waits for
/// the result, unless `is_abandoned` says that nobody wants it. Throws InputError.
CheckReport run_electrode_check(const std::filesystem::path& settings_file, const std::string& well_name,
                                const std::function<bool()>& is_abandoned);

}  // namespace eit::web
