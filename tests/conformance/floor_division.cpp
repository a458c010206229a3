// `floor_div` and `floor_mod` of floating numbers.
#include <cmath>

#include "support/checks.hpp"

namespace keel::test {
namespace {

/// NumPy's `npy_divmod`.
template <class T>
std::pair<T, T> divmod(T a, T b) {
  T mod = std::fmod(a, b);
  if (b == 0) return {a / b, mod};
  T div = (a - mod) / b;
  if (mod == 0) {
    mod = std::copysign(T{0}, b);
  } else if (std::isless(b, 0) != std::isless(mod, 0)) {
    mod += b;
    div -= 1;
  }
  if (div == 0) return {std::copysign(T{0}, a / b), mod};
  const T below = std::floor(div);
  return {div - below > 0.5 ? below + 1 : below, mod};
}

template <class T, class Wide>
void check_all_pairs() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> numbers{Limits::quiet_NaN()};
  for (const T x : {T(0), T(0.1), T(0.3), T(1), T(2.5), T(3), T(7.5), T(1000), T(60000), Limits::min(), Limits::max(),
                    Limits::infinity()}) {
    numbers.insert(numbers.end(), {x, -x});
  }
  const Shape<2> shape{std::ssize(numbers), std::ssize(numbers)};
  const auto a = tabulate(shape, [&](int64_t i, int64_t) { return numbers[i]; });
  const auto b = tabulate(shape, [&](int64_t, int64_t j) { return numbers[j]; });
  const auto expected = [&](int64_t i, int64_t j) { return std::pair<T, T>(divmod<Wide>(numbers[i], numbers[j])); };
  CHECK(gives(floor_div(a, b), tabulate(shape, [&](int64_t i, int64_t j) { return expected(i, j).first; })));
  CHECK(gives(floor_mod(a, b), tabulate(shape, [&](int64_t i, int64_t j) { return expected(i, j).second; })));
}

TEST_CASE("floor_div and floor_mod follow NumPy's formula at zeros, infinities and NaN", "[floats]") {
  check_all_pairs<float, float>();
  check_all_pairs<double, double>();
  check_all_pairs<half, float>();
  check_all_pairs<bfloat16, float>();
}

TEST_CASE("a floating quotient rounds down, and its remainder has the sign of the divisor", "[floats]") {
  const Array<float> xs{7.5, -7.5, 6, -0.0F};
  CHECK(gives(floor_div(xs, 2), {3, -4, 3, -0.0F}));
  CHECK(gives(floor_mod(xs, 2), {1.5, 0.5, 0, 0}));
  CHECK(gives(floor_mod(xs, -2), {-0.5, -1.5, -0.0F, -0.0F}));
  CHECK(gives(floor_div(xs, 0), {infinity, -infinity, infinity, not_a_number}));
  CHECK(gives(floor_div(-1, Array<float>{infinity}), {-1}));
  CHECK(gives(floor_mod(-1, Array<float>{infinity}), {infinity}));
  CHECK(gives(floor_div(Expr<double>(1), 0.1), 9));
  CHECK(gives(map(xs, [](auto x) { return floor_div(x, 4) * 4 + floor_mod(x, 4); }), {7.5, -7.5, 6, 0}));
  CHECK_FAILS_HERE(ShapeError, floor_mod(xs, Array<float>{1, 2}));
}

}  // namespace
}  // namespace keel::test
