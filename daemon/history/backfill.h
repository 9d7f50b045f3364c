#pragma once

// Adds earlier points to a history that is in use. The store is locked only for a block of points at a time.

#include <filesystem>
#include <functional>
#include <stop_token>
#include <vector>

#include "daemon/history/store.h"

namespace eit::history {

/// Runs an action on the locked store, and then writes it. False, and no call, once another experiment is open.
using AccessStore = std::function<bool(const std::function<void(Store&)>&)>;

/// Measures each region on the stored images before its `since_s`, going on from the points that it has.
void backfill_regions(const std::filesystem::path& experiment_directory, const std::vector<DrawnRegion>& regions,
                      const AccessStore& access_store, const std::stop_token& stop);

/// Replaces the span's points. If that is interrupted, a later call begins again.
void apply_reimaged_span(const ReimagedSpan& span, const AccessStore& access_store, const std::stop_token& stop);

}  // namespace eit::history
