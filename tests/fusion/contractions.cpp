// A sum of products gets one plan whatever its spelling, and reads its operands where they lie.
#include "support/costs.hpp"

namespace keel::test {
namespace {

using Matrix = ArrayExpr<float, 2>;

Matrix ones(int64_t rows, int64_t columns) { return context().run(fill({rows, columns}, 1.0F)); }

Kernels large_product() {
  const bool has_routine = context().device().backend == "cpu" || context().device().backend == "cuda";
  return {has_routine ? "product" : "tile"};
}

std::vector<Matrix> spellings(const Matrix& a, const Matrix& b) {
  const auto m = a.extent(0), k = a.extent(1), n = b.extent(1);
  return {
      matmul(a, b),
      einsum<"ij,jk->ik">(a, b),
      einsum<"kj,ji->ki">(a, b),
      sum(replicate(a, Axis{2}, n) * replicate(b, Axis{0}, m), Axis{1}),
      sum(broadcast_to(transpose(b), {m, n, k}) * replicate(a, Axis{1}, n), Axis{2}),
      sum(generate({k, m, n}, [&](auto j, auto i, auto l) { return a(i, j) * b(j, l); }), Axis{0}),
      generate({m, n}, [&](auto i, auto l) { return dot(slice(a, i, Range{}), slice(b, Range{}, l)); }),
      generate({m, n}, [&](auto i, auto l) { return sum(generate(k, [&](auto j) { return b(j, l) * a(i, j); })); })};
}

TEST_CASE("each spelling of a matrix product gets the same kernels") {
  for (const auto& [shape, expected] : std::vector<std::pair<Shape<3>, Kernels>>{{{300, 400, 500}, large_product()},
                                                                                 {{3000, 400, 1}, {"fold"}},
                                                                                 {{1, 400, 3000}, {"fold"}},
                                                                                 {{3000, 3, 500}, {"map"}}}) {
    for (int number = 0; const Matrix& product : spellings(ones(shape[0], shape[1]), ones(shape[1], shape[2]))) {
      CAPTURE(shape, number++);
      CHECK(kernels_of(product) == expected);
      CHECK(gives(all(product == static_cast<float>(shape[1])), true));
    }
  }
}

TEST_CASE("transposes, slices, batches and 16-bit floats cost a product no copy") {
  const Matrix a = ones(400, 400);
  const ArrayExpr<float, 4> heads = context().run(fill({2, 5, 200, 200}, 1.0F));
  const ArrayExpr<half, 2> halves = context().run(cast<half>(a));
  CHECK(kernels_of(matmul(transpose(a), transpose(a))) == large_product());
  CHECK(kernels_of(einsum<"ij,jk->ki">(a, a)) == large_product());
  CHECK(kernels_of(matmul(slice(a, Range{7, 399}, Range{100, 400}), slice(a, Range{50, 350}, Range{}))) ==
        large_product());
  CHECK(kernels_of(einsum<"bhid,bhjd->bhij">(heads, heads)) == large_product());
  CHECK(kernels_of(matmul(heads, ones(200, 300))) == large_product());
  CHECK(kernels_of(matmul(ones(100, 200), heads)) == large_product());
  CHECK(kernels_of(matmul(halves, transpose(halves))) == large_product());
  if (context().device().backend == "cuda") CHECK(kernels_of(cast<half>(matmul(halves, halves))) == large_product());
}

TEST_CASE("a product with a vector, or of few terms, fuses with its neighbours") {
  const Matrix a = ones(3000, 400);
  const ArrayExpr<float> v = context().run(fill(400, 1.0F));
  CHECK(kernels_of(tanh(matmul(exp(a), v) + 1)) == Kernels{"fold"});
  CHECK(kernels_of(tanh(matmul(ones(3000, 3), ones(3, 500)) + 1)) == Kernels{"map"});
}

TEST_CASE("the profiler shows a routine with its line") {
  const Context own = make_context({.profile = true});
  const Matrix a = ones(400, 400);
  read_back(own.run(matmul(a, a)));
  const std::string line = "contractions.cpp:" + std::to_string(__LINE__ - 1);
  CHECK_THAT(own.report(), contains(large_product()[0]) && contains(line));
}

TEST_CASE("selection sorts only a small part of the elements") {
  constexpr int64_t n = 1 << 20;
  const Array<float> xs(std::vector<float>(n, 1));
  CHECK(cost_of(top_k(xs, 10)).peak_bytes < 5 * n);
  CHECK(cost_of(median(xs)).peak_bytes < 5 * n);
}

}  // namespace
}  // namespace keel::test
