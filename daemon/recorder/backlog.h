#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>

#include "protocol/recording/contents.h"

namespace eit {

/// A batch, and where it goes.
struct Job {
  std::shared_ptr<const Description> target;  ///< Another one means another file. Null means none.
  Batch batch;
  std::size_t bytes = 0;
  std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
};

/// What waits for the disk, in bounded memory. As it fills, it turns away first images, then frame sets, trends and
/// spheroid fits, and last events. When there is room again, it adds an event that says what was lost. It has no lock
/// of its own.
class Backlog {
 public:
  static constexpr std::size_t kDefaultBytes = std::size_t{64} << 20;

  explicit Backlog(std::size_t limit_bytes = kDefaultBytes) : limit_(limit_bytes) {}

  /// What follows goes there. Without a target it is ignored.
  void aim(std::shared_ptr<const Description> target);
  [[nodiscard]] const Description* target() const { return target_.get(); }

  void add(StoredFrame frame);
  void add(const wire::Trend& trend);
  void add(const wire::Spheroids& fit);
  void add(StoredImage image);
  void add(const wire::Event& event);
  void add(StoredBaseline baseline);
  void add(const std::vector<Region>& regions);
  void set_instrument(const std::string& serial_number);
  void set_instrument_state(const InstrumentState& state);

  /// When the oldest job that has not been taken began to fill.
  [[nodiscard]] std::optional<std::chrono::steady_clock::time_point> oldest() const;

  [[nodiscard]] bool holds_images() const { return !jobs_.empty() && !jobs_.front().batch.images.empty(); }

  /// The oldest job. It takes up room until it is `done`.
  Job take();
  void done(const Job& job);

  /// Adds the event for what has been lost so far, if anything has.
  void report_loss();

  [[nodiscard]] std::uint64_t waiting_frames() const { return waiting_frames_; }
  [[nodiscard]] std::uint64_t lost_frames() const { return lost_frames_; }
  [[nodiscard]] bool losing() const { return loss_.frames > 0; }

 private:
  struct Loss {
    std::uint64_t frames = 0;
    std::uint64_t trends = 0;
    std::uint64_t spheroid_fits = 0;
    std::uint64_t images = 0;
    std::uint64_t events = 0;
    Moment first;  ///< Of the frame sets, if any were lost.
    Moment last;
  };

  /// The batch for something of this size.
  Batch& room(std::size_t bytes);

  std::size_t limit_;
  std::shared_ptr<const Description> target_;
  std::deque<Job> jobs_;
  std::size_t bytes_ = 0;
  std::uint64_t waiting_frames_ = 0;
  std::uint64_t lost_frames_ = 0;
  Moment now_;  ///< The latest that is known.
  Loss loss_;
};

}  // namespace eit
