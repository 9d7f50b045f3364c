#include "recon/preprocess/health/reciprocity.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "recon/preprocess/health/faults.h"

namespace eit {
namespace {

constexpr int kFewestChecks = 3;

/// A bad electrode stays bad until its error is below this share of the bar.
constexpr double kSuspectBar = 0.6;

/// The fewer checks remain, the less sure is their mean.
double caution(int checks_left) { return 1 + (15 + 100.0 / checks_left) / checks_left; }

}  // namespace

/// The readings under one drive, as a graph over the undriven electrodes and ground.
class Reciprocity::Drive {
 public:
  explicit Drive(int electrodes) : ground_(electrodes), edges_(electrodes + 1) {}

  void add(const Measurement& row, int index) {
    const auto driven = [&](int electrode) { return electrode == row.source || electrode == row.sink; };
    if (row.plus >= ground_ || driven(row.plus) || driven(row.minus)) return;
    const int minus = row.minus == kGround ? ground_ : row.minus;
    edges_[row.plus].push_back({minus, {index, 1}});
    edges_[minus].push_back({row.plus, {index, -1}});
  }

  /// The fewest rows that sum to U(plus) - U(minus), or none. Adds their electrodes to `used`.
  std::vector<Term> path(int plus, int minus, std::vector<int>& used) const {
    std::vector<Edge> back(edges_.size(), {-1, {}});
    std::vector<int> queue{plus};
    for (std::size_t next = 0; next < queue.size() && back[minus].to < 0; ++next) {
      for (const Edge& edge : edges_[queue[next]]) {
        if (back[edge.to].to >= 0) continue;
        back[edge.to] = {queue[next], edge.term};
        queue.push_back(edge.to);
      }
    }
    std::vector<Term> terms;
    if (back[minus].to < 0) return terms;
    for (int at = minus; at != plus; at = back[at].to) {
      terms.push_back(back[at].term);
      if (at != ground_ && !std::ranges::contains(used, at)) used.push_back(at);
    }
    return terms;
  }

 private:
  struct Edge {
    int to;
    Term term;
  };

  int ground_;
  std::vector<std::vector<Edge>> edges_;
};

/// Sums over the checks that remain, as electrodes are struck off.
class Reciprocity::Tally {
 public:
  struct Sum {
    double found = 0;
    double allowed = 0;
    int checks = 0;

    [[nodiscard]] double mean() const { return checks > 0 ? found / checks : 0; }
  };

  Tally(const Reciprocity& owner, const Errors& errors)
      : owner_(owner), errors_(errors), sums_(owner.using_.size()), struck_(owner.checks_.size()) {
    for (int check = 0; check < std::ssize(struck_); ++check) add(check, 1);
  }

  void strike(int electrode) {
    for (const int check : owner_.using_[electrode]) {
      if (struck_[check]++ == 0) add(check, -1);
    }
  }

  void restore(int electrode) {
    for (const int check : owner_.using_[electrode]) {
      if (--struck_[check] == 0) add(check, 1);
    }
  }

  [[nodiscard]] const Sum& of(int electrode) const { return sums_[electrode]; }
  [[nodiscard]] const Sum& all() const { return all_; }

 private:
  void add(int check, int sign) {
    const auto add_to = [&](Sum& sum) {
      sum.found += sign * errors_.found[check];
      sum.allowed += sign * errors_.allowed[check];
      sum.checks += sign;
    };
    add_to(all_);
    for (const int electrode : owner_.checks_[check].ends) add_to(sums_[electrode]);
  }

  const Reciprocity& owner_;
  const Errors& errors_;
  std::vector<Sum> sums_;
  Sum all_;
  std::vector<int> struck_;
};

Reciprocity::Reciprocity(const MeasurementTable& wired, int electrodes, const Exclusions& exclusions)
    : ending_at_(electrodes), using_(electrodes) {
  std::map<std::pair<int, int>, Drive> drives;
  for (int index = 0; index < std::ssize(wired); ++index) {
    const Measurement& row = wired[index];
    const auto is_involved = [&](const NoisyPair& pair) {
      return pair.affects(row) || pair.has_electrodes(row.source, row.sink);
    };
    if (exclusions.is_missing(index) || std::ranges::any_of(exclusions.noisy_pairs, is_involved)) continue;
    drives.try_emplace({row.source, row.sink}, electrodes).first->second.add(row, index);
  }
  for (auto one = drives.begin(); one != drives.end(); ++one) {
    for (auto other = std::next(one); other != drives.end(); ++other) {
      const auto [a, b] = one->first;
      const auto [c, d] = other->first;
      Check check{.ends = {a, b, c, d}, .used = {a, b, c, d}};
      check.terms = {one->second.path(c, d, check.used), other->second.path(a, b, check.used)};
      if (check.terms[0].empty() || check.terms[1].empty()) continue;
      const auto index = static_cast<int>(checks_.size());
      for (const int electrode : check.ends) ending_at_[electrode].push_back(index);
      for (const int electrode : check.used) using_[electrode].push_back(index);
      checks_.push_back(std::move(check));
    }
  }
  for (int electrode = 0; electrode < electrodes; ++electrode) {
    twin_.push_back(electrode);
    for (int other = 0; other < electrodes; ++other) {
      if (other != electrode && ending_at_[other] == ending_at_[electrode]) twin_.back() = other;
    }
  }
}

Reciprocity::Sides Reciprocity::sides(const Eigen::MatrixXd& volts) const {
  const Eigen::ArrayXXd zero = Eigen::ArrayXXd::Zero(std::ssize(checks_), volts.cols());
  Sides result{zero, zero, zero};
  for (Eigen::Index f = 0; f < zero.cols(); ++f) {
    for (Eigen::Index check = 0; check < zero.rows(); ++check) {
      const auto sum = [&](const std::vector<Term>& terms) {
        double total = 0;
        for (const Term& term : terms) {
          total += term.sign * volts(term.row, f);
          result.common(check, f) += std::abs(volts(term.row, f));
        }
        return total;
      };
      const auto& [first, second] = checks_[check].terms;
      result.first(check, f) = sum(first);
      result.second(check, f) = sum(second);
      result.common(check, f) /= static_cast<double>(first.size() + second.size());
    }
  }
  return result;
}

MeasurementTable Reciprocity::list_measurements() const {
  MeasurementTable table;
  for (const Check& check : checks_) table.push_back({check.ends[0], check.ends[1], check.ends[2], check.ends[3]});
  return table;
}

std::vector<int> Reciprocity::select_checks(const Faults& faults) const {
  std::vector<int> indices;
  for (int index = 0; index < std::ssize(checks_); ++index) {
    if (clear(checks_[index], faults, kGround)) indices.push_back(index);
  }
  return indices;
}

std::map<std::pair<int, int>, std::vector<Reciprocity::PairCheck>> Reciprocity::group_checks_by_pair(
    const Faults& faults) const {
  std::map<std::pair<int, int>, std::vector<PairCheck>> groups;
  for (const int index : select_checks(faults)) {
    const auto [a, b, c, d] = checks_[index].ends;
    groups[{a, b}].push_back({index, true});
    groups[{c, d}].push_back({index, false});
  }
  return groups;
}

bool Reciprocity::has_checks(int electrode) const { return std::ssize(ending_at_[electrode]) >= kFewestChecks; }

bool Reciprocity::singles_out(int electrode) const { return has_checks(electrode) && twin_[electrode] == electrode; }

bool Reciprocity::clear(const Check& check, const Faults& faults, int except) {
  return std::ranges::none_of(check.used, [&](int used) { return used != except && is_bad(faults[used]); });
}

double Reciprocity::mean(const Eigen::ArrayXd& by_check, int electrode, const Faults& faults) const {
  Tally::Sum sum;
  for (const int check : ending_at_[electrode]) {
    if (!clear(checks_[check], faults, electrode)) continue;
    sum.found += by_check[check];
    ++sum.checks;
  }
  return sum.mean();
}

double Reciprocity::mean(const Eigen::ArrayXd& by_check, const Faults& faults) const {
  const std::vector<int> checks = select_checks(faults);
  return checks.empty() ? 0 : by_check(checks).mean();
}

std::vector<int> Reciprocity::find_faulty_electrodes(const Errors& errors, const Faults& known,
                                                     const Faults& suspects) const {
  const auto electrodes = static_cast<int>(known.size());
  Tally tally(*this, errors);
  for (int electrode = 0; electrode < electrodes; ++electrode) {
    if (is_bad(known[electrode])) tally.strike(electrode);
  }
  const auto leniency = [&](int electrode) { return is_bad(suspects[electrode]) ? kSuspectBar : 1; };
  const auto level = [&](int electrode) {
    const Tally::Sum& sum = tally.of(electrode);
    return sum.checks >= 2 && sum.found > leniency(electrode) * sum.allowed ? sum.mean() : 0;
  };

  // One fault hides another, since it raises the error of the rest. So the worst are struck off in turn, and then the
  // list is cut after the last one that stood out from what remained.
  std::vector<int> struck;
  std::size_t kept = 0;
  double bar = 0;
  while (std::ssize(struck) <= electrodes / 3) {
    int worst = 0;
    for (int electrode = 1; electrode < electrodes; ++electrode) {
      if (level(electrode) > level(worst)) worst = electrode;
    }
    const double error = level(worst);
    if (error == 0) break;
    struck.push_back(worst);
    tally.strike(worst);
    if (tally.all().checks < kFewestChecks) break;
    const double rest = errors.contrast * caution(tally.all().checks) * tally.all().mean();
    if (error > leniency(worst) * rest) {
      kept = struck.size();
      bar = rest;
    }
  }
  for (; struck.size() > kept; struck.pop_back()) tally.restore(struck.back());

  // A good electrode between two bad ones has no good check, and is cleared once those two explain them all.
  std::vector<int> result;
  for (const int electrode : struck) {
    tally.restore(electrode);
    if (level(electrode) <= leniency(electrode) * bar) continue;
    tally.strike(electrode);
    result.push_back(electrode);
    if (twin_[electrode] != electrode) result.push_back(twin_[electrode]);
  }
  return result;
}

bool Reciprocity::systematic(const Sides& sides, int electrode, const Faults& faults) const {
  double errors = 0;
  double sizes = 0;
  double products = 0;
  for (const int index : ending_at_[electrode]) {
    const Check& check = checks_[index];
    if (!clear(check, faults, electrode)) continue;
    const bool drives_first = check.ends[0] == electrode || check.ends[1] == electrode;
    const auto driving = (drives_first ? sides.first : sides.second).row(index);
    const auto reading = (drives_first ? sides.second : sides.first).row(index);
    errors += (reading - driving).square().sum();
    sizes += driving.square().sum();
    products += ((reading - driving) * driving).sum();
  }
  constexpr double kExplained = 0.3;
  return products * products > kExplained * errors * sizes;
}

std::vector<std::vector<Reciprocity::Term>> Reciprocity::get_identities(const Faults& faults) const {
  std::vector<std::vector<Term>> identities;
  for (const Check& check : checks_) {
    if (!clear(check, faults, -1)) continue;
    std::vector<Term>& terms = identities.emplace_back(check.terms[0]);
    for (const auto [row, sign] : check.terms[1]) terms.push_back({row, -sign});
  }
  return identities;
}

}  // namespace eit
