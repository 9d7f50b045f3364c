#pragma once

#include <string>
#include <vector>

#include "protocol/wire/wire.h"

namespace eit {

struct Picture {
  wire::Image header;
  std::vector<float> pixels;
};

/// Lines of a terminal: the images side by side in coloured half-blocks, each under its frequency, and then a colour
/// bar. They are as large as fits `columns` by `rows`. Blue is -`scale`, white 0 and red +`scale`.
std::vector<std::string> draw(const Picture& picture, double scale, int columns, int rows);

/// The same for a plate: the first image of each well, under its name.
std::vector<std::string> draw_plate(const std::vector<Picture>& pictures, double scale, int columns, int rows);

}  // namespace eit
