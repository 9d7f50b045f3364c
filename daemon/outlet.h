#pragma once

#include <complex>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/experiment/clock.h"
#include "daemon/history/history.h"
#include "daemon/recorder/recorder.h"
#include "daemon/remote/publisher.h"

namespace eit {

struct Result {
  wire::Image header;
  std::vector<float> pixels;
  wire::Trend trend;
  std::optional<wire::Spheroids> spheroids;  ///< Present where spheroids are measured.
};

/// As "Wells A1, A2: TEXT". For an unnamed well, just the text.
std::string prefix_with_wells(const std::vector<std::string>& names, const std::string& text);

/// Hands each of a well's messages to all who take it: the recording first, then the stream, the history and the log.
/// Any thread may call, and no call waits.
class Outlet {
 public:
  Outlet(std::string well, Publisher& publisher, Recorder& recorder, History& history, const ElapsedClock& clock)
      : well_(std::move(well)), publisher_(publisher), recorder_(recorder), history_(history), clock_(clock) {}

  void add(const wire::Raw& header, std::span<const std::complex<float>> volts);
  void add(Result result);

  /// As those of an OutletGroup.
  void announce(const std::string& kind, const std::string& text, double ago_s = 0);
  void warn(const std::string& kind, const std::string& text, double ago_s = 0);

  /// Null before the first, and after `forget_latest`.
  [[nodiscard]] std::shared_ptr<const Result> get_latest() const;
  void forget_latest();

  /// Differs at each start of the daemon.
  [[nodiscard]] const std::string& get_run_id() const { return publisher_.run(); }

 private:
  friend struct OutletGroup;

  std::string well_;
  Publisher& publisher_;
  Recorder& recorder_;
  History& history_;
  const ElapsedClock& clock_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Result> latest_;
};

/// The wells that an event concerns. Each records it, with the same time, and it is logged once.
struct OutletGroup {
  std::vector<Outlet*> outlets;  ///< Not empty.
  bool is_whole_plate = false;   ///< The topic `event` then has it once, with no well's name.

  /// These differ in the log alone.
  void announce(const std::string& kind, const std::string& text, double ago_s = 0) const;
  void warn(const std::string& kind, const std::string& text, double ago_s = 0) const;
  void record(const std::string& kind, const std::string& text, double ago_s = 0) const;  ///< Not logged.

  /// An event that has its times already. Not logged.
  void add(wire::Event event) const;

  /// `text`, after the wells' names unless they are the whole plate.
  [[nodiscard]] std::string add_well_names(const std::string& text) const;
};

}  // namespace eit
