// Matrix products and Fourier transforms.
#include <numbers>

#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {
namespace {

using Matrices = ArrayExpr<float, 3>;

Matrices noise_matrices(std::uint32_t input, std::int64_t batches, std::int64_t rows, std::int64_t columns) {
  return reshape(noise_array(input, batches * rows * columns), {batches, rows, columns});
}

/// Element `k` of the product of inputs 0 and 1.
double product_at(ProductShape shape, std::int64_t k) {
  const std::int64_t row = k / shape.columns, first = row / shape.rows * shape.depth;
  return host_sum(0, shape.depth, [&](auto m) {
    return double{noise(0, row * shape.depth + m)} * noise(1, (first + m) * shape.columns + k % shape.columns);
  });
}

/// Too tight for TF32, whose error is about twice this.
double product_tolerance(std::int64_t depth) { return 1e-5 * std::sqrt(static_cast<double>(depth)); }

}  // namespace

Workload matrix_product(ProductShape shape) {
  const auto [batches, rows, depth, columns] = shape;
  return {{"matmul", rows, columns, depth, {static_cast<std::int32_t>(batches)}},
          expect_each(batches * rows * columns, product_tolerance(depth),
                      [&](std::int64_t k) { return product_at(shape, k); }),
          compiled([](const Matrices& a, const Matrices& b) { return matmul(a, b); },
                   noise_matrices(0, batches, rows, depth), noise_matrices(1, batches, depth, columns))};
}

Workload half_product(std::int64_t side) {
  using Halves = ArrayExpr<half, 2>;
  return {{"half_matmul", side, side},
          expect_each(side * side, 30 * product_tolerance(side),
                      [&](std::int64_t k) {
                        return product_at({1, side, side, side}, k);
                      }),
          compiled([](const Halves& a, const Halves& b) { return cast<half>(matmul(a, b)); },
                   cast<half>(noise_grid(side, side)), cast<half>(noise_grid(side, side, 1)))};
}

Workload gram_matrix(std::int64_t rows, std::int64_t columns) {
  const auto entry = [&](std::int64_t k) {
    return host_sum(0, rows, [&](auto m) {
      return double{noise(0, m * columns + k / columns)} * noise(0, m * columns + k % columns);
    });
  };
  return {{"gram", rows, columns},
          expect_each(columns * columns, 1e-5 * static_cast<double>(rows), entry),
          compiled([](const ArrayExpr<float, 2>& a) { return matmul(transpose(a), a); }, noise_grid(rows, columns))};
}

Workload attention(std::int64_t heads, std::int64_t length) {
  constexpr std::int64_t width = 64;
  const auto entry = [&](std::int64_t k) {
    const std::int64_t query = k / width, first = query / length * length;
    const auto weight = [&](std::int64_t key) {
      return std::exp(
          host_sum(0, width, [&](auto m) { return double{noise(0, query * width + m)} * noise(1, key * width + m); }));
    };
    return host_sum(first, first + length, [&](auto key) { return weight(key) * noise(2, key * width + k % width); }) /
           host_sum(first, first + length, weight);
  };
  const auto program = [](const Matrices& q, const Matrices& k, const Matrices& v) {
    return matmul(keel::softmax(einsum<"hid,hjd->hij">(q, k)), v);
  };
  const auto input = [&](std::uint32_t number) { return noise_matrices(number, heads, length, width); };
  return {{"attention", length, width, heads},
          expect_each(heads * length * width, 1e-5, entry),
          compiled(program, input(0), input(1), input(2))};
}

Workload spectrum(std::int64_t side) {
  const std::int64_t half = side / 2 + 1;
  const auto real_part = [&](std::int64_t k) {
    return host_sum(0, side * side, [&](auto m) {
      const std::int64_t turns = (m / side * (k / half) + m % side * (k % half)) % side;
      return noise(0, m) * std::cos(2 * std::numbers::pi * static_cast<double>(turns) / static_cast<double>(side));
    });
  };
  return {{"spectrum", side, side},
          expect_each(side * half, sum_tolerance(side * side), real_part),
          compiled(
              [](const ArrayExpr<float, 2>& grid) {
                return real(rfft(grid, Axes{0, 1}));
              },
              noise_grid(side, side))};
}

}  // namespace keel::bench
