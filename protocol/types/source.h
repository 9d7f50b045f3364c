#pragma once

#include <optional>
#include <string>
#include <vector>

namespace eit {

/// The `source.time_lapse` settings: each frame set is the mean of a burst, and no current flows between bursts.
struct TimeLapse {
  double interval_s = 60;
  int burst_frames = 20;
};

/// The `source` settings: which instrument, and what it is to measure.
struct Source {
  std::string driver = "sciospec";
  std::string port;    ///< A serial port's path, or tcp://HOST:PORT.
  int drive_skip = 0;  ///< 0 drives 1-2, 2-3 ...; 2 drives 1-4, 2-5 ...
  std::vector<double> frequencies_hz;
  double current_a = 0;
  double max_current_a = 1e-3;       ///< The setting `sensor.max_current_a`: the most that the culture may be given.
  double frame_rate = 20;            ///< Frame sets per second.
  int gain = 1;                      ///< 1, 10, 100 or 1000.
  int adc_range_v = 5;               ///< 1, 5 or 10. Units that run on a battery lack 10.
  std::string switch_type = "reed";  ///< Of a Sciospec's multiplexer: "reed" or "semiconductor".
  std::optional<int> amplitude_mv;   ///< Of a Spectra's excitation. If unset, the board keeps its own.
  std::optional<TimeLapse> time_lapse;
  std::string server_key;  ///< For the driver `zmq` over CURVE: the other daemon's public key,
  std::string key_file;    ///< and the file of this one's secret key.
  std::string well;        ///< For the driver `zmq`: the other daemon's well, if it has named ones.
  /// For each well on the instrument, in the order of measurement: the number of channels before its first.
  std::vector<int> channel_offsets{0};
};

}  // namespace eit
