#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "protocol/wire/wire.h"
#include "tools/plot/line_plot.h"

namespace eit {

/// Any number of points in bounded memory: as it fills, neighbours merge into their lowest and highest.
class ThinnedCurve {
 public:
  /// In order of time. A `value` of NaN is a gap, which is kept unless thinning merges it with a number. `margin` is
  /// the half-width of a band around the value.
  void add(double elapsed_s, double value, double margin = 0);

  /// True if any value is not NaN.
  [[nodiscard]] bool has_values() const { return has_values_; }

  /// x is the time since `origin_s`, in units of `unit_s`. The line breaks where `events` say that measuring stopped.
  [[nodiscard]] LinePlot::Series series(std::string name, std::span<const wire::Event> events, double origin_s,
                                        double unit_s) const;

 private:
  struct Point {
    double elapsed_s;
    double value;
    double margin;
  };

  struct Bin {
    Point low;
    Point high;
    void take(const Point& point);
  };

  std::vector<Bin> bins_;
  std::size_t per_bin_ = 1;
  std::size_t count_ = 0;
  bool has_values_ = false;
  bool has_margins_ = false;
};

/// The intervals of time in which a flag is set, in bounded memory: as it fills, the closest intervals merge.
class FlaggedIntervals {
 public:
  /// In order of time.
  void add(double elapsed_s, bool flagged);

  [[nodiscard]] std::size_t flagged_count() const { return flagged_count_; }

  /// In units of `unit_s`. Each runs from its first flagged time to its last.
  [[nodiscard]] std::vector<LinePlot::Interval> get_intervals(double unit_s) const;

 private:
  void merge_closest();

  std::vector<LinePlot::Interval> intervals_;
  std::size_t flagged_count_ = 0;
  bool previous_flagged_ = false;
};

struct TimeUnit {
  const char* name;
  double seconds;
};

/// The one that suits an axis of this length.
TimeUnit time_unit(double span_s);

}  // namespace eit
