#include <algorithm>
#include <deque>
#include <format>
#include <fstream>
#include <future>
#include <thread>

#include "protocol/util/descriptor.h"
#include "protocol/util/error.h"
#include "tools/eitlab/picture.h"
#include "tools/eitlab/progress.h"
#include "tools/export/images.h"
#include "tools/export/provenance.h"

namespace eit {
namespace {

void write_frame(const std::filesystem::path& file, const StoredImage& image, float scale,
                 const Provenance& provenance) {
  std::ofstream out(file, std::ios::binary);
  out << draw_stored_image(image, scale, provenance);
  if (!out.flush()) throw InputError(std::format("cannot write {}: {}.", file.string(), os_error()));
}

}  // namespace

std::string draw_stored_image(const StoredImage& image, float scale, Provenance provenance) {
  provenance.baseline = image.header.baseline;
  const Grid grid{static_cast<int>(image.header.shape.back())};
  return add_png_description(draw_png(image.pixels, image.header.frequencies_hz, grid, scale, image.header.elapsed_s),
                             provenance.format_text());
}

std::string write_png_frames(Excerpt& excerpt, const std::filesystem::path& folder, std::optional<float> chosen_scale) {
  const float scale = chosen_scale ? *chosen_scale : excerpt.scale();
  const std::vector<std::size_t> indices = excerpt.image_indices();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || !std::filesystem::is_empty(folder, error)) {
    throw InputError(std::format("cannot put the frames in {}: {}. Give a folder that is new or empty.",
                                 folder.string(), error ? error.message() : "it holds files"));
  }
  const Provenance provenance = read_provenance(excerpt);
  Progress progress(indices.size());
  std::deque<std::future<void>> drawing;
  for (std::size_t done = 0; done < indices.size(); progress.show(++done)) {
    drawing.push_back(std::async(std::launch::async, write_frame, folder / std::format("{:06}.png", done + 1),
                                 excerpt.image(indices[done]), scale, provenance));
    if (drawing.size() <= 2 * std::size_t{std::thread::hardware_concurrency()}) continue;
    drawing.front().get();
    drawing.pop_front();
  }
  for (std::future<void>& frame : drawing) frame.get();
  return std::format("{} frames, on a scale of ±{:.3g}", indices.size(), scale);
}

}  // namespace eit
