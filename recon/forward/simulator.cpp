#include "recon/forward/simulator.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "recon/forward/deformation.h"
#include "recon/forward/electrode_model.h"
#include "recon/forward/four_terminal.h"
#include "recon/math/median.h"

namespace eit {
namespace {

constexpr Resolution kFineDisc{.core = 0.016, .edge = 0.03, .growth = 0.25};
constexpr Resolution kFineWell{.core = 0.028, .edge = 0.17, .growth = 0.4, .rise = 0.05};
constexpr Resolution kMediumWell{.core = 0.045, .edge = 0.27, .growth = 0.55, .rise = 0.07};

/// Between two neighbouring electrodes, in the medium alone. It sets the medium's conductivity.
constexpr double kNeighbourOhms = 4000;

/// The heights from `low` to `high`.
struct Span {
  double low = 0;
  double high = 0;
};

/// Finds how much of a piece of the sensor each of a scene's objects fills.
class Sampler {
 public:
  Sampler(const Sensor& sensor, const Scene& scene)
      : objects_(scene.inclusions),
        well_(sensor.shape == Sensor::Shape::kWell),
        layer_(well_ ? sensor.radii(sensor.layer_mm) : 1) {
    for (const Inclusion& object : objects_)
      turns_.emplace_back(std::cos(object.angle_rad), std::sin(object.angle_rad));
  }

  [[nodiscard]] Span layer() const { return {0, layer_}; }

  /// False if no object can come within `reach` of a point.
  [[nodiscard]] bool near(const Eigen::Vector2d& point, double reach) const {
    return std::ranges::any_of(objects_, [&](const Inclusion& object) {
      const bool sphere = object.shape == Inclusion::Shape::kSphere;
      const double size = Eigen::Vector2d(object.half_width, sphere ? 0 : object.half_height).norm();
      return (point - Eigen::Vector2d(object.x, object.y)).norm() < size + reach;
    });
  }

  /// Adds, for each object, `weight` times its share of the vertical line through a point.
  void add(const Eigen::Vector2d& point, Span line, double weight, Eigen::Ref<Eigen::VectorXd> shares) const {
    double free = 1;
    for (auto i = std::ssize(objects_) - 1; i >= 0 && free > 0; --i) {
      const Span span = extent(i, point);
      const double length = std::min(span.high, line.high) - std::max(span.low, line.low);
      const double share = std::clamp(length / (line.high - line.low), 0.0, free);
      shares[i] += weight * share;
      free -= share;
    }
  }

  /// Of each object.
  [[nodiscard]] Eigen::VectorXcd get_admittivities(std::size_t frequency) const {
    Eigen::VectorXcd values(objects_.size());
    for (Eigen::Index i = 0; i < values.size(); ++i) {
      const Inclusion& object = objects_[i];
      values[i] = {object.conductivity.at(frequency),
                   object.susceptance.empty() ? 0 : object.susceptance.at(frequency)};
    }
    return values;
  }

 private:
  [[nodiscard]] Span extent(std::size_t index, const Eigen::Vector2d& point) const {
    const Inclusion& object = objects_[index];
    const Eigen::Vector2d offset = point - Eigen::Vector2d(object.x, object.y);
    const Eigen::Vector2d& turn = turns_[index];
    const double u = offset.dot(turn) / object.half_width;
    const double v = (offset.y() * turn.x() - offset.x() * turn.y()) / object.half_height;
    const auto flat = [&](bool inside) { return Span{0, inside ? object.top * layer_ : 0}; };
    switch (object.shape) {
      case Inclusion::Shape::kEllipse:
        return flat(u * u + v * v <= 1);
      case Inclusion::Shape::kBox:
        return flat(std::abs(u) <= 1 && std::abs(v) <= 1);
      case Inclusion::Shape::kTriangle:
        return flat(v >= -1 && 2 * std::abs(u) <= 1 - v);
      case Inclusion::Shape::kSphere:
        break;
    }
    const double radius = object.half_width;
    const double half_chord = std::sqrt(std::max(0.0, radius * radius - offset.squaredNorm()));
    return well_ ? Span{radius - half_chord, radius + half_chord} : flat(half_chord > 0);
  }

  const std::vector<Inclusion>& objects_;
  bool well_;
  double layer_;
  std::vector<Eigen::Vector2d> turns_;
};

/// [object, cell]
Eigen::MatrixXd cell_shares(const Mesh& mesh, const Sampler& sampler, Eigen::Index objects) {
  constexpr int kCuts = 4;
  Eigen::MatrixXd shares = Eigen::MatrixXd::Zero(objects, mesh.cells());
  for (int triangle = 0; triangle < mesh.triangles(); ++triangle) {
    const auto [a, b, c] = mesh.plan.elements[triangle];
    const Eigen::Vector2d& corner = mesh.plan.nodes[a];
    const Eigen::Vector2d u = mesh.plan.nodes[b] - corner;
    const Eigen::Vector2d v = mesh.plan.nodes[c] - corner;
    if (!sampler.near(corner, std::max(u.norm(), v.norm()))) continue;
    for (int layer = 0; layer < mesh.layers(); ++layer) {
      const auto get_height = [&](int level) {
        return (mesh.get_height(level, a) + mesh.get_height(level, b) + mesh.get_height(level, c)) / 3;
      };
      const Span line = mesh.levels.empty() ? sampler.layer() : Span{get_height(layer), get_height(layer + 1)};
      // The centres of the equal triangles that the cuts make: those beyond the diagonal fold back as inverted ones.
      for (int i = 0; i < kCuts * kCuts; ++i) {
        Eigen::Array2d at = (Eigen::Array2i(i / kCuts, i % kCuts).cast<double>() + 1.0 / 3) / kCuts;
        if (at.sum() > 1) at = 1 - at;
        sampler.add(corner + at[0] * u + at[1] * v, line, 1.0 / (kCuts * kCuts),
                    shares.col(layer * mesh.triangles() + triangle));
      }
    }
  }
  return shares;
}

}  // namespace

struct Simulator::State {
  Sensor sensor;
  std::vector<double> frequencies_hz;
  double contact;
  ElectrodeModel model;
  MeasurementTable wired;
  double volts_per_unit = 0;
  FrameSet empty_frame;
  double median_volts = 0;

  /// By frequency, for a medium of conductivity 1.
  [[nodiscard]] std::vector<Eigen::MatrixXcd> compute_impedances(const ElectrodeModel& solver,
                                                                 const Scene& scene) const {
    const Sampler sampler(sensor, scene);
    const Eigen::MatrixXd shares = cell_shares(solver.mesh(), sampler, std::ssize(scene.inclusions));
    const int dimensions = sensor.shape == Sensor::Shape::kWell ? 3 : 2;
    Eigen::MatrixXcd cells(solver.mesh().cells(), frequencies_hz.size());
    for (Eigen::Index f = 0; f < cells.cols(); ++f) {
      Eigen::VectorXcd objects = sampler.get_admittivities(f);
      for (std::complex<double>& value : objects) value = polarisation(value, dimensions);
      cells.col(f) = shares.transpose() * objects;
      for (std::complex<double>& value : cells.col(f)) value = 1.0 + change_of(value, dimensions);
    }
    const Eigen::MatrixXcd contacts = compute_contacts(sensor, frequencies_hz, scene, contact);
    if (!scene.imperfections.electrodes.empty() || !cells.imag().isZero(0)) {
      return solver.compute_impedances(cells, contacts);
    }
    std::vector<Eigen::MatrixXcd> impedances(cells.cols());
    for (Eigen::Index f = 0; f < cells.cols(); ++f) {
      if (f > 0 && cells.col(f) == cells.col(f - 1)) {
        impedances[f] = impedances[f - 1];
      } else {
        impedances[f] = solver.impedance(cells.col(f).real(), contacts(0, f).real());
      }
    }
    return impedances;
  }

  [[nodiscard]] FrameSet read_channels(const std::vector<Eigen::MatrixXcd>& impedances, const Scene& scene) const {
    const Imperfections& state = scene.imperfections;
    FrameSet frame;
    for (std::size_t f = 0; f < impedances.size(); ++f) {
      const std::complex<double> scale =
          volts_per_unit / scene.medium * (state.frequency_gains.empty() ? 1.0 : state.frequency_gains.at(f));
      for (const Measurement& row : wired) {
        const auto get_potential = [&](int electrode) {
          return impedances[f](electrode, row.source) - impedances[f](electrode, row.sink);
        };
        const auto read_channel = [&](int electrode) -> std::complex<double> {
          if (electrode == kGround || electrode >= sensor.electrodes) return 0;
          const std::complex<double> gain = state.electrodes.empty() ? 1.0 : state.electrodes[electrode].gain;
          return gain * (get_potential(electrode) - (get_potential(row.source) + get_potential(row.sink)) / 2.0);
        };
        frame.volts.emplace_back(scale * (read_channel(row.plus) - read_channel(row.minus)));
      }
    }
    return frame;
  }
};

Simulator::Simulator(const Sensor& sensor, const Layout& layout, double current_a, double contact,
                     MeshDensity density) {
  const FourTerminal four_terminal(sensor, layout.table);
  const Resolution& well = density == MeshDensity::kFine ? kFineWell : kMediumWell;
  const Resolution& resolution = sensor.shape == Sensor::Shape::kWell ? well : kFineDisc;
  state_ =
      std::make_unique<State>(State{sensor, layout.frequencies_hz, contact, ElectrodeModel(Mesh(sensor, resolution))});
  State& s = *state_;
  for (const Measurement& row : layout.table) s.wired.push_back(sensor.wired(row));
  const Eigen::MatrixXd impedance = s.model.impedance(Eigen::VectorXd::Ones(s.model.mesh().cells()), contact);
  s.volts_per_unit = current_a * kNeighbourOhms / measurements(impedance, {{0, 1, 0, 1}})[0];
  s.empty_frame = s.read_channels(std::vector<Eigen::MatrixXcd>(s.frequencies_hz.size(), impedance), {});
  const Eigen::VectorXd sizes = s.volts_per_unit * measurements(impedance, four_terminal.table()).cwiseAbs();
  s.median_volts = median(sizes);
}

Simulator::~Simulator() = default;

FrameSet Simulator::measure(const Scene& scene) const {
  const State& s = *state_;
  const bool is_nominal = scene.depth == 1 && scene.imperfections == Imperfections{};
  if (is_nominal && scene.inclusions.empty() && scene.medium == 1 && scene.contact == 1) return s.empty_frame;
  std::optional<ElectrodeModel> deformed;
  if (!is_nominal) deformed.emplace(deform_mesh(s.model.mesh(), s.sensor, scene));
  return s.read_channels(s.compute_impedances(deformed ? *deformed : s.model, scene), scene);
}

void Simulator::add_noise(FrameSet& frame, double snr_db, std::mt19937& random) const {
  std::normal_distribution<float> noise(0, state_->median_volts * std::pow(10, -snr_db / 20));
  const MeasurementTable& table = state_->wired;
  for (std::size_t i = 0; i < frame.volts.size(); ++i) {
    // Two single-ended values make one measurement, and share its noise.
    const float share = table[i % table.size()].minus == kGround ? std::sqrt(0.5F) : 1;
    frame.volts[i] += share * std::complex<float>{noise(random), noise(random)};
  }
}

std::vector<float> Simulator::truth(const Scene& scene, Grid grid) const {
  constexpr int kCuts = 8;
  const Sampler sampler(state_->sensor, scene);
  const Grid fine{grid.size * kCuts};
  const std::size_t area = grid.size * grid.size;
  std::vector<float> images(state_->frequencies_hz.size() * area);
  for (const int pixel : grid.inside_pixels()) {
    const int row = pixel / grid.size;
    const int column = pixel % grid.size;
    if (!sampler.near({grid.x(column), grid.y(row)}, 2.0 / grid.size)) continue;
    Eigen::VectorXd shares = Eigen::VectorXd::Zero(std::ssize(scene.inclusions));
    for (int i = 0; i < kCuts * kCuts; ++i) {
      const Eigen::Vector2d point(fine.x(column * kCuts + i % kCuts), fine.y(row * kCuts + i / kCuts));
      sampler.add(point, sampler.layer(), 1.0 / (kCuts * kCuts), shares);
    }
    for (std::size_t frequency = 0; frequency < state_->frequencies_hz.size(); ++frequency) {
      images[frequency * area + pixel] = shares.dot(sampler.get_admittivities(frequency).real()) - shares.sum();
    }
  }
  return images;
}

}  // namespace eit
