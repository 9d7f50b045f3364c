#pragma once

#include <span>
#include <string>
#include <vector>

namespace eit {

/// Lines over one pair of axes. Any text may be given: it is shown as text, and a long one is cut short.
struct LinePlot {
  struct Point {
    double x;
    double y;
  };

  /// `x` and `y` are equally long. A point that is not finite leaves a gap, and one between two gaps shows as a dot.
  struct Series {
    std::string name;
    std::vector<double> x;
    std::vector<double> y;
    std::vector<double> margin;  ///< Empty, or the half-width of a band around each `y`.
    std::vector<Point> scatter;  ///< Dots in the line's colour, such as the data that it was fitted to.
  };

  /// A range of x.
  struct Interval {
    double from;
    double to;
  };

  /// A vertical line with a text beside it.
  struct Mark {
    double x;
    std::string text;
  };

  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
  std::vector<Mark> marks;
  bool dots = false;              ///< On every point.
  std::vector<Interval> shaded;   ///< Each is drawn at least two pixels wide.
  std::string shaded_label;       ///< Its entry in the legend.
  bool is_x_logarithmic = false;  ///< Each x is a decimal logarithm, and the ticks are labelled with powers of ten.
  std::string description;        ///< Metadata, which is not drawn.
};

/// A whole SVG document, whose axes span all points, bands, marks and shaded intervals. Of the consecutive points in
/// one column of pixels only the first, lowest, highest and last are drawn, so a long series keeps its peaks and makes
/// a small file.
std::string to_svg(const LinePlot& plot);

/// One SVG document with the plots below one another.
std::string stack_plots(std::span<const LinePlot> plots);

}  // namespace eit
