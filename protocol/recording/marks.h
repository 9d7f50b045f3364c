#pragma once

// Events are never changed. A mark is withdrawn by a further event with its time and text, and is corrected by
// withdrawing it and adding another. An event of kind kMarkEditedKind, at the time of the edit, describes either.

#include <string>
#include <vector>

#include "protocol/wire/wire.h"

namespace eit {

inline constexpr const char* kMarkKind = "mark";
inline constexpr const char* kMarkWithdrawnKind = "mark-withdrawn";
inline constexpr const char* kMarkEditedKind = "mark-edited";

/// Derived from the time and the text, so a corrected mark has another id.
std::string make_mark_id(const wire::Event& mark);

/// Removes each withdrawal, and one mark for each. The order of `events` does not matter, and is kept.
void remove_withdrawn_marks(std::vector<wire::Event>& events);

}  // namespace eit
