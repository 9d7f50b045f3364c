#include "tools/eitlab/picture.h"

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <stdexcept>

namespace eit {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr int kPanel = 256;
constexpr int kGap = 12;
constexpr int kBar = 12;
constexpr int kDot = 3;
constexpr int kTextHeight = 5 * kDot;
constexpr float kSmallestScale = 0.02F;

// Places in the palette. The scale takes the first ones, an odd number, so that 0 is white.
using Shade = std::uint8_t;
constexpr Shade kTopShade = 252;
constexpr Shade kPaper = 253;
constexpr Shade kInk = 254;

// Letters of 3 x 5 dots: an octal digit for each row, from the top.
constexpr std::string_view kLetters = "0123456789.-+#kHz: ";
constexpr std::array<int, kLetters.size()> kGlyphs{075557, 026227, 071747, 071317, 055711, 074717, 074757,
                                                   071122, 075757, 075717, 000002, 000700, 002720, 057575,
                                                   045655, 055755, 007247, 002020, 000000};

/// From blue at -1 through white to red at 1.
Colour diverging(float value) {
  constexpr std::array<Colour, 5> kStops{
      {{10, 40, 110}, {70, 145, 210}, {255, 255, 255}, {230, 110, 75}, {120, 5, 25}}};
  const float position = 2 * (std::clamp(value, -1.0F, 1.0F) + 1);
  const int stop = std::min(static_cast<int>(position), 3);
  Colour colour{};
  for (std::size_t i = 0; i < colour.size(); ++i) {
    colour[i] =
        static_cast<std::uint8_t>(std::lround(std::lerp(kStops[stop][i], kStops[stop + 1][i], position - stop)));
  }
  return colour;
}

std::vector<Colour> palette() {
  std::vector<Colour> colours(kInk + 1);
  for (int shade = 0; shade <= kTopShade; ++shade) colours[shade] = diverging(2.0F * shade / kTopShade - 1);
  colours[kPaper] = {224, 224, 224};
  colours[kInk] = {32, 32, 32};
  return colours;
}

Shade shade_of(float value) {
  return static_cast<Shade>(std::lround((std::clamp(value, -1.0F, 1.0F) + 1) * kTopShade / 2));
}

struct Canvas {
  int width;
  int height;
  std::vector<Shade> pixels = std::vector(static_cast<std::size_t>(width) * height, kPaper);

  void fill(int left, int top, int across, int down, Shade shade) {
    for (int y = top; y < top + down; ++y) std::fill_n(&pixels[y * width + left], across, shade);
  }

  /// `anchor` is 0 for text that starts at `x`, 0.5 for centred text and 1 for text that ends there.
  void write(int x, int top, double anchor, std::string_view text) {
    int left = x - static_cast<int>(anchor * (4 * std::ssize(text) - 1) * kDot);
    for (const char letter : text) {
      const int glyph = kGlyphs[std::min(kLetters.find(letter), kLetters.size() - 1)];
      for (int dot = 0; dot < 15; ++dot) {
        if ((glyph >> (14 - dot) & 1) != 0) fill(left + dot % 3 * kDot, top + dot / 3 * kDot, kDot, kDot, kInk);
      }
      left += 4 * kDot;
    }
  }
};

/// Where a file gives no frequencies they are numbered from 1.
std::string label(double hz) {
  return hz <= 16 ? std::format("#{:.0f}", hz) : std::format("{:g} kHz", std::round(hz) / 1000);
}

std::string encode(const Canvas& canvas) {
  static const std::vector<Colour> kPalette = palette();
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(canvas.width),
                .height = static_cast<png_uint_32>(canvas.height),
                .format = PNG_FORMAT_RGB_COLORMAP,
                .flags = PNG_IMAGE_FLAG_FAST,
                .colormap_entries = static_cast<png_uint_32>(kPalette.size())};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, canvas.pixels.data(), 0, kPalette.data()) == 0) {
    throw std::runtime_error(std::format("cannot make a PNG: {}", png.message));
  }
  return bytes.substr(0, size);
}

}  // namespace

// Nothing falls by more than 1, so a wider scale would let a metal object wash out all that resists.
float colour_scale(float peak) { return std::clamp(peak, kSmallestScale, 1.0F); }

// libpng's simplified interface writes no text chunks.
std::string add_png_description(std::string png, const std::string& description) {
  using namespace std::string_literals;
  constexpr std::size_t kHeaderChunkEnd = 33;
  const auto encode_uint32 = [](std::size_t value) {
    std::string bytes(4, '\0');
    png_save_uint_32(reinterpret_cast<png_bytep>(bytes.data()), static_cast<png_uint_32>(value));
    return bytes;
  };
  // The keyword's terminator, no compression, and no language or translation.
  const std::string chunk = "iTXtDescription\0\0\0\0\0"s + description;
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  png.insert(kHeaderChunkEnd, encode_uint32(chunk.size() - 4) + chunk + encode_uint32(checksum));
  return png;
}

std::string draw_png(const std::vector<float>& pixels, const std::vector<double>& frequencies_hz, Grid grid,
                     float scale, std::optional<double> elapsed_s) {
  const int panels = static_cast<int>(frequencies_hz.size());
  const int panel_top = 2 * kGap + kTextHeight;
  const int bar_top = panel_top + kPanel + kGap;
  const int scale_top = bar_top + kBar + kGap / 2;
  const int time_top = scale_top + kTextHeight + kGap;
  Canvas canvas{kGap + panels * (kPanel + kGap), time_top + (elapsed_s ? kTextHeight + kGap : 0)};

  const int zoom = kPanel / grid.size;
  const std::vector<int> inside = grid.inside_pixels();
  for (int panel = 0; panel < panels; ++panel) {
    const int left = kGap + panel * (kPanel + kGap);
    canvas.write(left + kPanel / 2, kGap, 0.5, label(frequencies_hz[panel]));
    for (const int pixel : inside) {
      const Shade shade = shade_of(pixels[panel * grid.size * grid.size + pixel] / scale);
      canvas.fill(left + pixel % grid.size * zoom, panel_top + pixel / grid.size * zoom, zoom, zoom, shade);
    }
  }
  const int bar_left = (canvas.width - kPanel) / 2;
  for (int x = 0; x < kPanel; ++x) canvas.fill(bar_left + x, bar_top, 1, kBar, shade_of(2.0F * x / (kPanel - 1) - 1));
  canvas.write(bar_left, scale_top, 0, std::format("{:+.3g}", -scale));
  canvas.write(bar_left + kPanel / 2, scale_top, 0.5, "0");
  canvas.write(bar_left + kPanel, scale_top, 1, std::format("{:+.3g}", scale));
  if (elapsed_s) {
    const long s = std::lround(std::clamp(*elapsed_s, 0.0, 1e9));
    canvas.write(canvas.width / 2, time_top, 0.5, std::format("{}:{:02}:{:02}", s / 3600, s / 60 % 60, s % 60));
  }
  return encode(canvas);
}

}  // namespace eit
