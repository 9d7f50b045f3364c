#include "recon/analysis/blobs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace eit {
namespace {

/// A fainter peak is taken for noise.
constexpr float kLeastPeak = 0.01F;
/// Ripple reaches these shares of the strongest peak: of its own sign, and of the other.
constexpr float kRipple = 0.12F;
constexpr float kOvershoot = 0.35F;
/// A smaller blob, as a share of the grid, is a speck: 5 pixels of 64 x 64.
constexpr double kLeastArea = 0.0012;
/// The radius of the smallest resolved object, in sensor radii: a diameter of 2 mm in the 15 mm well.
constexpr double kResolutionRadius = 2.0 / 15;
/// A smaller object of low signal is blurred to up to this multiple of that radius. Its blob is told from a resolved
/// one by its summed contrast, which is below that of a resolved object with the contrast of living tissue.
constexpr double kMaxBlurRatio = 3;
constexpr double kMinResolvedContrast = 0.8;

/// At the grid's edge a pixel is its own neighbour.
std::array<int, 4> neighbours(int pixel, int size) {
  const int column = pixel % size;
  return {column > 0 ? pixel - 1 : pixel, column + 1 < size ? pixel + 1 : pixel, pixel >= size ? pixel - size : pixel,
          pixel + size < size * size ? pixel + size : pixel};
}

/// The median step between neighbours, along a few rows about the centre.
float roughness(const std::vector<float>& image, int size) {
  std::vector<float> steps;
  for (int row = size / 4; row < size * 3 / 4; row += std::max(1, size / 8)) {
    for (int at = row * size + size / 8; at < row * size + size * 7 / 8; ++at)
      steps.push_back(std::abs(image[at] - image[at + 1]));
  }
  std::ranges::nth_element(steps, steps.begin() + std::ssize(steps) / 2);
  return steps[steps.size() / 2];
}

/// Strongest first.
std::vector<int> summits(const std::vector<float>& image, int size) {
  const float least = std::max(kLeastPeak, 4 * roughness(image, size));
  std::vector<int> found;
  for (int pixel = 0; pixel < size * size; ++pixel) {
    const float value = image[pixel];
    const auto below = [&](int other) { return image[other] * value <= value * value; };
    if (std::abs(value) >= least && std::ranges::all_of(neighbours(pixel, size), below)) found.push_back(pixel);
  }
  std::ranges::stable_sort(found, {}, [&](int pixel) { return -std::abs(image[pixel]); });
  return found;
}

/// Claims the blob of a summit in `owner`. It comes back empty if it runs into an earlier one, whose shoulder it is.
Blob flood(const std::vector<float>& image, int size, int summit, std::vector<int>& owner) {
  Blob blob{image[summit], {summit}};
  owner[summit] = summit;
  bool shoulder = false;
  for (std::size_t next = 0; next < blob.pixels.size(); ++next) {
    for (const int pixel : neighbours(blob.pixels[next], size)) {
      if (owner[pixel] == summit || 2 * image[pixel] * blob.peak < blob.peak * blob.peak) continue;
      if (owner[pixel] >= 0) {
        shoulder = true;
      } else {
        owner[pixel] = summit;
        blob.pixels.push_back(pixel);
      }
    }
  }
  if (shoulder) blob.pixels.clear();
  return blob;
}

/// By the electrodes, the model's errors about a strong object come out as small, sharp spots.
bool ghost(const Blob& blob, const Blob& strongest, Grid grid) {
  const auto mass = [](const Blob& of) { return std::abs(of.peak) * static_cast<float>(of.pixels.size()); };
  const int summit = blob.pixels.front();
  return std::hypot(grid.x(summit % grid.size), grid.y(summit / grid.size)) > 0.7 &&
         mass(blob) < 0.06F * mass(strongest);
}

void fill(const Blob& blob, const float* image, float* filled) {
  float peak = 0;
  for (const int pixel : blob.pixels) peak = std::max(peak, std::abs(image[pixel]));
  if (peak < kLeastPeak) return;
  for (const int pixel : blob.pixels) filled[pixel] = 2 * std::abs(image[pixel]) >= peak ? std::abs(image[pixel]) : 0;
}

bool is_resolved_in_image(const Blob& blob, const std::vector<float>& image, Grid grid) {
  const double resolution_pixels = std::numbers::pi * std::pow(kResolutionRadius * grid.size / 2, 2);
  const double area_ratio = static_cast<double>(blob.pixels.size()) / resolution_pixels;
  double summed_contrast = 0;
  for (const int pixel : blob.pixels) summed_contrast += std::abs(image[pixel]);
  return area_ratio >= kMaxBlurRatio * kMaxBlurRatio ||
         (area_ratio >= 1 && summed_contrast >= kMinResolvedContrast * resolution_pixels);
}

/// Marks the blob that holds the strongest pixel of `object`, after adding one if the thresholds rejected it.
void add_measured_object(const Circle& object, const std::vector<float>& image, Grid grid, std::vector<Blob>& blobs) {
  const auto find_owner = [&](int pixel) {
    return std::ranges::find_if(blobs, [&](const Blob& blob) { return std::ranges::contains(blob.pixels, pixel); });
  };
  const Cover cover = cover_of({object.x, object.y, std::max(object.radius, 2.0 / grid.size)}, grid);
  const int summit =
      std::ranges::max(cover, {}, [&](const Share& share) { return std::abs(image[share.pixel]); }).pixel;
  if (image[summit] == 0) return;
  auto owner = find_owner(summit);
  if (owner == blobs.end()) {
    Blob blob{.peak = image[summit], .pixels = {summit}, .is_resolved = false};
    for (const auto [pixel, weight] : cover) {
      if (pixel != summit && image[pixel] / blob.peak >= 0.5F && find_owner(pixel) == blobs.end())
        blob.pixels.push_back(pixel);
    }
    owner = blobs.insert(blobs.end(), std::move(blob));
  }
  if (object.radius > 0) {
    owner->is_resolved = (owner->is_measured && owner->is_resolved) || object.radius >= kResolutionRadius;
  }
  owner->is_measured = true;
}

}  // namespace

Blobs find_blobs(std::span<const float> pixels, Grid grid, std::span<const Circle> measured) {
  const std::size_t area = grid.size * grid.size;
  std::vector<float> strongest(area);
  for (std::size_t first = 0; first < pixels.size(); first += area) {
    std::ranges::transform(strongest, pixels.subspan(first, area), strongest.begin(),
                           [](float a, float b) { return std::abs(b) > std::abs(a) ? b : a; });
  }
  Blobs blobs{.filled = std::vector<float>(pixels.size()), .resolved_weight = std::vector<float>(area)};
  std::vector<int> owner(area, -1);
  for (const int summit : summits(strongest, grid.size)) {
    const float share = blobs.list.empty() ? 1 : strongest[summit] / blobs.list.front().peak;
    if (owner[summit] >= 0 || (share < kRipple && share > -kOvershoot)) continue;
    Blob blob = flood(strongest, grid.size, summit, owner);
    if (static_cast<double>(blob.pixels.size()) < std::max(3.0, kLeastArea * static_cast<double>(area))) continue;
    if (!blobs.list.empty() && ghost(blob, blobs.list.front(), grid)) continue;
    blob.is_resolved = is_resolved_in_image(blob, strongest, grid);
    blobs.list.push_back(std::move(blob));
  }
  for (const Circle& object : measured) add_measured_object(object, strongest, grid, blobs.list);
  std::ranges::stable_sort(blobs.list, {}, [](const Blob& blob) { return -std::abs(blob.peak); });
  for (const Blob& blob : blobs.list) {
    for (std::size_t first = 0; first < pixels.size(); first += area) fill(blob, &pixels[first], &blobs.filled[first]);
    for (const int pixel : blob.pixels)
      blobs.resolved_weight[pixel] = std::copysign(strongest[pixel], blob.is_resolved ? 1.0F : -1.0F);
  }
  return blobs;
}

}  // namespace eit
