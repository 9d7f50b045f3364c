#pragma once

#include <filesystem>
#include <memory>

#include "drivers/files/input.h"

namespace eit::spectra {

/// Whether a file begins like text that was saved from a Spectra's port, or like the CSV of the maker's bench scripts.
bool is_log(const std::filesystem::path& file);

/// A frame set for each of its frame lines; other lines, and what precedes a frame on its line, are ignored. If it
/// holds frames of several modes, those for `options.electrodes`, or else the commonest, are whole. Throws InputError,
/// also if the firmware is older than kMinFirmware, or neither the file nor `options.spectra_firmware` states it.
std::unique_ptr<Input> open_log(const std::filesystem::path& file, const InputOptions& options = {});

}  // namespace eit::spectra
