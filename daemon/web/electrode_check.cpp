#include "daemon/web/electrode_check.h"

#include <sys/mman.h>
#include <unistd.h>

#include <format>
#include <mutex>

#include "daemon/child.h"
#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"

namespace eit::web {

CheckReport run_electrode_check(const std::filesystem::path& settings_file, const std::string& well_name,
                                const std::function<bool()>& is_abandoned) try {
  constexpr std::size_t kMaxReportBytes = 1 << 20;
  constexpr int kNotReadyStatus = 1;
  static std::mutex running;
  const std::unique_lock lock(running, std::try_to_lock);
  if (!lock) throw InputError("Another electrode check is running. Try again when it has ended.");

  std::vector<std::string> arguments{std::filesystem::read_symlink("/proc/self/exe").replace_filename("eitctl"),
                                     "--config", settings_file, "check"};
  if (!well_name.empty()) arguments.push_back("--well=" + well_name);
  const Descriptor output(::memfd_create("electrode check", MFD_CLOEXEC));
  if (!output) throw std::system_error(errno, std::generic_category(), "memfd_create");
  Child child(arguments, {}, output.get(), output.get());
  std::optional<int> status;
  // eitctl has its own timeouts.
  while (!(status = child.wait(std::chrono::milliseconds(100), {}))) {
    if (is_abandoned()) throw InputError("The electrode check was abandoned.");
  }
  std::string text(kMaxReportBytes, '\0');
  text.resize(std::max<ssize_t>(::pread(output.get(), text.data(), text.size(), 0), 0));
  if (*status > kNotReadyStatus)
    throw InputError(text.starts_with("eitctl: ") ? text.substr(text.find(' ') + 1) : text);
  return {*status == 0, text};
} catch (const std::system_error& error) {
  throw InputError(std::format("The electrode check failed: {}.", error.what()));
}

}  // namespace eit::web
