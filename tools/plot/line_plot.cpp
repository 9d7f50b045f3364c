#include "tools/plot/line_plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>
#include <ranges>
#include <string_view>

#include "tools/plot/markup.h"

namespace eit {
namespace {

// In pixels.
constexpr int kLeft = 84;
constexpr int kRight = 764;
constexpr int kTop = 40;
constexpr int kBottom = 420;
constexpr int kWidth = 1040;
constexpr int kLine = 18;

constexpr int kLongestText = 2000;

/// Okabe and Ito's colours, which colour-blind readers can tell apart. Further series repeat them with dashes.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
constexpr std::array kDashes{"none", "8 4", "2 4", "10 4 2 4"};

/// The bound keeps differences finite.
bool drawable(double value) { return std::abs(value) < 1e300; }

struct Lettering {
  std::string_view anchor = "middle";
  int size = 13;
  int angle_deg = 0;
  int limit = 80;  ///< Of characters.
};

/// A text that was cut short shows in full under the pointer.
std::string label(double x, double y, std::string_view text, Lettering lettering = {}) {
  const std::string shown = escape_markup(text, lettering.limit), whole = escape_markup(text, kLongestText);
  return std::format(
      "<text transform='translate({:.1f} {:.1f}) rotate({})' text-anchor='{}' font-size='{}'>{}{}</text>\n", x, y,
      lettering.angle_deg, lettering.anchor, lettering.size, shown,
      shown == whole ? "" : "<title>" + whole + "</title>");
}

std::size_t get_legend_y(std::size_t entry_index) { return kTop + kLine * entry_index + kLine / 2; }

std::string draw_legend_label(std::size_t y, std::string_view text) {
  return label(kRight + 54, static_cast<double>(y + 4), text, {.anchor = "start", .limit = 30});
}

class Axis {
 public:
  Axis(int first_pixel, int last_pixel) : first_pixel_(first_pixel), last_pixel_(last_pixel) {}

  void include(double value) {
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }

  /// Widens the range to round ticks, and returns them.
  std::vector<double> settle(double min_step = 0) {
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    if (high_ - low_ <= 1e-9 * size + 1e-290) {
      const double room = size > 1e-280 ? size / 10 : 1;
      low_ -= room;
      high_ += room;
    }
    const double rough = (high_ - low_) / 8, decade = std::pow(10, std::floor(std::log10(rough)));
    const double step = std::max(min_step, decade * (rough <= decade       ? 1
                                                     : rough <= 2 * decade ? 2
                                                     : rough <= 5 * decade ? 5
                                                                           : 10));
    const auto first = static_cast<long>(std::floor(low_ / step + 1e-9));
    const auto last = static_cast<long>(std::ceil(high_ / step - 1e-9));
    std::vector<double> ticks;
    for (long k = first; k <= last; ++k) ticks.push_back(static_cast<double>(k) * step);
    low_ = ticks.front();
    high_ = ticks.back();
    return ticks;
  }

  [[nodiscard]] double pixel(double value) const {
    return std::lerp(first_pixel_, last_pixel_, (value - low_) / (high_ - low_));
  }

 private:
  double first_pixel_;
  double last_pixel_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

bool drawable(const LinePlot::Series& series, std::size_t i) {
  return i < std::min(series.x.size(), series.y.size()) && drawable(series.x[i]) && drawable(series.y[i]);
}

std::string grid(const LinePlot& plot, Axis& across, Axis& up) {
  std::string lines, texts;
  for (const double tick : across.settle(plot.is_x_logarithmic ? 1 : 0)) {
    lines += std::format("M{:.1f} {}V{}", across.pixel(tick), kTop, kBottom);
    texts += label(across.pixel(tick), kBottom + kLine,
                   std::format("{:.12g}", plot.is_x_logarithmic ? std::pow(10, tick) : tick));
  }
  for (const double tick : up.settle()) {
    lines += std::format("M{} {:.1f}H{}", kLeft, up.pixel(tick), kRight);
    texts += label(kLeft - 6, up.pixel(tick) + 4, std::format("{:.12g}", tick), {.anchor = "end"});
  }
  constexpr double kMiddle = (kLeft + kRight) / 2.0;
  return std::format("<path d='{}' stroke='#ddd'/>\n<path d='M{} {}V{}H{}' stroke='#444' fill='none'/>\n", lines, kLeft,
                     kTop, kBottom, kRight) +
         texts + label(kMiddle, kTop - 16, plot.title, {.size = 16}) +
         label(kMiddle, kBottom + 2 * kLine + 4, plot.x_label) +
         label(kLine, (kTop + kBottom) / 2.0, plot.y_label, {.angle_deg = -90, .limit = 56});
}

/// The data of two paths: the lines, and the dots, which are round ends of lines with no length.
std::array<std::string, 2> trace(const LinePlot::Series& series, const Axis& across, const Axis& up, bool all_dots) {
  std::string lines, dots;
  const auto column = [&](std::size_t i) { return std::floor(across.pixel(series.x[i])); };
  const auto place = [&](std::size_t i) {
    return std::format("{:.1f} {:.1f}", across.pixel(series.x[i]), up.pixel(series.y[i]));
  };
  for (std::size_t first = 0; first < series.x.size(); ++first) {
    if (!drawable(series, first)) continue;
    std::size_t last = first;
    while (drawable(series, last + 1) && column(last + 1) == column(first)) ++last;
    const auto y = series.y.begin();
    const auto [low, high] = std::minmax_element(y + first, y + last + 1);
    const std::array<std::size_t, 4> kept{first, static_cast<std::size_t>(std::min(low, high) - y),
                                          static_cast<std::size_t>(std::max(low, high) - y), last};
    const bool starts = first == 0 || !drawable(series, first - 1);
    const bool alone = starts && !drawable(series, last + 1);
    for (std::size_t k = 0; k < kept.size(); ++k) {
      if (k > 0 && kept[k] == kept[k - 1]) continue;
      lines += (starts && k == 0 ? "M" : "L") + place(kept[k]);
      if (all_dots || (alone && k == 0)) dots += "M" + place(kept[k]) + "h0";
    }
    first = last;
  }
  for (const auto& [x, y] : series.scatter) {
    if (drawable(x) && drawable(y)) dots += std::format("M{:.1f} {:.1f}h0", across.pixel(x), up.pixel(y));
  }
  return {lines, dots};
}

/// The half-width of the band at a drawable point; 0 if there is none.
double get_margin(const LinePlot::Series& series, std::size_t i) {
  return i < series.margin.size() && drawable(series.margin[i]) ? std::abs(series.margin[i]) : 0;
}

/// The data of a path with one polygon for each run of points. In a column of pixels it spans the bands of all points.
std::string trace_band(const LinePlot::Series& series, const Axis& across, const Axis& up) {
  struct Column {
    double x, low, high;
  };
  std::string path;
  std::vector<Column> run;
  for (std::size_t i = 0; i <= series.x.size(); ++i) {
    if (drawable(series, i)) {
      const double margin = get_margin(series, i);
      const Column next{across.pixel(series.x[i]), series.y[i] - margin, series.y[i] + margin};
      if (run.empty() || std::floor(run.back().x) != std::floor(next.x)) run.push_back(next);
      run.back().low = std::min(run.back().low, next.low);
      run.back().high = std::max(run.back().high, next.high);
    } else if (!run.empty()) {
      path += 'M';
      for (const Column& column : run) path += std::format("{:.1f} {:.1f} ", column.x, up.pixel(column.high));
      for (const Column& column : std::views::reverse(run)) {
        path += std::format("{:.1f} {:.1f} ", column.x, up.pixel(column.low));
      }
      path.back() = 'Z';
      run.clear();
    }
  }
  return path;
}

/// The shaded intervals, and their entry in the legend below those of the series.
std::string draw_shading(const LinePlot& plot, const Axis& across) {
  constexpr double kMinWidth = 2;
  std::string path;
  for (const auto& [from, to] : plot.shaded) {
    if (!drawable(from) || !drawable(to)) continue;
    const double width = std::max(kMinWidth, across.pixel(to) - across.pixel(from));
    path += std::format("M{:.1f} {}h{:.1f}V{}h-{:.1f}Z", across.pixel(std::midpoint(from, to)) - width / 2, kTop, width,
                        kBottom, width);
  }
  if (path.empty()) return "";
  const std::size_t y = get_legend_y(plot.series.size());
  return std::format(
             "<g fill='#c00' opacity='.18'>\n<path class='shaded' d='{}'/>\n<path d='M{} {}h28v12h-28Z'/>\n</g>\n",
             path, kRight + 20, y - 6) +
         draw_legend_label(y, plot.shaded_label);
}

std::string marks(std::vector<LinePlot::Mark> all, const Axis& across) {
  std::erase_if(all, [](const auto& mark) { return !drawable(mark.x); });
  std::ranges::stable_sort(all, {}, &LinePlot::Mark::x);
  std::string svg;
  double free = kLeft;  // Crowded texts move right, as far as they still belong to their lines.
  for (const auto& [value, text] : all) {
    const double x = across.pixel(value);
    svg += std::format("<path class='mark' d='M{:.1f} {}V{}' stroke='#777' stroke-dasharray='3 3'>", x, kTop, kBottom);
    svg += "<title>" + escape_markup(text, kLongestText) + "</title></path>\n";
    free = std::max(free, x + 3);
    if (free > std::min(x + 40, kRight + 4.0)) continue;
    svg += label(free, kTop + 4, text, {.anchor = "start", .size = 11, .angle_deg = 90, .limit = 60});
    free += 12;
  }
  return svg;
}

std::size_t get_height(const LinePlot& plot) {
  return std::max<std::size_t>(kBottom + 3 * kLine, kTop + kLine * (plot.series.size() + 1));
}

std::string open_document(std::size_t height) {
  return std::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif'>\n<rect width='{0}' height='{1}' fill='white'/>\n",
      kWidth, height);
}

}  // namespace

std::string to_svg(const LinePlot& plot) {
  Axis across(kLeft, kRight), up(kBottom, kTop);
  for (const LinePlot::Series& series : plot.series) {
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      if (!drawable(series, i)) continue;
      across.include(series.x[i]);
      up.include(series.y[i] - get_margin(series, i));
      up.include(series.y[i] + get_margin(series, i));
    }
    for (const auto& [x, y] : series.scatter) {
      if (!drawable(x) || !drawable(y)) continue;
      across.include(x);
      up.include(y);
    }
  }
  for (const LinePlot::Mark& mark : plot.marks) {
    if (drawable(mark.x)) across.include(mark.x);
  }
  for (const auto& [from, to] : plot.shaded) {
    if (!drawable(from) || !drawable(to)) continue;
    across.include(from);
    across.include(to);
  }

  std::string svg = open_document(get_height(plot));
  if (!plot.description.empty()) svg += "<desc>" + escape_markup(plot.description) + "</desc>\n";
  svg += grid(plot, across, up);
  svg += draw_shading(plot, across);
  for (std::size_t k = 0; k < plot.series.size(); ++k) {
    if (plot.series[k].margin.empty()) continue;
    svg += std::format("<path class='band' d='{0}' fill='{1}' stroke='{1}' opacity='.2'/>\n",
                       trace_band(plot.series[k], across, up), kColours[k % kColours.size()]);
  }
  svg += marks(plot.marks, across);
  for (std::size_t k = 0; k < plot.series.size(); ++k) {
    const auto [lines, dots] = trace(plot.series[k], across, up, plot.dots);
    const std::size_t y = get_legend_y(k);
    svg += std::format(
        "<g stroke='{}' stroke-dasharray='{}' stroke-width='1.5' stroke-linejoin='round' stroke-linecap='round' "
        "fill='none'>\n<path class='line' d='{}'/>\n<path class='dots' d='{}' stroke-width='5' "
        "stroke-dasharray='none'/>\n<path d='M{} {}h28'/>\n</g>\n",
        kColours[k % kColours.size()], kDashes[k / kColours.size() % kDashes.size()], lines, dots, kRight + 20, y);
    svg += draw_legend_label(y, plot.series[k].name);
  }
  return svg + "</svg>\n";
}

std::string stack_plots(std::span<const LinePlot> plots) {
  std::string panels;
  std::size_t height = 0;
  for (const LinePlot& plot : plots) {
    panels += std::format("<g transform='translate(0 {})'>\n{}</g>\n", height, to_svg(plot));
    height += get_height(plot);
  }
  return open_document(height) + panels + "</svg>\n";
}

}  // namespace eit
