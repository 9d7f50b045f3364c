#pragma once

// What the writer and the reader share: the part of a file in which it describes itself.

#include "protocol/recording/contents.h"
#include "protocol/recording/tables.h"
#include "protocol/types/quantity.h"

namespace eit {

inline std::string column_of(const Quantity& quantity) { return "trends/regions/" + std::string(quantity.name); }

inline std::string column_of(const SpheroidQuantity& quantity) { return "spheroids/" + std::string(quantity.name); }

void write_description(Tables& tables, const Description& description);

/// Leaves the experiment's folder empty.
Description read_description(Tables& tables);

/// Replaces any earlier state, and in continuous measuring the frame rate that the settings requested.
void write_instrument_state(Tables& tables, const InstrumentState& state);

}  // namespace eit
