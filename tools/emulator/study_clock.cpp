#include "tools/emulator/study_clock.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "tools/simulation/dose_study.h"

namespace eit::emulator {

std::optional<double> StudyClock::advance(double now_s) {
  if (!seeding_time_s_) seeding_time_s_ = now_s;
  const double seeding_time_s = *seeding_time_s_;
  if (now_s < seeding_time_s) return std::nullopt;
  const double hours = std::min((now_s - seeding_time_s) / duration_s_, 1.0) * DoseStudy::kEndHours;
  const double previous_hours = std::exchange(last_hours_, hours).value_or(-1);
  const auto has_passed = [&](double event_hours) { return previous_hours < event_hours && hours >= event_hours; };
  if (has_passed(0)) {
    spdlog::info("Seeded at {:.3f}. Dosing is at {:.3f}, and the end at {:.3f}, in Unix time.", seeding_time_s,
                 seeding_time_s + duration_s_ * DoseStudy::kDosingHours / DoseStudy::kEndHours,
                 seeding_time_s + duration_s_);
  }
  if (has_passed(DoseStudy::kDosingHours)) spdlog::info("Dosed at {} h.", DoseStudy::kDosingHours);
  if (has_passed(DoseStudy::kEndHours)) spdlog::info("The study has ended at {} h.", DoseStudy::kEndHours);
  return hours;
}

}  // namespace eit::emulator
