#pragma once

#include <chrono>
#include <complex>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "config/settings.h"
#include "protocol/recording/contents.h"

namespace eit {

/// Writes the recordings. Any thread may call. Calls take effect in
/// order, on a thread that `run` starts; only `flush` and `image_near` wait for the disk, and none throws for it. What
/// the disk cannot take waits in a bounded queue, and beyond that is counted as lost.
class Recorder {
 public:
  static constexpr std::chrono::seconds kFlushTimeout{1};

  struct Options {
    std::size_t well_count = 1;  ///< Their recorders share the memory for what waits.
    bool repairs_files = true;   ///< At the start, those of all wells.
  };

  Recorder(const Settings& settings, Options options);
  explicit Recorder(const Settings& settings) : Recorder(settings, Options{}) {}
  ~Recorder();

  /// Repairs what a crash has left under the state folder, and writes until `stop`. Then it writes what is queued and
  /// closes the files. It gives up on a hung disk after 1.5 s.
  void run(const std::stop_token& stop);

  /// Ends any file. What follows goes to new ones in the experiment's folder, which may hold earlier ones. `measuring`
  /// describes the frame sets.
  void begin(const wire::Experiment& experiment, const wire::Raw& measuring);
  /// Closes the file. Until the next `begin` nothing is recorded.
  void end();
  /// Until the next `begin`, `image_near` searches this directory: that of an experiment that is already finished.
  void set_image_directory(const std::filesystem::path& directory);

  // These hold until they are next set, or the next `begin`.
  void set_instrument(const std::string& serial_number);
  void set_instrument_state(const InstrumentState& instrument_state);
  void set_regions(const std::vector<Region>& regions);
  /// It applies from `first_frame` on, and to frame sets of the experiment that no earlier baseline covers.
  void set_baseline(const std::string& id, std::uint64_t first_frame, const Baseline& baseline);

  void add(const wire::Raw& header, std::span<const std::complex<float>> volts);
  /// Takes every image set, and thins them itself.
  void add(const wire::Image& header, std::span<const float> pixels);
  void add(const wire::Trend& trend);
  /// Every fit, also one that found no object. They are not thinned.
  void add(const wire::Spheroids& fit);
  void add(const wire::Event& event);

  /// Has what has been added written at once, and waits until it is on the disk, or until `deadline`.
  void flush(std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::now() + kFlushTimeout);

  /// The stored image set of this experiment that is nearest in time; nothing if there is none, or the disk is slow.
  std::optional<StoredImage> image_near(double elapsed_s);

  [[nodiscard]] wire::Disk disk() const;

  /// When `run` last came round its loop, which it does at least once a second, even if the disk hangs.
  [[nodiscard]] std::chrono::steady_clock::time_point last_progress() const;

 private:
  struct State;
  std::shared_ptr<State> state_;  ///< Shared with a thread that a hung disk may hold beyond the end of this.
};

}  // namespace eit
