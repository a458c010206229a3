// Sums of products beside plain loops. The elements are small whole numbers, so every order of a sum is exact.
#include <complex>
#include <map>

#include "support/checks.hpp"

namespace keel::test {
namespace {

template <class T, std::size_t R>
Array<T, R> small_numbers(const Shape<R>& shape, int seed) {
  return by_position(shape,
                     [&](int64_t i) { return static_cast<T>(static_cast<float>(noise_below(7, i * 31 + seed) - 3)); });
}

/// The definition of `einsum`, as loops over all letters. `letters` has those of each operand and then of the result.
template <class T, std::size_t R, class... Us, std::size_t... Rs>
Array<T, R> by_loops(const std::vector<std::string>& letters, const Array<Us, Rs>&... operands) {
  std::map<char, int64_t> extents;
  std::vector<std::vector<T>> elements;
  const auto note = [&](const auto& operand) {
    for (std::size_t k = 0; k < operand.rank; ++k) extents[letters[elements.size()][k]] = operand.shape()[k];
    const auto values = operand.to_vector();
    elements.emplace_back(values.begin(), values.end());
  };
  (note(operands), ...);
  Shape<R> shape{};
  for (std::size_t k = 0; k < R; ++k) shape[k] = extents[letters.back()[k]];
  std::vector<T> sums(static_cast<std::size_t>(size_of(shape)));

  std::vector<int64_t> places(letters.size());
  const std::function<void(std::map<char, int64_t>::iterator)> loop = [&](auto letter) {
    if (letter == extents.end()) {
      T term = 1;
      for (std::size_t k = 0; k < elements.size(); ++k) term *= elements[k][places[k]];
      sums[places.back()] += term;
      return;
    }
    std::vector<int64_t> strides(letters.size());
    for (std::size_t k = 0; k < letters.size(); ++k) {
      for (const char other : letters[k]) strides[k] = strides[k] * extents[other] + (other == letter->first ? 1 : 0);
    }
    for (int64_t i = 0; i < letter->second; ++i) {
      loop(std::next(letter));
      for (std::size_t k = 0; k < places.size(); ++k) places[k] += strides[k];
    }
    for (std::size_t k = 0; k < places.size(); ++k) places[k] -= strides[k] * letter->second;
  };
  loop(extents.begin());
  return {shape, sums};
}

/// Rows, terms and columns.
const std::vector<Shape<3>> products{{0, 3, 4},     {3, 0, 4},   {3, 4, 0},    {1, 1, 1},   {1, 37, 5},
                                     {5, 37, 1},    {2, 2, 2},   {7, 5, 41},   {13, 17, 3}, {12, 12, 12},
                                     {53, 401, 19}, {5, 9, 211}, {101, 9, 67}, {3, 2311, 2}};

/// So that -0 and +0 agree.
constexpr Tolerance equal{.absolute = 1e-30};

TEMPLATE_TEST_CASE("a matrix product is right at any size, with either operand transposed", "[contract]", float, double,
                   int) {
  using Sum = std::conditional_t<std::is_integral_v<TestType>, int64_t, TestType>;
  for (const auto& [m, k, n] : products) {
    const auto a = small_numbers<TestType>(Shape<2>{m, k}, 1), b = small_numbers<TestType>(Shape<2>{k, n}, 2);
    const auto at = context().run(transpose(a)), bt = context().run(transpose(b));
    const auto expected = by_loops<Sum, 2>({"ij", "jk", "ik"}, a, b);
    for (const auto& [name, own] : strategies("libraries")) {
      CAPTURE(m, k, n, name);
      const auto all = own.run(std::tuple{matmul(a, b), matmul(transpose(at), b), matmul(a, transpose(bt)),
                                          matmul(transpose(at), transpose(bt))});
      CHECK(compare(all, std::tuple{expected, expected, expected, expected}, equal));
    }
  }
}

TEMPLATE_TEST_CASE("16-bit floats are multiplied and added as floats, and rounded once", "[contract]", half, bfloat16) {
  const auto a = tabulate(Shape<2>{40, 600}, [](auto i, auto j) {
    return TestType(static_cast<float>(100 + noise_below(28, i * 600 + j)) / 128);
  });
  const auto b = small_numbers<TestType>(Shape<2>{600, 24}, 2);
  const auto as_floats = [](const auto& xs) { return context().run(cast<float>(xs)); };
  const auto expected = by_loops<float, 2>({"ij", "jk", "ik"}, as_floats(a), as_floats(b));
  const auto bt = context().run(transpose(b));
  for (const auto& [name, own] : strategies("libraries")) {
    CAPTURE(name);
    CHECK(compare(own.run(matmul(a, b)), expected, equal));
    CHECK(compare(own.run(matmul(as_floats(a), transpose(bt))), expected, equal));
    CHECK(compare(own.run(cast<TestType>(matmul(a, b))), context().run(cast<TestType>(expected)), equal));
  }
}

TEST_CASE("complex and real operands mix in a product", "[contract]") {
  using Z = std::complex<float>;
  const auto complex_numbers = [](const auto& shape, int seed) {
    return by_position(shape, [&](int64_t i) {
      return Z(static_cast<float>(noise_below(5, i + seed)), static_cast<float>(noise_below(5, 3 * i) - 2));
    });
  };
  const auto a = complex_numbers(Shape<2>{19, 23}, 1), b = complex_numbers(Shape<2>{23, 17}, 2);
  const auto real_numbers = small_numbers<float>(Shape<2>{23, 17}, 3);
  CHECK(gives(matmul(a, b), by_loops<Z, 2>({"ij", "jk", "ik"}, a, b), equal));
  CHECK(gives(matmul(a, real_numbers), by_loops<Z, 2>({"ij", "jk", "ik"}, a, real_numbers), equal));
  CHECK(gives(einsum<"jk,ij,jl->ikl">(real_numbers, a, b),
              by_loops<Z, 3>({"jk", "ij", "jl", "ikl"}, real_numbers, a, b), equal));
}

TEST_CASE("the leading axes of matmul are a batch, which a matrix or a vector serves whole", "[contract]") {
  const auto a = small_numbers<float>(Shape<4>{3, 2, 11, 13}, 1), b = small_numbers<float>(Shape<4>{3, 2, 13, 9}, 2);
  const auto left = small_numbers<float>(Shape<2>{11, 13}, 3), right = small_numbers<float>(Shape<2>{13, 9}, 4);
  const auto v = small_numbers<float>(Shape<1>{13}, 5);
  for (const auto& [name, own] : strategies("libraries")) {
    CAPTURE(name);
    CHECK(compare(own.run(matmul(a, b)), by_loops<float, 4>({"abij", "abjk", "abik"}, a, b), equal));
    CHECK(compare(own.run(matmul(a, right)), by_loops<float, 4>({"abij", "jk", "abik"}, a, right), equal));
    CHECK(compare(own.run(matmul(left, b)), by_loops<float, 4>({"ij", "abjk", "abik"}, left, b), equal));
  }
  CHECK(gives(matmul(a, v), by_loops<float, 3>({"abij", "j", "abi"}, a, v), equal));
  CHECK(gives(matmul(v, b), by_loops<float, 3>({"j", "abjk", "abk"}, v, b), equal));
  CHECK_FAILS_HERE(ShapeError, matmul(a, slice(b, Range{0, 2}, Range{}, Range{}, Range{})));
  CHECK_FAILS_HERE(ShapeError, matmul(b, b));
}

TEST_CASE("einsum sums over the letters that its result lacks", "[contract]") {
  const auto cube = small_numbers<double>(Shape<3>{10, 11, 10}, 1),
             other = small_numbers<double>(Shape<3>{11, 10, 9}, 2);
  const auto square = small_numbers<double>(Shape<2>{10, 10}, 3);
  const auto v = small_numbers<double>(Shape<1>{10}, 4);
  CHECK(gives(einsum<"ii->">(square), by_loops<double, 0>({"ii", ""}, square).to_vector()[0], equal));
  CHECK(gives(einsum<"iji->ji">(cube), by_loops<double, 2>({"iji", "ji"}, cube), equal));
  CHECK(gives(einsum<"ijk->kj">(cube), by_loops<double, 2>({"ijk", "kj"}, cube), equal));
  CHECK(gives(einsum<"i, j -> ji">(v, v), by_loops<double, 2>({"i", "j", "ji"}, v, v), equal));
  CHECK(gives(einsum<"i,ij,j->">(v, square, v), by_loops<double, 0>({"i", "ij", "j", ""}, v, square, v).to_vector()[0],
              equal));
  CHECK(gives(einsum<"ab,bc,cd,de,e->a">(square, square, square, square, v),
              by_loops<double, 1>({"ab", "bc", "cd", "de", "e", "a"}, square, square, square, square, v), equal));
  for (const auto& [name, own] : strategies("libraries")) {
    CAPTURE(name);
    CHECK(compare(own.run(einsum<"ijk,jkl->li">(cube, other)), by_loops<double, 2>({"ijk", "jkl", "li"}, cube, other),
                  equal));
    CHECK(compare(own.run(einsum<"kji,jkl->il">(cube, other)), by_loops<double, 2>({"kji", "jkl", "il"}, cube, other),
                  equal));
    CHECK(compare(own.run(einsum<"ibk,bkl->ilb">(cube, other)), by_loops<double, 3>({"ibk", "bkl", "ilb"}, cube, other),
                  equal));
    CHECK(compare(own.run(einsum<"abk,ckd->acbd">(cube, other)),
                  by_loops<double, 4>({"abk", "ckd", "acbd"}, cube, other), equal));
  }
  CHECK_FAILS_HERE(ShapeError, einsum<"ijj->i">(cube));
  CHECK_FAILS_HERE(ShapeError, einsum<"ijk,j,k->i">(cube, v, v));
}

TEST_CASE("einsum orders its operands by their extents", "[contract][planned][alone]") {
  const auto chain = [](ArrayExpr<float, 2> a, ArrayExpr<float, 2> b, ArrayExpr<float, 2> c) {
    return einsum<"ij,jk,kl->il">(a, b, c);
  };
  const auto tall = small_numbers<float>(Shape<2>{2000, 2}, 1), wide = small_numbers<float>(Shape<2>{2, 2000}, 2);
  const Context own = make_context();
  const auto compiled = own.compile(chain);
  CHECK(compare(compiled(tall, wide, tall), context().run(matmul(tall, matmul(wide, tall))), equal));
  CHECK(compare(compiled(wide, tall, wide), context().run(matmul(matmul(wide, tall), wide)), equal));
  CHECK(own.stats().peak_bytes < 2000 * 2000);
}

TEST_CASE("slices and computed operands are multiplied as if they were stored", "[contract]") {
  const auto big = small_numbers<float>(Shape<3>{3, 50, 70}, 1);
  const auto check = [&](const auto& a, const auto& b) {
    const auto expected = by_loops<float, 2>({"ij", "jk", "ik"}, context().run(a), context().run(b));
    for (const auto& [name, own] : strategies("libraries")) {
      CAPTURE(name);
      CHECK(compare(own.run(matmul(a, b)), expected, equal));
    }
  };
  check(slice(big, 1, Range{3, 40, 2}, Range{5, 36}), slice(big, 2, Range{7, 38}, Range{1, 70}));
  check(slice(big, 0, Range{40, 3, -1}, Range{0, 62, 2}), slice(big, 2, Range{7, 38}, Range{1, 70}) * 2);
  check(replicate(slice(big, 0, 0, Range{}), Axis{0}, 9), transpose(slice(big, Range{}, 4, Range{})));
  check(filter(slice(big, 0, Range{}, Range{}), slice(big, 1, 0, Range{}) > 0, Axis{1}),
        filter(transpose(slice(big, 2, Range{}, Range{})), slice(big, 1, 0, Range{}) > 0, Axis{0}));
  check(filter(slice(big, 0, Range{}, Range{}), slice(big, 1, 0, Range{}) > 9, Axis{1}),
        filter(transpose(slice(big, 2, Range{}, Range{})), slice(big, 1, 0, Range{}) > 9, Axis{0}));
}

TEST_CASE("a product runs inside a loop, and inside a scalar function", "[contract]") {
  const int64_t n = 128;
  const auto shift = tabulate(Shape<2>{n, n}, [&](auto i, auto j) { return j == (i + 1) % n ? 1.0F : 0.0F; });
  const auto x = small_numbers<float>(Shape<2>{n, n}, 1);
  const int64_t rounds = context().device().backend == "interpreter" ? 2 : 40;
  const auto shifted = context().run(roll(x, rounds, Axis{1}));
  CHECK(gives(for_loop(0, rounds, x, [&](auto /*i*/, auto y) { return matmul(y, shift); }), shifted, equal));
  const auto counted = while_loop(
      std::tuple{x, Expr(0.0F)}, [&](auto state) { return std::get<1>(state) < rounds; },
      [&](auto state) {
        return std::tuple{matmul(std::get<0>(state), shift), std::get<1>(state) + shift(0, 1)};
      });
  CHECK(gives(std::get<0>(counted), shifted, equal));

  const auto cubes = small_numbers<float>(Shape<3>{9, 4, 4}, 2);
  const auto traces = generate(9, [&](auto s) {
    const auto m = slice(cubes, s, Range{}, Range{});
    return einsum<"ij,jk,ki->">(m, m, m);
  });
  CHECK(gives(traces, by_loops<float, 1>({"sij", "sjk", "ski", "s"}, cubes, cubes, cubes), equal));
}

TEST_CASE("large products are right, and long sums keep their small terms", "[contract][large]") {
  const auto a = small_numbers<float>(Shape<2>{1031, 769}, 1), b = small_numbers<float>(Shape<2>{769, 523}, 2);
  const auto v = small_numbers<float>(Shape<1>{523}, 3);
  const auto through_b = by_loops<float, 1>({"jk", "k", "j"}, b, v);
  CHECK(compare(by_loops<float, 1>({"ik", "k", "i"}, context().run(matmul(a, b)), v),
                by_loops<float, 1>({"ij", "j", "i"}, a, through_b), equal));

  const int64_t n = (int64_t{1} << 24) + 100'003;
  const auto ones = context().run(fill({n, 8}, half(1.0F)));
  CHECK(gives(matmul(transpose(ones), ones), by_position(Shape<2>{8, 8}, [&](auto) { return static_cast<float>(n); }),
              {.relative = 1e-5}));
  const auto batch = small_numbers<float>(Shape<3>{2, 40'001, 9}, 4);
  CHECK(gives(einsum<"bki,bkj->bij">(batch, batch), by_loops<float, 3>({"bki", "bkj", "bij"}, batch, batch), equal));
}

TEST_CASE("a product repeats its bits whatever the number of threads", "[contract][planned][alone]") {
  const auto a = by_position(Shape<2>{301, 1500}, [](int64_t i) { return static_cast<float>(noise(i)) * 0x1p-32F; });
  const auto both = std::tuple{matmul(a, transpose(a)),
                               matmul(slice(a, Range{0, 20}, Range{}), transpose(slice(a, Range{20, 40}, Range{})))};
  CHECK(compare(make_context({.threads = 1}).run(both), make_context({.threads = 7}).run(both)));
}

TEST_CASE("a product works under a memory limit that just holds its arrays", "[contract][planned][alone]") {
  const auto a = small_numbers<float>(Shape<2>{512, 512}, 1);
  CHECK(compare(make_context({.memory_limit = 7 << 19}).run(matmul(a, a)), context().run(matmul(a, a))));
}

}  // namespace
}  // namespace keel::test
