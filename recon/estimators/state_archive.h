#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "protocol/util/checksum.h"

/// A warm state is a flat list of floats. A state struct lists its members once, in `serialize(self, archive)`, for
/// both archives. The checksum at its end keeps out one that is damaged or has another version or purpose.
namespace eit {

/// A double is stored as a sum, which is exact.
inline constexpr int kFloatsPerDouble = 3;

class StateWriter {
 public:
  void operator()(const auto&... values) { (write(values), ...); }

  /// Empty if a value is not finite.
  [[nodiscard]] std::vector<float> finish(std::string_view purpose) &&;

 private:
  template <typename Value>
  void write(const Value& value) {
    if constexpr (std::is_same_v<Value, double>) {
      double remainder = value;
      for (int part = 0; part < kFloatsPerDouble; ++part)
        remainder -= values_.emplace_back(static_cast<float>(remainder));
    } else if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value>) {
      values_.push_back(static_cast<float>(value));
    } else if constexpr (requires { value.rows(); }) {
      (*this)(value.rows(), value.cols());
      for (const auto element : value.reshaped()) write(element);
    } else if constexpr (requires { value.begin(); }) {
      write(value.size());
      for (const auto& element : value) write(element);
    } else {
      Value::serialize(value, *this);
    }
  }

  std::vector<float> values_;
};

class StateReader {
 public:
  /// `state` must outlive this.
  StateReader(std::span<const float> state, std::string_view purpose);

  /// True from the start if the checksum did not match. Nothing may be read then.
  [[nodiscard]] bool is_exhausted() const { return values_.empty(); }

  void operator()(auto&... values) { (read(values), ...); }

 private:
  float take() { return std::exchange(values_, values_.subspan(1)).front(); }

  template <typename Value>
  void read(Value& value) {
    if constexpr (std::is_same_v<Value, double>) {
      value = 0;
      for (int part = 0; part < kFloatsPerDouble; ++part) value += take();
    } else if constexpr (std::is_enum_v<Value>) {
      value = static_cast<Value>(static_cast<int>(take()));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      value = static_cast<Value>(take());
    } else if constexpr (requires { value.rows(); }) {
      const auto row_count = static_cast<Eigen::Index>(take());
      value.resize(row_count, static_cast<Eigen::Index>(take()));
      for (auto& element : value.reshaped()) read(element);
    } else if constexpr (requires { value.begin(); }) {
      value.resize(static_cast<std::size_t>(take()));
      for (auto& element : value) read(element);
    } else {
      Value::serialize(value, *this);
    }
  }

  std::span<const float> values_;
};

/// In two numbers that a float holds exactly.
inline std::array<float, 2> compute_state_checksum(std::span<const float> state, std::string_view purpose) {
  const std::uint64_t hash = checksum(purpose, checksum(bytes_of(state)));
  return {static_cast<float>(hash >> 40), static_cast<float>(hash & 0xffffff)};
}

inline std::vector<float> StateWriter::finish(std::string_view purpose) && {
  if (values_.empty() || !std::ranges::all_of(values_, [](float value) { return std::isfinite(value); })) return {};
  const std::array sum = compute_state_checksum(values_, purpose);
  values_.insert(values_.end(), sum.begin(), sum.end());
  return std::move(values_);
}

inline StateReader::StateReader(std::span<const float> state, std::string_view purpose) {
  if (state.size() < 2) return;
  const std::span values = state.first(state.size() - 2);
  if (std::ranges::equal(compute_state_checksum(values, purpose), state.last(2))) values_ = values;
}

}  // namespace eit
