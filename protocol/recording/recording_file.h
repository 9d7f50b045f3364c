#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "protocol/recording/contents.h"
#include "protocol/util/error.h"

namespace eit {

/// The file is sound HDF5, but something else than a recording.
class NotARecording : public InputError {
 public:
  using InputError::InputError;
};

/// Reads one recording, which a daemon may be writing: rows never change, but their number grows. It never writes.
/// Every failure is an InputError that names the file.
class RecordingFile {
 public:
  enum class Rows { kFrames, kTrends, kImages };
  struct Counts {
    std::size_t frames, trends, images, spheroid_fits;
  };
  struct FitQuality {
    double misfit = 0;
    bool reliable = true;
  };

  explicit RecordingFile(std::filesystem::path path);
  ~RecordingFile();

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const std::string& software() const { return software_; }

  /// All as one commit left them.
  Counts counts();
  Moment moment(Rows rows, std::size_t index);
  std::vector<Moment> read_moment_range(Rows rows, std::size_t first, std::size_t count);
  /// Far cheaper than the images.
  std::vector<FitQuality> read_image_quality(std::size_t first, std::size_t count);

  std::vector<std::complex<float>> volts(std::size_t index);
  std::vector<wire::Trend> trends(std::size_t first, std::size_t count);
  std::vector<wire::Spheroids> read_spheroid_fits(std::size_t first, std::size_t count);
  StoredImage image(std::size_t index);
  std::vector<wire::Event> events();
  std::vector<StoredBaseline> baselines();
  std::vector<StoredRegions> regions();
  BurstsByFrame read_bursts();

 private:
  struct Snapshot;

  /// Runs `read` on the file as one commit left it, and again if another came between.
  template <typename Read>
  auto consistently(Read read);

  std::filesystem::path path_;
  std::unique_ptr<Snapshot> snapshot_;
  Description description_;
  std::string software_;
};

}  // namespace eit
