// Integer and bool operations at the edges of each type. Expected values are worked out in 128 bits and cut down.
#include <algorithm>
#include <bit>
#include <limits>

#include "conformance/scalar_table.hpp"

namespace keel::test {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

template <class T>
constexpr int bits = 8 * sizeof(T);

template <class T>
std::vector<T> edge_values() {
  constexpr T low = std::numeric_limits<T>::min();
  constexpr T high = std::numeric_limits<T>::max();
  return {0, 1, 2, 7, 100, T(-1), T(-2), T(-7), low, T(low + 1), T(high / 2 + 1), T(high - 1), high};
}

template <class T>
std::vector<T> divisors() {
  std::vector<T> values = edge_values<T>();
  std::erase(values, 0);
  return values;
}

template <class T>
auto as_unsigned(T x) {
  return static_cast<std::make_unsigned_t<T>>(x);
}

UnsignedWide full_product(Wide x, Wide y) { return static_cast<UnsignedWide>(x) * static_cast<UnsignedWide>(y); }
Wide floor_quotient(Wide x, Wide y) { return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0); }
Wide floor_remainder(Wide x, Wide y) { return x - floor_quotient(x, y) * y; }

template <class T>
T shifted_left(T x, Wide count) {
  return count < 0 || count >= bits<T> ? T{0} : T(static_cast<UnsignedWide>(x) << count);
}

template <class T>
T shifted_right(T x, Wide count) {
  return T(Wide{x} >> (count < 0 || count >= bits<T> ? 127 : count));
}

template <class T>
T rotated_left(T x, Wide count) {
  return T(std::rotl(as_unsigned(x), static_cast<int>(count % bits<T>)));
}

#define INTEGER_TYPES int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

TEMPLATE_TEST_CASE("integer arithmetic wraps in its own type", "[scalar]", INTEGER_TYPES) {
  using T = TestType;
  check_table<T, T, T>(
      {
          OPERATION(x + y, T(Wide{x} + y)),
          OPERATION(x - y, T(Wide{x} - y)),
          OPERATION(x * y, T(full_product(x, y))),
          OPERATION(-x, T(-Wide{x})),
          OPERATION(+x, x),
          OPERATION(abs(x), T(std::max(Wide{x}, -Wide{x}))),
          OPERATION(mul_high(x, y), T(full_product(x, y) >> bits<T>)),
          OPERATION(x & y, T(x & y)),
          OPERATION(x | y, T(x | y)),
          OPERATION(x ^ y, T(x ^ y)),
          OPERATION(~x, T(~x)),
          OPERATION(min(x, y), std::min(x, y)),
          OPERATION(max(x, y), std::max(x, y)),
          OPERATION(clamp(x, 2, 100), std::clamp<T>(x, 2, 100)),
          OPERATION((x + y) / 2, T(T(Wide{x} + y) / 2)),
          OPERATION(x * 4 / 4, T(T(full_product(x, 4)) / 4)),
          OPERATION(x % 8, T(x % 8)),
          OPERATION(x / 7, T(x / 7)),
          OPERATION(floor_div(x, 8), T(floor_quotient(x, 8))),
          OPERATION(floor_mod(x, 8), T(floor_remainder(x, 8))),
          OPERATION(select(x + 1 > x, x, y), T(Wide{x} + 1) > x ? x : y),
          OPERATION(cast<T>(x == y), T(x == y)),
          OPERATION(cast<T>(x != y), T(x != y)),
          OPERATION(cast<T>(x < y), T(x < y)),
          OPERATION(cast<T>(x <= y), T(x <= y)),
          OPERATION(cast<T>(x > y), T(x > y)),
          OPERATION(cast<T>(x >= y), T(x >= y)),
          OPERATION(cast<T>(popcount(x)), T(std::popcount(as_unsigned(x)))),
          OPERATION(cast<T>(countl_zero(x)), T(std::countl_zero(as_unsigned(x)))),
          OPERATION(cast<T>(countr_zero(x)), T(std::countr_zero(as_unsigned(x)))),
      },
      edge_values<T>(), edge_values<T>());
}

TEMPLATE_TEST_CASE("integer division truncates or rounds down, and minimum / -1 wraps", "[scalar]", INTEGER_TYPES) {
  using T = TestType;
  check_table<T, T, T>(
      {
          OPERATION(x / y, T(Wide{x} / y)),
          OPERATION(x % y, T(Wide{x} % y)),
          OPERATION(floor_div(x, y), T(floor_quotient(x, y))),
          OPERATION(floor_mod(x, y), T(floor_remainder(x, y))),
          OPERATION(x / T(-1), T(Wide{x} / T(-1))),
          OPERATION(x % T(-1), T(Wide{x} % T(-1))),
      },
      edge_values<T>(), divisors<T>());
}

TEMPLATE_TEST_CASE("a shift by a count outside the width shifts everything out", "[scalar]", INTEGER_TYPES) {
  using T = TestType;
  constexpr int64_t lowest = std::numeric_limits<int64_t>::min();
  check_table<T, int64_t, T>(
      {
          OPERATION(x << y, shifted_left(x, y)),
          OPERATION(x >> y, shifted_right(x, y)),
          OPERATION(rotl(x, y), rotated_left(x, y)),
          OPERATION(rotr(x, y), rotated_left(x, -Wide{y})),
          OPERATION(x << cast<uint8_t>(y), shifted_left(x, uint8_t(y))),
          OPERATION(x >> cast<int8_t>(y), shifted_right(x, int8_t(y))),
          OPERATION(x >> cast<uint64_t>(y), shifted_right(x, uint64_t(y))),
          OPERATION(x << 3 >> 3, shifted_right(shifted_left(x, 3), 3)),
          OPERATION(x << 64, shifted_left(x, 64)),
      },
      edge_values<T>(), {0, 1, bits<T> - 1, bits<T>, bits<T> + 1, 256, (int64_t{1} << 32) + 1, -1, -bits<T>, lowest});
}

TEST_CASE("bools have logic, bit operations and an order", "[scalar]") {
  check_table<bool, bool, bool>(
      {
          AS_IN_CXX(x && y),
          AS_IN_CXX(x || y),
          AS_IN_CXX(!x),
          AS_IN_CXX(x == y),
          AS_IN_CXX(x != y),
          AS_IN_CXX(x < y),
          AS_IN_CXX(x >= y),
          OPERATION(x & y, x && y),
          OPERATION(x | y, x || y),
          OPERATION(x ^ y, x != y),
          OPERATION(min(x, y), x && y),
          OPERATION(max(x, y), x || y),
          OPERATION(select(x, y, true), !x || y),
      },
      {false, true}, {false, true});
}

TEST_CASE("a compound assignment rebinds the name and leaves other handles alone", "[scalar]") {
  const auto steps = [](auto x) {
    const auto before = x;
    x += 5, x *= 6, x -= 2, x /= 3, x %= 50, x <<= 3, x >>= 1, x |= 1, x &= 125, x ^= 6;
    return std::pair{before, x};
  };
  CHECK(gives(map(Array<int>{1, 20}, steps), {steps(1), steps(20)}));
}

TEST_CASE("a branch can ask whether a number was clamped at its limit", "[integer]") {
  const Array<int> other{5, 6};
  const auto clamped = [&](auto x) {
    auto y = max(min(x, 2048), 0);
    return cond(
        y == 2048, [&] { return y + other(x % 2); }, [&] { return y; });
  };
  CHECK(gives(map(Array{-3, 0, 7, 2047, 2048, 9001}, clamped), {0, 0, 7, 2047, 2053, 2054}));
}

}  // namespace
}  // namespace keel::test
