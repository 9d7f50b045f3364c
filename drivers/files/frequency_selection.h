#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "drivers/files/input.h"

namespace eit {

/// In a file. At most kMaxFrequencies of them can be selected.
inline constexpr int kMaxFileFrequencies = 1024;

/// The index of the nearest of `frequencies_hz`, if it is within 1% of `frequency_hz`.
std::optional<std::size_t> find_frequency(std::span<const double> frequencies_hz, double frequency_hz);

/// `input` with only the frequencies of `selection`, which is as InputOptions::frequency_selection, in the order of the
/// file. Throws InputError if the selection is malformed, or leaves none or more than kMaxFrequencies.
std::unique_ptr<Input> select_frequencies(std::unique_ptr<Input> input, const std::string& name,
                                          const std::string& selection);

}  // namespace eit
