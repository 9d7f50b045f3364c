#include "drivers/files/frequency_selection.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "drivers/files/text.h"
#include "protocol/util/error.h"

namespace eit {

/// A friend of Input, so that a damaged value at a frequency that is not selected does not spoil its frame set.
class FrequencySubsetInput final : public Input {
 public:
  FrequencySubsetInput(std::unique_ptr<Input> source, std::set<std::size_t> indices)
      : Input(select_info(source->info_, indices)), source_(std::move(source)), indices_(std::move(indices)) {}

  std::optional<Moment> moment(std::size_t index) override { return source_->moment(index); }

  std::vector<StoredBaseline> baselines() override {
    std::vector<StoredBaseline> baselines = source_->baselines();
    for (StoredBaseline& stored : baselines) stored.baseline.mean.volts = select_values(stored.baseline.mean.volts);
    return baselines;
  }

 private:
  static InputInfo select_info(InputInfo info, const std::set<std::size_t>& indices) {
    const std::vector<double> all_hz = std::exchange(info.layout.frequencies_hz, {});
    for (const std::size_t index : indices) info.layout.frequencies_hz.push_back(all_hz[index]);
    info.format += std::format(", at {} of its {} frequencies", indices.size(), all_hz.size());
    return info;
  }

  [[nodiscard]] std::vector<std::complex<float>> select_values(std::span<const std::complex<float>> values) const {
    const std::size_t row_count = source_->layout().table.size();
    std::vector<std::complex<float>> selected;
    for (const std::size_t index : indices_) selected.append_range(values.subspan(index * row_count, row_count));
    normalize_current(selected, source_->current_a().value_or(0));
    return selected;
  }

  std::vector<std::complex<float>> load(std::size_t index) override { return select_values(source_->load(index)); }

  [[nodiscard]] std::string name(std::size_t index) const override { return source_->name(index); }

  std::unique_ptr<Input> source_;
  std::set<std::size_t> indices_;
};

namespace {

[[noreturn]] void fail_selection_syntax(std::string_view selection) {
  throw InputError(
      std::format("--select-frequencies is {}, but must be positions A:B or A:B:STEP as in a Python slice, such as "
                  "0:16, or a list in Hz, such as 1000,5000.",
                  excerpt(selection)));
}

std::set<std::size_t> parse_slice(std::string_view selection, std::ptrdiff_t count) {
  std::vector<std::ptrdiff_t> fields{0, count, 1};
  std::size_t field_index = 0;
  for (const auto field : std::views::split(selection, ':')) {
    const std::string_view text = trim(std::string_view(field));
    if (field_index == fields.size() || (!text.empty() && !parse_number(text, fields[field_index]))) {
      fail_selection_syntax(selection);
    }
    ++field_index;
  }
  if (fields[2] < 1) fail_selection_syntax(selection);
  const auto resolve = [&](std::ptrdiff_t index) { return std::clamp(index < 0 ? index + count : index, 0Z, count); };
  std::set<std::size_t> indices;
  for (auto index = resolve(fields[0]); index < resolve(fields[1]); index += std::min(fields[2], count)) {
    indices.insert(index);
  }
  return indices;
}

std::string describe_frequencies(std::span<const double> frequencies_hz) {
  constexpr std::size_t kMaxListedCount = 32;
  if (frequencies_hz.size() > kMaxListedCount) {
    return std::format("{} frequencies, from {:.7g} to {:.7g} Hz", frequencies_hz.size(), frequencies_hz.front(),
                       frequencies_hz.back());
  }
  return std::format("{} {}: {} Hz", frequencies_hz.size(), frequencies_hz.size() == 1 ? "frequency" : "frequencies",
                     comma_list(frequencies_hz, [](double hz) { return std::format("{:.7g}", hz); }));
}

std::set<std::size_t> parse_frequency_list(std::string_view selection, std::span<const double> frequencies_hz,
                                           const std::string& name) {
  std::set<std::size_t> indices;
  for (const auto field : std::views::split(selection, ',')) {
    double frequency_hz = 0;
    if (!parse_number(trim(std::string_view(field)), frequency_hz) || !std::isfinite(frequency_hz)) {
      fail_selection_syntax(selection);
    }
    const auto index = find_frequency(frequencies_hz, frequency_hz);
    if (!index) {
      throw InputError(std::format("--select-frequencies lists {:.7g} Hz, but {} has {}.", frequency_hz, name,
                                   describe_frequencies(frequencies_hz)));
    }
    indices.insert(*index);
  }
  return indices;
}

}  // namespace

std::optional<std::size_t> find_frequency(std::span<const double> frequencies_hz, double frequency_hz) {
  const auto distance = [&](double hz) { return std::abs(hz - frequency_hz); };
  const auto nearest = std::ranges::min_element(frequencies_hz, {}, distance);
  if (nearest == frequencies_hz.end() || !(distance(*nearest) <= 0.01 * frequency_hz)) return std::nullopt;
  return nearest - frequencies_hz.begin();
}

std::unique_ptr<Input> select_frequencies(std::unique_ptr<Input> input, const std::string& name,
                                          const std::string& selection) {
  const std::vector<double>& frequencies_hz = input->layout().frequencies_hz;
  const std::ptrdiff_t count = std::ssize(frequencies_hz);
  if (selection.empty() && count <= kMaxFrequencies) return input;
  if (selection.empty()) {
    throw InputError(
        std::format("{} has {}. At most {} can be imaged at once. Choose them with --select-frequencies: by position, "
                    "such as 0:{} or ::{}, or in Hz.",
                    name, describe_frequencies(frequencies_hz), kMaxFrequencies, kMaxFrequencies,
                    (count + kMaxFrequencies - 1) / kMaxFrequencies));
  }
  std::set<std::size_t> indices =
      selection.contains(':') ? parse_slice(selection, count) : parse_frequency_list(selection, frequencies_hz, name);
  if (indices.empty() || indices.size() > kMaxFrequencies) {
    throw InputError(std::format("--select-frequencies {} selects {}, but must select 1 to {}. {} has {}.",
                                 excerpt(selection), indices.size(), kMaxFrequencies, name,
                                 describe_frequencies(frequencies_hz)));
  }
  return std::make_unique<FrequencySubsetInput>(std::move(input), std::move(indices));
}

}  // namespace eit
