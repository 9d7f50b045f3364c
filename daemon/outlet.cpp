#include "daemon/outlet.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>

#include "daemon/systemd.h"
#include "protocol/util/text.h"

namespace eit {

std::string prefix_with_wells(const std::vector<std::string>& names, const std::string& text) {
  if (names.front().empty()) return text;
  return std::format("Well{} {}: {}", names.size() > 1 ? "s" : "", comma_list(names), text);
}

void Outlet::add(const wire::Raw& header, std::span<const std::complex<float>> volts) {
  recorder_.add(header, volts);
  publisher_.publish(header, std::as_bytes(volts));
}

void Outlet::add(Result result) {
  const auto kept = std::make_shared<const Result>(std::move(result));
  {
    const std::scoped_lock lock(mutex_);
    latest_ = kept;
  }
  recorder_.add(kept->header, kept->pixels);
  recorder_.add(kept->trend);
  if (kept->spheroids) recorder_.add(*kept->spheroids);
  publisher_.publish(kept->header, std::as_bytes(std::span(kept->pixels)));
  publisher_.publish(kept->trend);
  if (kept->spheroids) publisher_.publish(*kept->spheroids);
  history_.add(kept->trend);
  if (kept->spheroids) history_.add(*kept->spheroids);
}

void Outlet::announce(const std::string& kind, const std::string& text, double ago_s) {
  OutletGroup{{this}}.announce(kind, text, ago_s);
}

void Outlet::warn(const std::string& kind, const std::string& text, double ago_s) {
  OutletGroup{{this}}.warn(kind, text, ago_s);
}

std::shared_ptr<const Result> Outlet::get_latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

void Outlet::forget_latest() {
  const std::scoped_lock lock(mutex_);
  latest_.reset();
}

std::string OutletGroup::add_well_names(const std::string& text) const {
  if (is_whole_plate) return text;
  std::vector<std::string> names(outlets.size());
  std::ranges::transform(outlets, names.begin(), &Outlet::well_);
  return prefix_with_wells(names, text);
}

void OutletGroup::announce(const std::string& kind, const std::string& text, double ago_s) const {
  spdlog::info(add_well_names(one_line(text)));
  record(kind, text, ago_s);
}

void OutletGroup::warn(const std::string& kind, const std::string& text, double ago_s) const {
  spdlog::warn(add_well_names(one_line(text)));
  record(kind, text, ago_s);
}

void OutletGroup::record(const std::string& kind, const std::string& text, double ago_s) const {
  add({kind, text, wire::unix_ns() - static_cast<std::int64_t>(1e9 * ago_s), outlets.front()->clock_.now_s() - ago_s});
}

void OutletGroup::add(wire::Event event) const {
  for (Outlet* outlet : outlets) {
    event.well = outlet->well_;
    outlet->recorder_.add(event);
    outlet->history_.add(event);
    outlet->publisher_.publish_on_well_topic(event);
    if (!is_whole_plate) outlet->publisher_.publish_on_common_topic(event);
  }
  event.well.clear();
  if (is_whole_plate) outlets.front()->publisher_.publish_on_common_topic(event);
}

}  // namespace eit
