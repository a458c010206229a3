// Right answers from plain C++ on the host. Inputs are hashed again from their indices, so nothing is read back.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "workloads/workloads.hpp"

namespace keel::bench {

/// The indices to check among `n`, ascending: both ends, and some at random.
inline std::vector<std::int64_t> sample_indices(std::int64_t n, int random_ones = 12) {
  std::vector<std::int64_t> indices{0, n - 1};
  for (int k = 0; k < random_ones; ++k) indices.push_back(bits(99, k) % n);
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

/// Expects `f(i)` at the sampled indices of the first result.
std::vector<Expected> expect_each(std::int64_t n, double tolerance, const auto& f) {
  std::vector<Expected> expected;
  for (const std::int64_t i : sample_indices(n)) expected.push_back({{0, i}, static_cast<double>(f(i)), tolerance});
  return expected;
}

/// `f(begin)`, ..., `f(end - 1)`, combined in order. Long ranges use all cores.
template <class T, class F, class Op>
T host_fold(std::int64_t begin, std::int64_t end, T neutral, const F& f, const Op& op) {
  const auto serial = [&](std::int64_t first, std::int64_t last) {
    T result = neutral;
    for (std::int64_t i = first; i < last; ++i) result = op(result, f(i));
    return result;
  };
  static const std::int64_t cores = std::thread::hardware_concurrency();  // Each asking reads a file.
  const std::int64_t n = end - begin, threads = std::min(cores, n >> 16);
  if (threads < 2) return serial(begin, end);
  std::vector<std::future<T>> parts(threads);
  for (std::int64_t k = 0; k < threads; ++k) {
    parts[k] = std::async(std::launch::async, serial, begin + n * k / threads, begin + n * (k + 1) / threads);
  }
  T result = neutral;
  for (auto& part : parts) result = op(result, part.get());
  return result;
}

double host_sum(std::int64_t begin, std::int64_t end, const auto& f) {
  return host_fold(begin, end, 0.0, f, std::plus<>{});
}

inline double noise_sum(std::int64_t begin, std::int64_t end) {
  return host_sum(begin, end, [](std::int64_t i) { return noise(0, i); });
}

/// For a `float` sum of `n` noise elements in any order: a thousandth of its usual size.
inline double sum_tolerance(std::int64_t n) { return 3e-4 * std::sqrt(static_cast<double>(n)); }

}  // namespace keel::bench
