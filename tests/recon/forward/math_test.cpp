#include <Eigen/Cholesky>
#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "recon/math/dense.h"
#include "recon/math/parallel.h"

namespace eit {
namespace {

Eigen::MatrixXd draw_matrix(int rows, int columns, std::mt19937& random) {
  Eigen::MatrixXd matrix(rows, columns);
  for (double& value : matrix.reshaped()) value = std::normal_distribution()(random);
  return matrix;
}

}  // namespace

TEST_CASE("the dense products agree with Eigen's, for any shape and for blocks of larger matrices") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto draw_size = [&](int limit) { return std::uniform_int_distribution(0, limit)(random); };
    const int extra = trial == 0 ? 260 : 0;  // Enough to be split into blocks.
    const int rows = extra + draw_size(40), depth = extra + draw_size(220), columns = extra + draw_size(11);
    const Eigen::MatrixXd whole = draw_matrix(rows + 3, depth, random), right = draw_matrix(depth, columns, random);
    const Eigen::MatrixXd left = whole.middleRows(1, rows), expected = left.lazyProduct(right);
    CAPTURE(rows, depth, columns);
    CHECK((multiply(whole.middleRows(1, rows), right) - expected).norm() < 1e-10);
    CHECK((multiply_transposed(left.transpose(), right) - expected).norm() < 1e-10);
  }
}

TEST_CASE("eliminate_pivots gives the Cholesky factor and the Schur complement") {
  std::mt19937 random(2);
  for (const auto& [size, pivots] : {std::pair{1, 1}, {5, 0}, {9, 1}, {23, 23}, {37, 12}, {230, 201}}) {
    const Eigen::MatrixXd root = draw_matrix(size, 2 * size, random), matrix = root.lazyProduct(root.transpose());
    Eigen::MatrixXd expected = matrix.llt().matrixL();
    const Eigen::MatrixXd rest = expected.bottomRightCorner(size - pivots, size - pivots);
    expected.bottomRightCorner(size - pivots, size - pivots) = rest.lazyProduct(rest.transpose());
    Eigen::MatrixXd result = matrix.triangularView<Eigen::Lower>();
    eliminate_pivots(result, pivots);
    CAPTURE(size, pivots);
    CHECK(Eigen::MatrixXd((result - expected).triangularView<Eigen::Lower>()).norm() < 1e-12 * matrix.norm());
  }
}

TEST_CASE("parallel_for visits each index once, nested in tasks and from several threads") {
  constexpr int kThreadCount = 4, kCount = 30;
  std::vector<std::atomic<int>> visits(kCount * kCount);
  const auto visit_all = [&] {
    parallel_for(kCount, [&](int row) { parallel_for(kCount, [&](int column) { ++visits[row * kCount + column]; }); });
  };
  std::vector<std::jthread> threads(kThreadCount);
  for (std::jthread& thread : threads) thread = std::jthread([&] { start_task(visit_all).get(); });
  threads.clear();
  CHECK(std::ranges::all_of(visits, [](const std::atomic<int>& count) { return count == kThreadCount; }));
}

TEST_CASE("parallel_for rethrows an exception after its running calls have returned") {
  std::atomic<int> running_count = 0;
  const auto work = [&](int index) {
    if (index == 5) throw std::range_error("index 5");
    ++running_count;
    std::this_thread::yield();
    --running_count;
  };
  CHECK_THROWS_AS(parallel_for(1000, work), std::range_error);
  CHECK(running_count == 0);
}

}  // namespace eit
