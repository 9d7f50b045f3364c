#pragma once

// What a recording holds. docs/recordings.md gives its place in the file.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/types/baseline.h"
#include "protocol/types/instrument_state.h"
#include "protocol/types/sensor.h"
#include "protocol/wire/wire.h"

namespace eit {

inline constexpr std::string_view kRecordingFormat = "eitd recording";
inline constexpr int kRecordingVersion = 1;

/// What a file says about itself.
struct Description {
  wire::Experiment experiment;  ///< The folder is where the file is now.
  std::string instrument;       ///< Its serial number, if it has one.
  std::string settings;         ///< The daemon's settings file, as JSON.
  Sensor sensor;                ///< Without any sensitivity matrix of the user's.
  Layout layout;
  double current_a = 0;
  double frame_rate = 0;  ///< Frame sets per second; 0 if that is not known.
  InstrumentState instrument_state;
  std::string well;  ///< Empty for an unnamed well.
};

/// When a frame set was measured.
struct Moment {
  std::uint64_t frame = 0;
  std::int64_t time_ns = 0;  ///< Unix time.
  double elapsed_s = 0;
};

struct StoredFrame {
  Moment moment;
  std::vector<std::complex<float>> volts;
  wire::BurstStatistics burst;
};

using BurstsByFrame = std::map<std::uint64_t, wire::BurstStatistics>;

struct StoredImage {
  wire::Image header;
  std::vector<float> pixels;
};

struct StoredBaseline {
  std::string id;
  std::uint64_t first_frame = 0;  ///< It applies from here on. The earliest one applies before that too.
  Baseline baseline;
  double current_a = 0;  ///< Set by RecordingReader: that of the first file that holds the baseline.
};

/// The regions that the user had set, from some time on. With none, the daemon follows objects.
struct StoredRegions {
  double elapsed_s = 0;
  std::vector<Region> regions;

  bool operator==(const StoredRegions&) const = default;
};

/// What is added to a file in one step: all of it, or none.
struct Batch {
  std::optional<std::string> instrument;
  std::optional<InstrumentState> instrument_state;
  std::vector<StoredBaseline> baselines;
  std::vector<StoredRegions> regions;
  std::vector<StoredFrame> frames;
  std::vector<wire::Trend> trends;
  std::vector<wire::Spheroids> spheroids;
  std::vector<StoredImage> images;
  std::vector<wire::Event> events;
};

}  // namespace eit
