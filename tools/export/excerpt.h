#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "drivers/files/plate_wells.h"
#include "protocol/recording/reader.h"
#include "protocol/util/error.h"

namespace eit {

/// Which part of an experiment to export, by elapsed time.
struct Selection {
  double from_s = 0;
  double to_s = std::numeric_limits<double>::infinity();
  double every_s = 0;      ///< One image set from each such span; with 0, all.
  std::string regions;     ///< A JSON file with `regions`, or "latest"; empty for the trends as they were recorded.
  bool is_config = false;  ///< `regions` was given as --config, so its other settings must be the recording's.

  /// A mark may be backdated to before the start.
  [[nodiscard]] bool contains_event(double elapsed_s) const {
    return (from_s <= 0 || elapsed_s >= from_s) && elapsed_s <= to_s;
  }
};

/// The selected part of a recording is sound, but lacks the results that were asked for.
class MissingResults : public InputError {
 public:
  using InputError::InputError;
};

/// The selected part of a recording. Every failure is an InputError.
class Excerpt {
 public:
  Excerpt(const WellInput& input, Selection selection);

  [[nodiscard]] const std::filesystem::path& input() const { return input_; }
  [[nodiscard]] const Description& description() const { return reader_.description(); }
  [[nodiscard]] const std::vector<RecordingReader::Part>& parts() const { return reader_.parts(); }
  [[nodiscard]] std::string name() const;  ///< Of the experiment.

  /// Its name is empty for an unnamed well. It has no dose unless the recording lies in its plate's directory.
  [[nodiscard]] const WellTreatment& well() const { return well_; }

  /// In order of time.
  [[nodiscard]] const std::vector<wire::Event>& events() const { return events_; }

  /// In order of time, in bounded memory. Redefined regions are measured on the stored images. Fails if there is none.
  void each_trend(const std::function<void(const wire::Trend&)>& take);

  /// In order of time, in bounded memory. There may be none.
  void for_each_spheroid_fit(const std::function<void(const wire::Spheroids&)>& callback);
  [[nodiscard]] bool recording_has_spheroid_fits() const { return reader_.spheroid_fit_count() > 0; }

  /// Of the stored image sets, for `image`. Never empty.
  std::vector<std::size_t> image_indices();
  [[nodiscard]] bool has_images() { return !select_images().empty(); }
  StoredImage image(std::size_t index) { return reader_.image(index); }

  /// A colour scale that suits the whole excerpt.
  float scale();

 private:
  const std::vector<std::size_t>& select_images();
  void measure_images(const std::function<void(const wire::Trend&)>& take);

  std::filesystem::path input_;
  Selection selection_;
  RecordingReader reader_;
  std::vector<wire::Event> events_;
  WellTreatment well_;
  std::optional<std::vector<Region>> regions_;
  std::optional<std::vector<std::size_t>> image_indices_;  ///< Of select_images().
};

/// Such as "A2, doxorubicin 3 µM"; empty for an unnamed well.
std::string format_well_label(const WellTreatment& well);

/// At most `most` of the items, evenly spread, with the first and the last.
std::vector<std::size_t> spread(const std::vector<std::size_t>& items, std::size_t most);

/// ISO 8601, in UTC, to the millisecond.
std::string time_text(std::int64_t unix_ns);

}  // namespace eit
