#include "tools/eitctl/picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <optional>
#include <span>

#include "protocol/types/image_set.h"

namespace eit {
namespace {

constexpr int kGap = 2;
constexpr int kSmallestSide = 6;
constexpr int kSteps = 10;
constexpr const char* kPlain = "\x1b[0m";

/// From the 256-colour palette, which every terminal has. `level` runs from -1 to 1.
int colour(double level) {
  static constexpr std::array<int, kSteps + 1> kBlues{231, 189, 153, 111, 75, 33, 27, 26, 20, 19, 18};
  static constexpr std::array<int, kSteps + 1> kReds{231, 224, 223, 216, 215, 208, 202, 166, 160, 124, 88};
  return (level < 0 ? kBlues : kReds)[std::lround(std::fmin(std::abs(level), 1.0) * kSteps)];
}

struct Tiling {
  int across = 1;
  int side = 0;  ///< In columns, and in half rows.
};

Tiling largest_tiling(int count, int size, int columns, int rows) {
  Tiling best;
  for (int across = count; across > 0; --across) {
    const int down = (count + across - 1) / across;
    const int side = std::min({size, (columns + kGap) / across - kGap, 2 * (rows / down - 1)}) / 2 * 2;
    if (side > best.side) best = {across, side};
  }
  return best;
}

/// One image, shrunk to `side`.
struct Tile {
  std::span<const float> pixels;
  int size;
  int side;
  double scale;

  /// Nothing outside the sensor.
  [[nodiscard]] std::optional<int> colour_at(int row, int column) const {
    if (!Grid{side}.inside(row, column)) return std::nullopt;
    double sum = 0;
    int count = 0;
    for (int r = row * size / side; r < (row + 1) * size / side; ++r) {
      for (int c = column * size / side; c < (column + 1) * size / side; ++c, ++count) sum += pixels[r * size + c];
    }
    return colour(sum / count / scale);
  }

  /// Two rows of pixels.
  [[nodiscard]] std::string line(int row) const {
    std::string text;
    std::string current;
    for (int column = 0; column < side; ++column) {
      const auto top = colour_at(row, column);
      const auto bottom = colour_at(row + 1, column);
      std::string style = kPlain;
      if (top || bottom) style += std::format("\x1b[38;5;{}m", top ? *top : *bottom);
      if (top && bottom) style += std::format("\x1b[48;5;{}m", *bottom);
      if (style != current) text += current = style;
      text += top ? "▀" : bottom ? "▄" : " ";
    }
    return text + kPlain;
  }
};

std::string colour_bar(double scale, int columns) {
  const std::string left = std::format("{:+g} ", -scale);
  const std::string right = std::format(" {:+g} relative change in conductivity", scale);
  if (std::ssize(left) + 2 * kSteps + 1 + std::ssize(right) > columns) return {};
  std::string bar;
  for (int step = -kSteps; step <= kSteps; ++step) bar += std::format("\x1b[48;5;{}m ", colour(1.0 * step / kSteps));
  return left + bar + kPlain + right;
}

struct LabeledImage {
  std::string label;
  std::span<const float> pixels;
  int size;
};

LabeledImage select_image(const Picture& picture, std::size_t index, std::string label) {
  const std::size_t size = picture.header.shape[1];
  return {std::move(label), std::span(picture.pixels).subspan(index * size * size, size * size),
          static_cast<int>(size)};
}

std::vector<std::string> draw_images(const std::vector<LabeledImage>& images, double scale, int columns, int rows) {
  const auto count = static_cast<int>(images.size());
  const int size = std::ranges::min(images, {}, &LabeledImage::size).size;
  const auto [across, side] = largest_tiling(count, size, columns, rows - 1);
  if (side < kSmallestSide) return {std::string("Enlarge the terminal to see the images.").substr(0, columns)};

  std::vector<std::string> lines;
  for (int image = 0; image < count; ++image) {
    if (image % across == 0) lines.resize(lines.size() + 1 + side / 2);
    auto line = lines.end() - 1 - side / 2;
    const std::string gap(image % across == 0 ? 0 : kGap, ' ');
    *line += gap + std::format("{:^{}.{}}", images[image].label, side, side);
    const Tile tile{images[image].pixels, images[image].size, side, scale};
    for (int row = 0; row < side; row += 2) *++line += gap + tile.line(row);
  }
  lines.push_back(colour_bar(scale, columns));
  return lines;
}

}  // namespace

std::vector<std::string> draw(const Picture& picture, double scale, int columns, int rows) {
  std::vector<LabeledImage> images;
  images.reserve(picture.header.shape[0]);
  for (std::size_t index = 0; index < picture.header.shape[0]; ++index) {
    images.push_back(
        select_image(picture, index, std::format("{:.5g} kHz", picture.header.frequencies_hz[index] / 1000)));
  }
  return draw_images(images, scale, columns, rows);
}

std::vector<std::string> draw_plate(const std::vector<Picture>& pictures, double scale, int columns, int rows) {
  std::vector<LabeledImage> images;
  images.reserve(pictures.size());
  for (const Picture& picture : pictures) {
    images.push_back(select_image(picture, 0, picture.header.well + (picture.header.reliable ? "" : " UNRELIABLE")));
  }
  return draw_images(images, scale, columns, rows);
}

}  // namespace eit
