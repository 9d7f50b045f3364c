#include <tiffio.h>

#include <cerrno>
#include <format>
#include <memory>

#include "protocol/util/error.h"
#include "tools/eitlab/progress.h"
#include "tools/eitlab/staged_file.h"
#include "tools/export/images.h"
#include "tools/export/provenance.h"

namespace eit {
namespace {

/// ImageJ does not read BigTIFF.
constexpr double kMaxBytes = 4e9;
constexpr std::size_t kPageOverheadBytes = 300;

/// With the key `images`, ImageJ would expect the pages' pixels to lie end to end, as libtiff does not write them.
std::string imagej_description(const wire::Image& first, const wire::Image& last, std::size_t frames, float scale) {
  return std::format(
      "ImageJ=1.54\nchannels={}\nframes={}\nhyperstack=true\nmode=grayscale\nunit=mm\nfinterval={:g}\nmin={:g}\nmax={:"
      "g}\n",
      first.shape.front(), frames,
      frames > 1 ? (last.elapsed_s - first.elapsed_s) / static_cast<double>(frames - 1) : 0, -scale, scale);
}

bool write_page(TIFF* tiff, StoredImage& image, std::size_t frequency) {
  const wire::Image& header = image.header;
  const auto size = static_cast<std::uint32_t>(header.shape.back());
  const double per_mm = size / header.diameter_mm;
  const std::string name =
      std::format("frame {}, {:.3f} s, {:.10g} Hz", header.frame, header.elapsed_s, header.frequencies_hz[frequency]);
  for (const std::uint32_t tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_ROWSPERSTRIP}) {
    TIFFSetField(tiff, tag, size);
  }
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 32);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_XRESOLUTION, per_mm);
  TIFFSetField(tiff, TIFFTAG_YRESOLUTION, per_mm);
  TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
  TIFFSetField(tiff, TIFFTAG_PAGENAME, name.c_str());
  return TIFFWriteEncodedStrip(tiff, 0, &image.pixels[frequency * size * size], sizeof(float) * size * size) >= 0 &&
         TIFFWriteDirectory(tiff) != 0;
}

}  // namespace

std::string write_tiff(Excerpt& excerpt, const std::filesystem::path& file) {
  const std::vector<std::size_t> indices = excerpt.image_indices();
  const StoredImage first = excerpt.image(indices.front());
  const std::size_t channels = first.header.frequencies_hz.size();
  const std::size_t bytes = indices.size() * (first.pixels.size() * sizeof(float) + channels * kPageOverheadBytes);
  if (static_cast<double>(bytes) > kMaxBytes) {
    throw InputError(
        std::format("{} image sets make {:.1f} GB, and a TIFF holds 4. Choose fewer, with --every, --from or --to.",
                    indices.size(), bytes / 1e9));
  }
  StagedFile staged(file, {});
  staged.require_space(bytes);
  TIFFSetErrorHandler(nullptr);
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen(staged.path().c_str(), "w"), TIFFClose);
  if (!tiff) staged.fail(errno);
  const wire::Image last = excerpt.image(indices.back()).header;
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION,
               imagej_description(first.header, last, indices.size(), excerpt.scale()).c_str());
  Provenance provenance = read_provenance(excerpt);
  provenance.baseline = first.header.baseline;
  TIFFSetField(tiff.get(), TIFFTAG_SOFTWARE, provenance.format_text().c_str());

  Progress progress(indices.size());
  for (std::size_t done = 0; done < indices.size(); progress.show(++done)) {
    StoredImage image = excerpt.image(indices[done]);
    if (image.header.shape != first.header.shape || image.header.frequencies_hz != first.header.frequencies_hz ||
        image.header.diameter_mm != first.header.diameter_mm) {
      throw InputError(
          std::format("the frequencies or the pixels change at {:.3f} s, and a stack cannot. Export each part, "
                      "with --to and --from.",
                      image.header.elapsed_s));
    }
    if (image.header.baseline != provenance.baseline) {
      provenance.baseline = image.header.baseline;
      TIFFSetField(tiff.get(), TIFFTAG_SOFTWARE, provenance.format_text().c_str());
    }
    for (std::size_t frequency = 0; frequency < channels; ++frequency) {
      if (!write_page(tiff.get(), image, frequency)) staged.fail(errno);
    }
  }
  staged.commit();
  return std::format("{} image sets of {} channels", indices.size(), channels);
}

}  // namespace eit
