#pragma once

#include <Eigen/SparseCore>
#include <vector>

#include "protocol/types/frame_set.h"

/// The covariance of the measurements' errors, up to a factor, as a lower triangular matrix that whitens them. It is 0
/// outside `rows`. `uniform` is the model's empty sensor; both shapes give its median measurement the same variance.
namespace eit {

/// Independent errors with measurement_weights(). It suits an instrument whose own errors outweigh its noise.
Eigen::SparseMatrix<double> whiten_proportional_errors(const Eigen::VectorXd& uniform, const std::vector<int>& rows);

/// Noise of one level on every reading. If `is_single_ended`, two differences that share a reading are correlated.
Eigen::SparseMatrix<double> whiten_reading_noise(const Eigen::VectorXd& uniform, const std::vector<int>& rows,
                                                 const MeasurementTable& table, bool is_single_ended);

/// True if the reciprocity errors of `values`, [measurement, frequency], are no larger in the large measurements than
/// in the small ones, so that whiten_reading_noise() describes them. False if the table has few reciprocal pairs.
bool has_only_reading_noise(const Eigen::MatrixXcd& values, const std::vector<int>& rows,
                            const MeasurementTable& table);

}  // namespace eit
