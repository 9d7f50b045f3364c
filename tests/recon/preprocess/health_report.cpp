// Prints how healthy recordings look to the inspector, and how long it takes.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <format>
#include <iostream>

#include "recon/preprocess/health/baseline.h"
#include "recon/preprocess/health/faults.h"
#include "tests/recon/preprocess/recordings.h"

using namespace eit;

int main() try {
  const char* data = std::getenv("EIT_DATA");
  if (data == nullptr) {
    std::cerr << "Set EIT_DATA to the folder of recordings.\n";
    return 2;
  }
  for (const test::Recording& recording : test::healthy_recordings(data)) {
    const Inspector inspector(recording.sensor, recording.layout);
    BaselineGatherer gatherer(inspector);
    for (std::size_t index = 0; index < recording.empty; ++index) gatherer.add(recording.frames[index]);
    const Baseline baseline = gatherer.take().value();
    int alarms = 0;
    double reciprocity = 0;
    double misfit = 0;
    std::vector<double> times_ms;
    for (const FrameSet& frame : recording.frames) {
      const Findings alone = inspector.inspect(frame);
      const auto start = std::chrono::steady_clock::now();
      const Findings compared = inspector.inspect(frame, {.earlier = &baseline.mean});
      times_ms.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
      alarms += count_bad(alone.faults) + count_bad(compared.faults);
      reciprocity = std::max(reciprocity, std::ranges::max(alone.reciprocity));
      misfit = std::max(misfit, std::ranges::min(alone.misfit));
    }
    std::ranges::sort(times_ms);
    std::cout << std::format(
        "{}: {} frame sets, {} alarms, worst reciprocity {:.1f}%, median {:.3f} ms\n  misfit of the best frequency at "
        "most {:.2f}; of the baseline:",
        recording.name, times_ms.size(), alarms, 100 * reciprocity, times_ms[times_ms.size() / 2], misfit);
    for (const double value : inspector.inspect(baseline.mean).misfit) std::cout << std::format(" {:.2f}", value);
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
