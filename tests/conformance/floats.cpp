// Floating operations at zeros, subnormals, infinities and NaN: the IEEE ones to the bit, the rest against <cmath>.
#include <clocale>
#include <cmath>
#include <limits>
#include <locale>

#include "conformance/scalar_table.hpp"

namespace keel::test {
namespace {

template <class T>
std::vector<T> edge_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T x :
       {T(0), Limits::denorm_min(), Limits::min(), T(0.1), std::nextafter(T(0.5), T(0)), T(0.5), T(1),
        1 + Limits::epsilon(), T(2.5), T(3), 1 / Limits::epsilon() + 1, Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {x, -x});
  }
  return values;
}

template <class T>
T lesser(T x, T y) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  return x < y || (x == y && std::signbit(x)) ? x : y;
}

template <class T>
T greater(T x, T y) {
  return -lesser(-x, -y);
}

#define UNARY(name) OPERATION(name(x), std::name(x))
#define BINARY(name) OPERATION(name(x, y), std::name(x, y))

TEMPLATE_TEST_CASE("floating arithmetic gives the bits that IEEE 754 asks for", "[scalar]", float, double) {
  using T = TestType;
  check_table<T, T, T>(
      {
          AS_IN_CXX(x + y),
          AS_IN_CXX(x - y),
          AS_IN_CXX(x * y),
          AS_IN_CXX(x / y),
          AS_IN_CXX(-x),
          UNARY(abs),
          UNARY(sqrt),
          UNARY(floor),
          UNARY(ceil),
          UNARY(trunc),
          UNARY(round),
          UNARY(rint),
          BINARY(fmod),
          BINARY(copysign),
          OPERATION(fma(x, y, -x), std::fma(x, y, -x)),
          OPERATION(min(x, y), lesser(x, y)),
          OPERATION(max(x, y), greater(x, y)),
          OPERATION(clamp(x, 0, y), lesser(greater(x, T(0)), y)),
          // Either zero may come from fmin and fmax, and adding 0 hides which.
          OPERATION(fmin(x, y) + 0, std::fmin(x, y) + 0),
          OPERATION(fmax(x, y) + 0, std::fmax(x, y) + 0),
      },
      edge_values<T>(), edge_values<T>());
}

TEMPLATE_TEST_CASE("floating code is not contracted, reordered or simplified by real algebra", "[scalar]", float,
                   double) {
  using T = TestType;
  // NOLINTBEGIN(misc-redundant-expression): these are the expressions that tempt an optimiser
  check_table<T, T, T>(
      {
          AS_IN_CXX(x * 0),
          AS_IN_CXX(x + 0),
          AS_IN_CXX(0 - x),
          AS_IN_CXX(x - x),
          AS_IN_CXX(x / x),
          AS_IN_CXX(x / 3),
          AS_IN_CXX(-(x - y)),
          AS_IN_CXX(x * y - x),
          AS_IN_CXX((x + y) - x),
          AS_IN_CXX(x * y / y),
          AS_IN_CXX(x + 1 + 1),
          AS_IN_CXX(x * 3 * 5),
          OPERATION(select(x < y, x, y), x < y ? x : y),
          OPERATION(select(!(x >= y), x, y), !(x >= y) ? x : y),
          OPERATION(select(x == x, y, 1), std::isnan(x) ? 1 : y),
      },
      edge_values<T>(), edge_values<T>());
  // NOLINTEND(misc-redundant-expression)
}

TEMPLATE_TEST_CASE("NaN is unordered, and each kind of number is told apart", "[scalar]", float, double) {
  using T = TestType;
  check_table<T, T, bool>({AS_IN_CXX(x == y), AS_IN_CXX(x != y), AS_IN_CXX(x < y), AS_IN_CXX(x <= y), AS_IN_CXX(x > y),
                           AS_IN_CXX(x >= y), UNARY(isnan), UNARY(isinf), UNARY(isfinite), UNARY(signbit)},
                          edge_values<T>(), edge_values<T>());
}

/// OpenCL's bounds are the loosest of any math library that Keel runs on: 16 units in the last place.
template <class T>
constexpr Tolerance math_library_error{.relative = 16 * std::numeric_limits<T>::epsilon(),
                                       .absolute = std::numeric_limits<T>::min()};

template <class T>
std::vector<T> arguments() {
  return {0, -T(0), T(1e-5), T(0.3),  T(-0.7), 1,        -1,        T(1.5),
          2, -3,    T(7.25), T(-4.5), 1000,    infinity, -infinity, not_a_number};
}

TEMPLATE_TEST_CASE("math functions of one number agree with <cmath>", "[scalar]", float, double) {
  using T = TestType;
  check_table<T, T, T>({UNARY(cbrt), UNARY(exp),   UNARY(exp2),   UNARY(expm1),  UNARY(log),
                        UNARY(log2), UNARY(log10), UNARY(log1p),  UNARY(sin),    UNARY(cos),
                        UNARY(tan),  UNARY(asin),  UNARY(acos),   UNARY(atan),   UNARY(sinh),
                        UNARY(cosh), UNARY(tanh),  UNARY(asinh),  UNARY(acosh),  UNARY(atanh),
                        UNARY(erf),  UNARY(erfc),  UNARY(lgamma), UNARY(tgamma), OPERATION(rsqrt(x), 1 / std::sqrt(x))},
                       arguments<T>(), {0}, math_library_error<T>);
}

TEMPLATE_TEST_CASE("math functions of two numbers agree with <cmath>", "[scalar]", float, double) {
  using T = TestType;
  check_table<T, T, T>({BINARY(pow), BINARY(hypot), BINARY(atan2), OPERATION(pow(x, 2), x * x),
                        OPERATION(pow(x, 0.5), std::pow(x, T(0.5)))},
                       arguments<T>(), arguments<T>(), math_library_error<T>);
}

TEST_CASE("a compensated sum keeps its compensation", "[scalar]") {
  const auto add = [](auto state, auto x) {
    const auto [total, lost] = state;
    const auto corrected = x - lost;
    const auto next = total + corrected;
    return std::tuple{next, (next - total) - corrected};
  };
  const auto add_many = [&](Expr<float> x) {
    return get<0>(for_loop(0, 1000, std::tuple{1.0F, 0.0F}, [&](auto, auto state) { return add(state, x); }));
  };
  CHECK(gives(map(Array<float>{1e-8F}, add_many), {1.00001F}, {.relative = 2e-7}));
}

TEST_CASE("one producer rounds the same way in each of its consumers", "[scalar]") {
  const auto xs = tabulate(5000, [](int64_t i) { return static_cast<float>(noise(i)) / 3e7F; });
  const auto ys = xs * 0.7F;
  CHECK(gives(max(ys - max(ys)), 0.0F));
}

/// Makes the program's locale write 1234.5 as 1.234,5 for as long as it lives.
class DecimalComma {
 public:
  DecimalComma() : before_(std::locale::global(std::locale(std::locale(), new Punctuation))) {
    std::setlocale(LC_NUMERIC, "de_DE.UTF-8");  // For printf, on a system that has this locale.
  }
  DecimalComma(const DecimalComma&) = delete;
  DecimalComma& operator=(const DecimalComma&) = delete;
  ~DecimalComma() { std::locale::global(before_); }

 private:
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::locale before_;
};

TEST_CASE("constants reach a kernel with their exact bits, in any locale", "[scalar]") {
  using Constants = std::tuple<std::array<float, 6>, std::array<double, 3>, int64_t, uint64_t, int>;
  const Constants constants{{1.0F / 3, not_a_number, infinity, -infinity, -0.0F, 1e-45F},
                            {1.0 / 3, 5e-324, std::numeric_limits<double>::max()},
                            std::numeric_limits<int64_t>::min(),
                            std::numeric_limits<uint64_t>::max(),
                            std::numeric_limits<int>::min()};
  const DecimalComma locale;
  CHECK(gives(select(Array<bool>{true, false}, constants, Constants{}), {constants, Constants{}}));
}

TEST_CASE("fast_math stays close to the exact result", "[scalar]") {
  const auto formula = [](auto x) {
    using std::exp, std::sqrt;
    return exp(x) / sqrt(x * x + 1) + x * 0.3F;
  };
  const auto input = [](int64_t i) { return static_cast<float>(i) / 100; };
  const auto result = make_context({.fast_math = true}).run(map(tabulate(300, input), formula));
  CHECK(compare(result, tabulate(300, [&](int64_t i) { return formula(input(i)); }), {.relative = 1e-4}));
}

}  // namespace
}  // namespace keel::test
