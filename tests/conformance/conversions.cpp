// Casts between every two number types, and the conversions that happen by themselves.
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>

#include "support/checks.hpp"

namespace keel::test {
namespace {

template <class T>
std::vector<T> edge_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{T(0), T(1), T(-1), Limits::lowest(), Limits::max()};
  for (const int power : {7, 8, 15, 16, 24, 31, 32, 53, 63, 64}) {
    if constexpr (std::floating_point<T>) {
      const T x = std::ldexp(T(1), power);
      values.insert(values.end(), {x, -x, x - T(0.5), -x - T(0.5), std::nextafter(x, T(0))});
    } else if (power < 64) {
      const uint64_t x = uint64_t{1} << power;
      // The last lies just past a tie in float, and on it after rounding to double first.
      values.insert(values.end(), {T(x), T(x - 1), T(x + 1), T(-x - 1), T(x + (x >> 24) + 1)});
    }
  }
  if constexpr (std::floating_point<T>) {
    values.insert(values.end(), {T(-0.0), T(0.9), T(-0.9), T(2.5), T(1e-40), infinity, -infinity, not_a_number});
  }
  return values;
}

template <class To, class From>
To converted(From x) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x >= std::ldexp(From(1), Limits::digits)) return Limits::max();
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
  }
  return static_cast<To>(x);
}

template <class From, class... To>
void check_casts() {
  const std::vector<From> values = edge_values<From>();
  const auto to_all = [](const Expr<From>& x) { return Expr<std::tuple<To...>>{cast<To>(x)...}; };
  const auto expected =
      tabulate(std::ssize(values), [&](int64_t i) { return std::tuple{converted<To, From>(values[i])...}; });
  CAPTURE(values);
  CHECK(gives(map(Array<From>(values), to_all), expected));

  const auto on_constant = [&](int64_t i) { return context().run(unit(to_all(From{values[i]}))).at(); };
  CHECK(compare(tabulate(std::ssize(values), on_constant), expected));
}

#define ALL_TYPES bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, float, double

TEMPLATE_TEST_CASE("a cast wraps integers, saturates floating numbers, and rounds once", "[scalar]", ALL_TYPES) {
  check_casts<TestType, ALL_TYPES>();
}

TEST_CASE("bit_cast keeps every bit", "[scalar]") {
  const Array<float> floats{1.0F, -0.0F, infinity, 1e-45F};
  const Array<uint32_t> words{0x3f800000, 0x80000000, 0x7f800000, 1};
  CHECK(gives(zip(bit_cast<uint32_t>(floats), bit_cast<float>(words)), context().run(zip(words, floats))));
  CHECK(gives(bit_cast<int64_t>(Array<double>{-2.0}), {std::bit_cast<int64_t>(-2.0)}));
  CHECK(gives(bit_cast<int8_t>(Array<uint8_t>{200}), {-56}));
}

TEST_CASE("a narrow result wraps before it is widened", "[scalar]") {
  const Array<int> xs{2147483647};
  CHECK(gives(cast<int64_t>(xs + xs), {-2}));
  CHECK(gives(cast<int>(Array<uint8_t>{200} + Array<uint8_t>{100}), {44}));
}

TEST_CASE("a chain of casts loses what each step loses", "[scalar]") {
  const auto chains = [](Expr<double> x) {
    return std::array{cast<double>(cast<float>(x)), cast<double>(cast<int>(x)),
                      cast<double>(cast<int8_t>(cast<int>(x))), cast<double>(cast<bool>(x))};
  };
  CHECK(gives(map(Array<double>{300.1}, chains), {{double{300.1F}, 300, 44, 1}}));
}

TEST_CASE("a host number takes the type of the Expr beside it", "[scalar]") {
  const Array<float> xs{3};
  STATIC_REQUIRE(std::same_as<decltype(xs(0) * 0.5), Expr<float>>);
  STATIC_REQUIRE(std::same_as<decltype(1 + Expr<uint8_t>{}), Expr<uint8_t>>);
  STATIC_REQUIRE(std::same_as<decltype(select(xs(0) > 0, xs(0), 0.5)), Expr<float>>);
  STATIC_REQUIRE(std::same_as<decltype(select(xs(0) > 0, 1, 0.5)), Expr<double>>);
  STATIC_REQUIRE(std::same_as<decltype(fold(xs, 0.5, std::plus<>{})), Expr<float>>);
  CHECK(gives(xs * 0.3, {3 * 0.3F}));
}

TEST_CASE("the narrower of two Exprs widens", "[scalar]") {
  const auto mixed = zip(Array<int>{-1} + Array<int64_t>{1LL << 40}, Array<uint8_t>{255} + Array<int>{1},
                         Array<float>{0.1F} + Array<double>{0.1}, Array<uint32_t>{4'000'000'000} > Array<int64_t>{-1});
  CHECK(gives(mixed, {{(1LL << 40) - 1, 256, double{0.1F} + 0.1, true}}));
}

TEST_CASE("shifts keep the left type, and bit counts are int", "[scalar]") {
  STATIC_REQUIRE(std::same_as<decltype(Expr<uint8_t>{} << Expr<int64_t>{}), Expr<uint8_t>>);
  STATIC_REQUIRE(std::same_as<decltype(popcount(Expr<uint64_t>{})), Expr<int>>);
}

TEST_CASE("a host integer that does not fit is a UsageError", "[scalar]") {
  CHECK_FAILS_HERE(UsageError, Array<uint8_t>{1} + 256);
  CHECK_FAILS_HERE(UsageError, Array<uint32_t>{1} * -1);
  CHECK_FAILS_HERE(UsageError, Array<int>{1} < (int64_t{1} << 31));
  CHECK(gives(Expr<int8_t>(0) + -128, -128));
}

TEST_CASE("the error for a number that does not fit names a cast that works", "[scalar]") {
  const Array<uint32_t> narrow{0, 7, 1};
  const Array<uint64_t> wide{0, 7, 1};
  CHECK_THAT(message_of<UsageError>([&] { select(narrow == 7, skip, narrow); }), contains("cast<int64_t>"));
  CHECK_THAT(message_of<UsageError>([&] { select(wide == 7, skip, wide); }), contains("cast<int64_t>"));
  CHECK(gives(histogram(select(wide == 7, skip, cast<int64_t>(wide)), 2), {1, 1}));

  const uint64_t top_bit = uint64_t{1} << 63;
  CHECK_THAT(message_of<UsageError>([&] { evaluate(iota(1) + top_bit); }), contains("cast<uint64_t>"));
  CHECK(gives(cast<uint64_t>(iota(1)) + top_bit, {top_bit}));
  CHECK_THAT(message_of<UsageError>([&] { evaluate(narrow + (int64_t{1} << 32)); }), contains("Widen"));
}

TEST_CASE("a small negative number becomes +0 by way of an integer", "[scalar]") {
  const Array<double> xs{-0.5, -0.0, -1.5};
  const auto back = [](auto x) { return select(cast<int8_t>(x) > 0, x, cast<double>(cast<int>(x))); };
  CHECK(gives(map(xs, back), {0.0, 0.0, -1.0}));
  CHECK(gives(cast<float>(cast<int64_t>(cast<float>(xs))), {0.F, 0.F, -1.F}));
}

}  // namespace
}  // namespace keel::test
