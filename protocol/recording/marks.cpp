#include "protocol/recording/marks.h"

#include <format>
#include <map>

#include "protocol/util/checksum.h"

namespace eit {

std::string make_mark_id(const wire::Event& mark) { return std::format("{}-{:x}", mark.time_ns, checksum(mark.text)); }

void remove_withdrawn_marks(std::vector<wire::Event>& events) {
  std::map<std::string, int> withdrawal_counts;
  for (const wire::Event& event : events) {
    if (event.kind == kMarkWithdrawnKind) ++withdrawal_counts[make_mark_id(event)];
  }
  std::erase_if(events, [&](const wire::Event& event) {
    return event.kind == kMarkWithdrawnKind ||
           (event.kind == kMarkKind && withdrawal_counts[make_mark_id(event)]-- > 0);
  });
}

}  // namespace eit
