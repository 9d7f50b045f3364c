#include "drivers/files/array_axes.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "drivers/files/electrode_table.h"
#include "drivers/files/frequency_selection.h"
#include "drivers/files/vector_pattern.h"
#include "protocol/util/error.h"
#include "protocol/util/text.h"

namespace eit {
namespace {

/// One interpretation of an array's axes.
struct AxisRoles {
  std::vector<std::size_t> order;   ///< The array's axes as frame, [frequency], [drive], measurement.
  std::size_t frequency_count = 0;  ///< 0 without a frequency axis.
  std::size_t vector_length = 0;
  bool is_reversed = false;
  bool is_standard = true;  ///< The frequency axis, if any, is next to the frame axis, on the measurements' side.
};

std::set<std::size_t> list_vector_lengths(const InputOptions& options) {
  if (!options.pattern_file.empty()) return {read_pattern_file(options.pattern_file, options).entries.size()};
  return {std::from_range, std::views::transform(possible_patterns(options), &VectorPattern::size)};
}

/// `frequency_position` counts along the axes in the direction of `is_reversed`, and is their count for none.
std::optional<AxisRoles> assign_roles(const std::vector<std::size_t>& shape, bool is_reversed,
                                      std::size_t frequency_position, const InputOptions& options) {
  AxisRoles roles{.order = {std::from_range, std::views::iota(0UZ, shape.size())}, .is_reversed = is_reversed};
  std::vector<std::size_t>& order = roles.order;
  if (is_reversed) std::ranges::reverse(order);
  if (frequency_position < shape.size()) {
    const std::size_t axis = order[frequency_position];
    std::erase(order, axis);
    order.insert(order.begin() + 1, axis);
    roles.frequency_count = shape[axis];
    roles.is_standard = frequency_position == 1;
    const std::size_t stated_count = options.frequencies_hz.size();
    if (stated_count > 0 ? stated_count != roles.frequency_count : !roles.is_standard) return std::nullopt;
  }
  const std::span vector_axes = std::span(order).subspan(roles.frequency_count > 0 ? 2 : 1);
  if (vector_axes.size() > 2) return std::nullopt;
  if (vector_axes.size() == 2 && options.pattern_file.empty()) {
    const auto is_drive_axis = [&](std::size_t axis) {
      return std::cmp_equal(shape[axis], options.electrodes.value_or(16));
    };
    if (!is_drive_axis(vector_axes[0])) std::swap(vector_axes[0], vector_axes[1]);
    if (!is_drive_axis(vector_axes[0])) return std::nullopt;
  }
  roles.vector_length = shape[vector_axes[0]] * (vector_axes.size() == 2 ? shape[vector_axes[1]] : 1);
  return roles;
}

AxisRoles choose_roles(const std::vector<std::size_t>& shape, const std::string& name, const InputOptions& options) {
  const std::set<std::size_t> lengths = list_vector_lengths(options);
  std::vector<AxisRoles> candidates;
  for (const bool is_reversed : {false, true}) {
    if (options.frames_in && is_reversed != (options.frames_in == InputOptions::Axis::kColumns)) continue;
    for (std::size_t position = 0; position <= shape.size(); ++position) {
      const std::optional<AxisRoles> roles = assign_roles(shape, is_reversed, position, options);
      if (!roles || !lengths.contains(roles->vector_length)) continue;
      if (!std::ranges::contains(candidates, roles->order, &AxisRoles::order)) candidates.push_back(*roles);
    }
  }
  if (std::ranges::any_of(candidates, &AxisRoles::is_standard))
    std::erase_if(candidates, std::not_fn(&AxisRoles::is_standard));
  if (candidates.empty()) {
    throw InputError(std::format(
        "{} has the shape [{}]. Expected [frame, frequency, measurement] or [frame, frequency, drive, measurement], or "
        "the reverse, with a frame's length for the sensor or --pattern. If the frequency axis is elsewhere, list "
        "its values with --frequencies.",
        name, comma_list(shape)));
  }
  if (candidates.front().is_reversed != candidates.back().is_reversed) {
    throw InputError(
        std::format("{} has the shape [{}]. Give --frames-in rows if the frame axis comes before the measurement axis, "
                    "or else --frames-in columns.",
                    name, comma_list(shape)));
  }
  return candidates.front();
}

/// Row-major values, with axis `order[k]` as the new axis k.
std::vector<float> permute_axes(std::vector<float> values, const std::vector<std::size_t>& shape,
                                const std::vector<std::size_t>& order) {
  if (values.empty() || std::ranges::is_sorted(order)) return values;
  std::vector<std::size_t> strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), 1UZ, std::multiplies{});
  std::vector<float> permuted;
  permuted.reserve(values.size());
  const auto copy_axis = [&](this const auto& self, std::size_t depth, std::size_t offset) -> void {
    if (depth == order.size()) return permuted.push_back(values[offset]);
    for (std::size_t index = 0; index < shape[order[depth]]; ++index)
      self(depth + 1, offset + index * strides[order[depth]]);
  };
  copy_axis(0, 0);
  return permuted;
}

std::string describe_roles(const AxisRoles& roles) {
  std::vector<std::string_view> names(roles.order.size(), "drive");
  names[roles.order.front()] = "frame";
  names[roles.order.back()] = "measurement";
  if (roles.frequency_count > 0) names[roles.order[1]] = "frequency";
  return std::format("the axes [{}]", comma_list(names));
}

}  // namespace

std::string flatten_array_axes(Matrix& array, const std::string& name, InputOptions& options) {
  if (array.shape.empty()) return "";
  const std::vector<std::size_t> shape = std::exchange(array.shape, {});
  const AxisRoles roles = choose_roles(shape, name, options);
  if (options.frequencies_hz.empty()) {
    if (std::cmp_greater(roles.frequency_count,
                         options.frequency_selection.empty() ? kMaxFrequencies : kMaxFileFrequencies)) {
      throw InputError(std::format(
          "{} has the shape [{}]. If it has {} frequencies, choose at most {} with --select-frequencies. If that axis "
          "is the frames, list the frequencies with --frequencies.",
          name, comma_list(shape), roles.frequency_count, kMaxFrequencies));
    }
    options.frequencies_hz.resize(roles.frequency_count);
    std::ranges::iota(options.frequencies_hz, 1);
  }
  array.rows = array.real.size() / roles.vector_length;
  array.columns = roles.vector_length;
  array.real = permute_axes(std::move(array.real), shape, roles.order);
  array.imaginary = permute_axes(std::move(array.imaginary), shape, roles.order);
  if (options.frames_in == InputOptions::Axis::kColumns) array = transpose(array);
  return describe_roles(roles);
}

}  // namespace eit
