// The problem classes of NAS CG, and the random matrix that each defines.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <keel/io.hpp>
#include <map>
#include <vector>

namespace examples {

struct NasClass {
  char name;
  int size;
  std::size_t nonzeros;  // Of each random vector.
  double shift;
  double published;
};

inline constexpr std::array<NasClass, 3> nas_classes{
    {{'S', 1400, 7, 10, 8.5971775078648}, {'W', 7000, 8, 12, 10.362595087124}, {'A', 14000, 11, 20, 17.130235054029}}};

/// A weighted sum of the outer products of sparse random vectors, with a shifted diagonal.
inline keel::SparseMatrix<double> nas_matrix(const NasClass& problem) {
  auto draw = [x = std::uint64_t{314159265}]() mutable {
    return static_cast<double>(x = x * 1220703125 % (1ULL << 46)) * 0x1p-46;
  };
  draw();
  const int n = problem.size;
  std::vector<std::map<int, double>> rows(n);
  for (int i = 0; i < n; ++i) {
    std::map<int, double> vector;
    while (vector.size() < problem.nonzeros) {
      const double value = draw();
      if (const int j = static_cast<int>(draw() * std::bit_ceil(static_cast<unsigned>(n))); j < n)
        vector.try_emplace(j, value);
    }
    vector[i] = 0.5;
    const double weight = std::pow(0.1, static_cast<double>(i) / n);
    for (const auto& [row, a] : vector) {
      for (const auto& [column, b] : vector) rows[row][column] += weight * a * b;
    }
    rows[i][i] += 0.1 - problem.shift;
  }

  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> columns;
  std::vector<double> values;
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      columns.push_back(column);
      values.push_back(value);
    }
    offsets.push_back(std::ssize(values));
  }
  return {n, n, keel::Array(std::move(offsets)), keel::Array(std::move(columns)), keel::Array(std::move(values))};
}

}  // namespace examples
