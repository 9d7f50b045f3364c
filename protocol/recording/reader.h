#pragma once

#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "protocol/recording/contents.h"
#include "protocol/recording/reimaged.h"
#include "protocol/recording/row_map.h"

namespace eit {

class RecordingFile;

/// True for a file that begins as HDF5 does, and for a folder with .h5 files in or under it.
bool looks_like_recording(const std::filesystem::path& path);

/// True for a recording of any version, even one that is cut short: a file that must never be overwritten.
bool is_recording(const std::filesystem::path& file);

/// The .h5 files in and under a folder, by name; or the file itself. Hidden files and folders are left out.
std::vector<std::filesystem::path> list_h5_files(const std::filesystem::path& path);

/// False for a trend, image or spheroid header that was read from a file without `misfit` and `reliable`.
template <class Header>
bool has_fit_quality(const Header& header) {
  return !std::isnan(header.misfit) || !header.reliable;
}

/// A recording, or all those of one experiment in a folder, as they stood when this was made. It repairs what a crash
/// has left where it may, and otherwise reads around it. A daemon may go on writing, and is never held up.
/// One file is open at a time, and memory does not grow with the rows read. One thread at a time may call.
/// Every failure is an InputError that names the file. From a file without fit quality, headers have a `misfit` of NaN,
/// `reliable` at its default and no `uniform_level`.
class RecordingReader {
 public:
  /// One file. The settings, and so the frequencies or the grid, can differ between the files of an experiment.
  /// The rows of a re-imaged span count for the part in which it begins.
  struct Part {
    std::filesystem::path file;
    Description description;
    std::size_t frames = 0;
    std::size_t trends = 0;
    std::size_t images = 0;
    std::size_t spheroid_fits = 0;
    std::string software;  ///< That wrote the file; may be empty.
  };

  enum class Access { kRepair, kReadOnly };

  /// In a folder, HDF5 files that are not recordings are passed over, and re-imaged spans replace the original results.
  /// A plate's directory is refused.
  explicit RecordingReader(const std::filesystem::path& path, Access access = Access::kRepair);
  ~RecordingReader();

  /// In order of time; at least one.
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  /// That of the latest file.
  [[nodiscard]] const Description& description() const { return parts_.back().description; }

  // Frame sets, trends, image sets and spheroid fits are each counted from 0 through all the files, in order of time.
  [[nodiscard]] std::size_t frame_count() const { return frame_rows_.size(); }
  [[nodiscard]] std::size_t trend_count() const { return trend_rows_.size(); }
  [[nodiscard]] std::size_t image_count() const { return image_rows_.size(); }
  [[nodiscard]] std::size_t spheroid_fit_count() const { return spheroid_fit_rows_.size(); }

  /// Laid out as its part's description says.
  std::vector<std::complex<float>> volts(std::size_t index);
  Moment frame_moment(std::size_t index);

  /// At least one, and at most `most`, from `first` on; none at the end. A few thousand at a time is fastest.
  std::vector<wire::Trend> trends(std::size_t first, std::size_t most = 2048);

  /// As `trends`. A fit that found no object has an empty list.
  std::vector<wire::Spheroids> read_spheroid_fits(std::size_t first, std::size_t max_count = 2048);

  StoredImage image(std::size_t index);
  Moment image_moment(std::size_t index);  ///< Far cheaper than the image.

  struct FileRows {
    std::filesystem::path file;
    std::size_t first_row = 0;
    std::size_t row_count = 0;
  };
  /// Where the image sets of one of `parts()` are stored, in order.
  [[nodiscard]] std::vector<FileRows> locate_images(std::size_t part) const;

  /// By elapsed time, so that a backdated mark is in its place. Withdrawn marks are left out.
  std::vector<wire::Event> events();

  /// By first frame, without repeats and without those that a re-imaged span has replaced.
  std::vector<StoredBaseline> baselines();

  /// Of the frame sets of one of `parts()` that are means of bursts.
  BurstsByFrame read_bursts(std::size_t part);

  /// Each change of the regions, in order.
  std::vector<StoredRegions> regions();

 private:
  /// `file_index` counts the parts, and then the re-imaged spans.
  RecordingFile& open(std::size_t file_index);
  [[nodiscard]] const std::filesystem::path& get_file(std::size_t file_index) const;

  /// Opens the file that holds `index`, and makes `index` count within it.
  RecordingFile& seek(const RowMap& rows, std::size_t& index);

  void apply_reimaged_span(ReimagedSpan span);

  std::vector<Part> parts_;
  std::vector<ReimagedSpan> reimaged_spans_;
  RowMap frame_rows_;
  RowMap trend_rows_;
  RowMap image_rows_;
  RowMap spheroid_fit_rows_;
  std::unique_ptr<RecordingFile> file_;
  std::size_t open_file_index_ = 0;
};

}  // namespace eit
