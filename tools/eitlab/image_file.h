#pragma once

// The HDF5 file of image sets that `reconstruct` writes and `score` reads. docs/offline.md lists its contents.

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/recording/contents.h"
#include "protocol/types/image_set.h"
#include "protocol/types/imaging.h"
#include "protocol/types/sensor.h"
#include "tools/eitlab/provenance.h"
#include "tools/eitlab/staged_file.h"

namespace eit {

/// Streams image sets into a staged file. A failure to write is an InputError, and lack of room shows at the start.
class ImageWriter {
 public:
  ImageWriter(const StagedFile& file, std::size_t frames, const std::vector<double>& frequencies_hz,
              const Imaging& imaging, const Sensor& sensor);
  ~ImageWriter();

  /// The next frame's image set. An unusable frame has none, and is filled with NaN. Give each frame a moment, or none.
  void append(const std::optional<ImageSet>& images, const Faults& faults, const std::optional<Moment>& moment = {});

  /// Before the first frame: this file is the part of an input that begins at this position.
  void start_at(std::size_t index);

  /// Before the first frame: the file gets the group /spheroids, even if no image set has an object.
  void enable_spheroids();

  /// Once, before `close`. The constructor has written the method.
  void set_provenance(const Provenance& provenance);

  /// After the last frame.
  void close(const std::vector<double>& untrusted_hz);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Every failure is an InputError.
class ImageReader {
 public:
  explicit ImageReader(const std::filesystem::path& file);
  ~ImageReader();

  /// [frame, frequency, row, column]
  [[nodiscard]] const std::array<std::size_t, 4>& shape() const;

  /// [row, column]; empty if the file has none.
  [[nodiscard]] const std::vector<std::uint8_t>& mask() const;

  [[nodiscard]] std::vector<float> read(std::size_t frame) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace eit
