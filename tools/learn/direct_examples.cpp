#include "tools/learn/direct_examples.h"

#include <algorithm>
#include <complex>
#include <numbers>

#include "recon/estimators/contrast.h"
#include "recon/estimators/direct.h"
#include "recon/math/parallel.h"
#include "recon/math/random_generator.h"
#include "recon/preprocess/reference.h"

namespace eit {
namespace {

using Point = std::complex<double>;

constexpr double kStrongest = 1.8;

Point direction(RandomGenerator& random) { return std::polar(1.0, random.draw_uniform(0, 2 * std::numbers::pi)); }

/// An ellipse whose outline may have three and four gentle lobes. Lengths are in radii.
struct Blob {
  explicit Blob(RandomGenerator& random) : radius(random.draw_log_uniform(0.07, 0.42)), turn(direction(random)) {
    stretch = std::sqrt(random.draw_bernoulli(0.4) ? 1 : random.draw_log_uniform(1, 2.5));
    centre = direction(random) * std::sqrt(random.draw_uniform(0, 1)) * (0.97 - radius);
    if (random.draw_bernoulli(0.4)) {
      for (Point& lobe : lobes) lobe = direction(random) * random.draw_uniform(0, 0.12);
    }
    domed = random.draw_bernoulli(0.08);
  }

  void draw(float contrast, Grid grid, Eigen::MatrixXf& image) const {
    const double reach = 1.3 * radius * stretch + 2.0 / grid.size;
    for (int pixel = 0; pixel < image.size(); ++pixel) {
      const Point offset = Point(grid.x(pixel % grid.size), grid.y(pixel / grid.size)) - centre;
      if (std::norm(offset) > reach * reach) continue;
      const Point turned = offset * turn;
      const Point round(turned.real() / stretch, turned.imag() * stretch);
      const double distance = std::sqrt(std::norm(round)) + 1e-9;
      const Point way = round / distance;
      const double edge = radius * (1 + (way * way * way * (lobes[0] + lobes[1] * way)).real());
      const double cover = std::clamp(0.5 + (edge - distance) * grid.size / 2, 0.0, 1.0);
      const double depth = domed ? std::sqrt(std::max(0.0, 1 - distance * distance / (edge * edge))) : 1;
      image(pixel) += static_cast<float>(cover * (depth * contrast - image(pixel)));
    }
  }

  double radius;
  Point turn;
  double stretch;  ///< The long axis is this many radii, and the short one its inverse.
  Point centre;
  std::array<Point, 2> lobes{};
  bool domed;  ///< Like a spheroid seen from above.
};

/// [pixel, 1]: the contrast of a few blobs, which seldom touch.
Eigen::MatrixXf random_scene(RandomGenerator& random, Grid grid) {
  Eigen::MatrixXf image = Eigen::MatrixXf::Zero(grid.size * grid.size, 1);
  const double strength =
      random.draw_bernoulli(0.7) ? random.draw_uniform(0.4, 1.3 * kStrongest) : random.draw_log_uniform(0.01, 0.4);
  const double resisting = random.draw_bernoulli(0.5) ? 1 : 0.4;
  const int count = random.draw_bernoulli(0.02) ? 0 : 1 + random.draw_index(4) + (random.draw_bernoulli(0.1) ? 2 : 0);
  std::vector<Blob> blobs;
  for (int attempt = 0; std::ssize(blobs) < count && attempt < 30; ++attempt) {
    const Blob blob(random);
    const auto touches = [&](const Blob& other) {
      return std::abs(blob.centre - other.centre) < blob.radius * blob.stretch + other.radius * other.stretch;
    };
    if (std::ranges::any_of(blobs, touches) && !random.draw_bernoulli(0.05)) continue;
    const double size = std::min(kStrongest, strength * random.draw_uniform(0.3, 1));
    blobs.push_back(blob);
    blob.draw(static_cast<float>(random.draw_bernoulli(resisting) ? -size : size), grid, image);
  }
  return image;
}

class Maker {
 public:
  Maker(const Sensor& sensor, const MeasurementTable& table, Grid grid)
      : table_(table),
        model_(sensor, table, grid),
        problem_{
            .model = model_, .table = table_, .sensor = sensor, .imaging = {.grid = grid.size}, .frequency_count = 1},
        inside_(grid.inside_pixels()),
        rows_(list_all_rows(std::ssize(table))),
        reference_(model_.uniform(), model_.uniform(), rows_, {}),
        noise_model_(DataSubspace(model_, grid, rows_), {}, Eigen::Vector2d::Ones()),
        svd_(problem_, noise_model_, 0, {}) {}

  void make(RandomGenerator random, int row, redn::Batch& batch) const {
    const Eigen::MatrixXf scene = random_scene(random, problem_.grid());
    const ModalData data = svd_.analyze(measure(scene, random));
    const DirectNetwork::Inputs inputs = DirectNetwork::make_inputs(svd_, data, problem_.grid());
    batch.inputs.row(row) = inputs.values;
    batch.targets.row(row)(inside_) = scene.col(0)(inside_).transpose() / inputs.amplitude[0];
  }

 private:
  PreprocessedFrame measure(const Eigen::MatrixXf& scene, RandomGenerator& random) const {
    const Eigen::VectorXf conductivity = relative_change(scene).col(0)(inside_).array() + 1;
    Eigen::VectorXd change = model_.solve({conductivity.data(), inside_.size()}) - model_.uniform();
    const Eigen::VectorXd& weights = svd_.weights();
    const double signal = std::max(1e-5, std::sqrt(change.cwiseProduct(weights).array().square().mean()));

    // An electrode that is not quite as modelled errs in all its measurements alike, and keeps them reciprocal.
    const double model_error = random.draw_bernoulli(0.5) ? 0 : random.draw_log_uniform(0.005, 0.08);
    std::vector<double> errors(problem_.sensor.electrodes);
    for (double& error : errors) error = model_error / 2 * random.draw_normal();
    const double noise = signal * random.draw_log_uniform(0.003, random.draw_bernoulli(0.8) ? 0.1 : 1.5);
    const bool white = random.draw_bernoulli(0.6);
    const double typical = 1 / weights.maxCoeff();
    for (Eigen::Index i = 0; i < change.size(); ++i) {
      const Measurement& row = table_[i];
      change[i] *= 1 + errors[row.source] + errors[row.sink] + errors[row.plus] + errors[row.minus];
      change[i] += noise * random.draw_normal() * (white ? typical : 1 / weights[i]);
    }
    PreprocessedFrame frame = reference_.compare(model_.uniform() + change, rows_);
    frame.noise_limit = Eigen::VectorXd::Ones(1);
    return frame;
  }

  MeasurementTable table_;
  ForwardOperator model_;
  ImageProblem problem_;
  std::vector<int> inside_;
  std::vector<int> rows_;
  Reference reference_;
  NoiseModel noise_model_;
  JacobianSvd svd_;
};

}  // namespace

redn::Examples direct_examples(const Sensor& sensor, const MeasurementTable& table, Grid grid, int seed) {
  return [maker = std::make_shared<const Maker>(sensor, table, grid), area = grid.size * grid.size, seed](int step) {
    redn::Batch batch{RowMatrix(redn::kBatchSize, DirectNetwork::kInputs * area),
                      RowMatrix::Zero(redn::kBatchSize, area)};
    parallel_for(redn::kBatchSize,
                 [&](int row) { maker->make({RandomGenerator::Use::kTraining, seed, step, row}, row, batch); });
    return batch;
  };
}

}  // namespace eit
