#pragma once

// The messages of the stream, as docs/stream.md describes them. No sockets.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/types/frame_set.h"
#include "protocol/types/health.h"
#include "protocol/types/spheroid.h"
#include "protocol/types/trend.h"
#include "protocol/wire/daemon_state.h"

namespace eit::wire {

inline constexpr int kVersion = 1;

inline std::int64_t unix_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// The topic on which one well's messages of `topic` are published again. No such topic is a prefix of another well's.
inline std::string make_well_topic(const std::string& well, std::string_view topic) {
  return "well/" + well + "/" + std::string(topic);
}

/// What every header carries, besides the version.
struct Stamp {
  std::string run;        ///< Differs at each start of the daemon.
  std::uint64_t seq = 0;  ///< Counts the messages of one topic, from 0.
  std::int64_t published_ns = 0;
};

/// Followed by float32 [frequency, row, column].
struct Image {
  static constexpr std::string_view kTopic = "image";

  std::uint64_t frame = 0;
  std::int64_t acquired_ns = 0;
  double elapsed_s = 0;  ///< Since the experiment began, on a clock that cannot step.
  std::vector<std::size_t> shape;
  std::string dtype = "float32";
  std::vector<double> frequencies_hz;
  std::string method;
  int iterations = 0;
  double residual = 0;
  double misfit = 0;
  bool reliable = true;
  std::string baseline;  ///< Empty in frequency difference.
  double medium = 1;
  double diameter_mm = 0;
  std::vector<int> bad_electrodes;  ///< These three: see set_health.
  std::vector<std::string> electrode_faults;
  std::vector<double> untrusted_frequencies_hz;
  std::string well;  ///< Here and below: empty for an unnamed well, and for the whole plate.
};

/// How a frame set was averaged from a burst. All zero and empty if it was not.
struct BurstStatistics {
  int frame_count = 0;        ///< Received, whole or not.
  int sound_frame_count = 0;  ///< In the mean. With 0, none passed inspection and the mean is of all whole frames.
  /// By frequency: the sample variance of one sound frame, averaged over the measurements. NaN with fewer than two.
  std::vector<double> variance;
};

/// Followed by complex64 values, as layout_of says.
struct Raw {
  static constexpr std::string_view kTopic = "raw";

  std::uint64_t frame = 0;
  std::int64_t acquired_ns = 0;
  double elapsed_s = 0;  ///< Since the experiment began, on a clock that cannot step.
  std::vector<std::size_t> shape;
  std::string dtype = "complex64";
  std::vector<double> frequencies_hz;
  std::string table = "single-ended";
  int electrodes = 0;
  int drive_skip = 0;
  double current_a = 0;
  BurstStatistics burst;
  std::string well;
};

struct Event {
  static constexpr std::string_view kTopic = "event";

  std::string kind;
  std::string text;
  std::int64_t time_ns = 0;  ///< When it happened: for a backdated mark, before it was published.
  double elapsed_s = 0;
  std::string well;
};

struct Trend {
  static constexpr std::string_view kTopic = "trend";

  std::uint64_t frame = 0;
  std::int64_t acquired_ns = 0;
  double elapsed_s = 0;
  std::vector<double> frequencies_hz;
  std::string baseline;
  double medium = 1;
  std::vector<RegionTrend> regions;
  std::vector<double> uniform_level;  ///< By frequency.
  double misfit = 0;
  bool reliable = true;
  std::string well;
};

struct Spheroids {
  static constexpr std::string_view kTopic = "spheroids";

  std::uint64_t frame = 0;
  std::int64_t acquired_ns = 0;
  double elapsed_s = 0;
  std::string well;
  std::vector<double> frequencies_hz;
  std::string baseline;
  double misfit = 0;
  bool reliable = true;
  std::vector<Spheroid> spheroids;
};

struct Experiment {
  std::string name;  ///< Empty if it is unnamed.
  std::string notes;
  std::string folder;  ///< Its full path.
  std::int64_t started_ns = 0;
};

/// How recording goes.
struct Disk {
  std::string problem;  ///< Why nothing is being recorded; empty if all is well.
  std::string file;     ///< The one being written.
  std::uint64_t free_bytes = 0;
  double lasts_s = -1;           ///< How long that will last at the present rate; -1 if nothing is being written.
  std::uint64_t recorded = 0;    ///< Frame sets that have reached the disk in this run.
  std::uint64_t unrecorded = 0;  ///< Those that were lost to a full, failing or slow disk.
  std::uint64_t queued = 0;
};

struct Alarm {
  std::string name;
  std::string text;
  std::string well;
};

/// `acquired` is the sum of the seven counters that follow it.
struct Counters {
  std::uint64_t acquired = 0;
  std::uint64_t damaged = 0;   ///< A hole or an absurd value.
  std::uint64_t dropped = 0;   ///< Pushed out of a full ring.
  std::uint64_t skipped = 0;   ///< Passed over for a newer one.
  std::uint64_t unusable = 0;  ///< Refused by the reconstruction.
  std::uint64_t baseline = 0;
  std::uint64_t imaged = 0;
  std::uint64_t pending = 0;  ///< In the ring, or being worked on.

  std::uint64_t connections = 0;
  std::uint64_t holdups = 0;
  std::uint64_t bad_bytes = 0;
  std::uint64_t restarts = 0;  ///< Of the warm state.
};

/// From a frame set's last byte to the publishing of its images.
struct Latency {
  double p50 = 0;
  double p99 = 0;
  double max = 0;
};

/// How a well's cells are doing. docs/web.md lists the kinds.
struct Verdict {
  std::string kind;  ///< Empty for a whole plate.
  std::string text;
  double elapsed_s = std::numeric_limits<double>::quiet_NaN();  ///< The time that it describes; NaN if there is none.
};

struct Status {
  static constexpr std::string_view kTopic = "status";

  DaemonState state = DaemonState::kStarting;
  std::string reason;               ///< Why no images come; empty while they do.
  std::vector<int> bad_electrodes;  ///< These three: see set_health.
  std::vector<std::string> electrode_faults;
  std::vector<double> untrusted_frequencies_hz;
  Counters counters;
  double frame_rate = 0;  ///< As measured.
  Latency latency_ms;
  std::string method;
  std::string device;
  std::string instrument;  ///< Its serial number.
  std::string baseline;
  double uptime_s = 0;
  Experiment experiment;
  double elapsed_s = 0;
  bool paused = false;
  Disk recording;
  std::vector<Alarm> alarms;                                 ///< Those now raised.
  double misfit = std::numeric_limits<double>::quiet_NaN();  ///< Of the latest image set; NaN if there is none.
  bool reliable = true;                                      ///< Debounced, unlike that of an Image.
  double model_progress = 1;  ///< From 0 to 1 while the sensor's model is being built; otherwise 1.
  std::string well;
  std::vector<Status> wells;  ///< In a plate's status: that of each well.
  Verdict verdict;
};

/// Lists in an Image or a Status the bad electrodes, numbered from 1, the fault of each, and the untrusted frequencies.
template <class Header>
void set_health(Header& header, const Health& health) {
  header.bad_electrodes.clear();
  header.electrode_faults.clear();
  for (int electrode = 0; electrode < std::ssize(health.faults); ++electrode) {
    if (health.faults[electrode] == Fault::kNone) continue;
    header.bad_electrodes.push_back(electrode + 1);
    header.electrode_faults.emplace_back(eit::name_of(health.faults[electrode]));
  }
  header.untrusted_frequencies_hz = health.untrusted_hz;
}

/// The JSON header of an Image, a Raw, a Trend, a Spheroids, an Event or a Status.
template <class Header>
std::string encode(const Header& header, const Stamp& stamp);

/// Throws InputError if the text is not such a header, in this version.
template <class Header>
Header decode(std::string_view text);

/// The array that follows an image header. Throws InputError if the two do not fit.
std::vector<float> decode_pixels(const Image& header, std::span<const std::byte> array);

/// What the values that follow a raw header are. Throws InputError if it names no known table.
Layout layout_of(const Raw& header);

/// As decode_pixels, for a raw header.
FrameSet decode_frame(const Raw& header, std::span<const std::byte> array);

}  // namespace eit::wire
