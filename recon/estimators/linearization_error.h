#pragma once

#include <Eigen/Core>
#include <future>
#include <vector>

#include "recon/estimators/jacobian_svd.h"

namespace eit {

/// What the linear model gets wrong about an image, from full forward solves that run in the thread pool. Taking it
/// out of the data makes the linear fit converge to the nonlinear one, of the image after sharpen_edges().
class LinearizationError {
 public:
  struct Options {
    /// The fraction of each new solution that is adopted. With all of it, strong objects make the error oscillate. So
    /// it is also divided by 1 + relaxation_slope |error| / |signal|, since the true model can be that much steeper
    /// than the linear one.
    float relaxation = 0.55F;
    float relaxation_slope = 5;
    /// The change between two solves is the error's own uncertainty. It counts this many times,
    float uncertainty_factor = 1.5F;
    /// and decays by this factor with each solve.
    float uncertainty_decay = 0.8F;
  };

  struct Solution {
    Eigen::MatrixXf error;    ///< [mode, frequency]
    Eigen::MatrixXf objects;  ///< The data that it was solved for.

    static void serialize(auto& self, auto& archive) { archive(self.error, self.objects); }
  };

  struct State {
    Solution adopted;
    Solution pending;  ///< Empty if there is none.
    float damping = 0;

    static void serialize(auto& self, auto& archive) { archive(self.adopted, self.pending, self.damping); }
  };

  /// Both must outlive this. `state` is empty, or from get_state() with the same modes.
  LinearizationError(const ImageProblem& problem, const JacobianSvd& svd, State state);
  /// Waits for the pending solve.
  ~LinearizationError();

  /// True while a solve runs, so that refresh() would wait.
  [[nodiscard]] bool is_busy() const;

  /// Adopts the last solve, and starts one for `contrast`, [pixel, frequency], which is the image of `data`.
  void refresh(Eigen::MatrixXf contrast, const ModalData& data);

  /// As Solution::error. It is of second order in the image, and fades as `data` departs from what it was solved for,
  /// so that an object leaves no trail.
  [[nodiscard]] Eigen::MatrixXf get_error(const ModalData& data) const;

  /// The error's uncertainty, for JacobianSvd::apply_damping().
  [[nodiscard]] float get_damping() const { return damping_; }

  /// A solve that runs is awaited if `waits`, and otherwise left out.
  [[nodiscard]] State get_state(bool waits) const;

 private:
  [[nodiscard]] Eigen::MatrixXf solve(const Eigen::MatrixXf& contrast, const Eigen::VectorXd& reference_residual) const;

  /// In frequency difference the objects are there at the reference frequency too. They are taken to be a multiple of
  /// the strongest image: the one that best explains the reference's residual. `contrast` and the result are by
  /// inside pixel.
  [[nodiscard]] Eigen::VectorXf estimate_reference_conductivity(const Eigen::MatrixXf& contrast,
                                                                const Eigen::VectorXd& reference_residual) const;

  Options options_;
  const ForwardOperator& model_;
  Mode mode_;
  const JacobianSvd& svd_;
  std::vector<int> inside_;
  Solution adopted_;
  float damping_;
  std::shared_future<Solution> pending_;
};

}  // namespace eit
