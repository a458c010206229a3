// Numbers that would be lost in a narrow type: they widen it, or are refused.
#include "support/checks.hpp"

namespace keel::test {
namespace {

constexpr std::plus<> plus;

TEST_CASE("dot and matmul multiply integers in 64 bits", "[reduction]") {
  const Array<uint8_t> pixels{200, 100, 250};
  const Array<int8_t> weights{100, 100, -128};
  const Array<int> big{100'000, 100'000, -3};
  CHECK(gives(dot(pixels, pixels), 112'500));
  CHECK(gives(dot(big, big), 20'000'000'009));
  CHECK(gives(dot(pixels, Array<int16_t>{300, -300, 300}), 105'000));
  CHECK(gives(matmul(reshape(weights, {1, 3}), weights), {36'384}));
  CHECK(gives(matmul(reshape(big, {3, 1}), reshape(big, {1, 3}))(1, 0), 10'000'000'000));
}

TEST_CASE("a fold or scan of integers works in the type of a 64-bit or wider initial value", "[fold][scan]") {
  const Array<int> sizes{2'000'000'000, 2'000'000'000};
  const auto flags = fill(1000, uint8_t{1});
  CHECK(gives(fold(sizes, int64_t{0}, plus), 4'000'000'000));
  CHECK(gives(fold(reshape(sizes, {1, 2}), Axis{1}, int64_t{1}, plus), {4'000'000'001}));
  CHECK(gives(fold(flags, std::size_t{0}, plus), 1000));
  CHECK(gives(fold(flags, Expr<int16_t>(0), plus), 1000));
  CHECK(gives(exclusive_scan(flags, int64_t{0}, plus)(999), 999));
  CHECK(gives(full_scan_right(sizes, int64_t{0}, plus), {4'000'000'000, 2'000'000'000, 0}));
  CHECK(gives(exclusive_scan_total(sizes, int64_t{0}, plus), {{0, 2'000'000'000}, 4'000'000'000}));

  const auto add_both = [](auto a, auto b) { return std::tuple{get<0>(a) + get<0>(b), get<1>(a) + get<1>(b)}; };
  CHECK(gives(fold(zip(flags, flags), std::tuple{int64_t{0}, 0}, add_both), {1000, 1000 % 256}));
}

TEST_CASE("other initial values take the type of the elements", "[fold]") {
  STATIC_REQUIRE(std::same_as<decltype(fold(Array<uint8_t>{}, 0, plus)), Expr<uint8_t>>);
  STATIC_REQUIRE(std::same_as<decltype(fold(Array<int>{}, std::size_t{0}, plus)), Expr<int>>);
  STATIC_REQUIRE(std::same_as<decltype(fold(Array<int64_t>{}, Expr<int>(0), plus)), Expr<int64_t>>);
  STATIC_REQUIRE(std::same_as<decltype(fold(Array<float>{}, int64_t{0}, plus)), Expr<float>>);
}

TEST_CASE("a host number that would become infinite or zero is a UsageError", "[error]") {
  const Array<half> halves{half(1000.0F)};
  const Array<float> floats{1};
  CHECK_FAILS_HERE(UsageError, halves / 100'000);
  CHECK_FAILS_HERE(UsageError, halves + 1e-9);
  CHECK_FAILS_HERE(UsageError, floats * 1e39);
  CHECK_FAILS_HERE(UsageError, floats > 1e-50);
  CHECK_FAILS_HERE(UsageError, fold(floats, -1e300, maximum{}));
  CHECK_FAILS_HERE(UsageError, pad(floats, {1}, {1}, Boundary::constant(1e300)));
  CHECK(gives(floats * 1e-45, {1e-45F}));
  CHECK(gives(floats * std::numeric_limits<double>::infinity(), {infinity}));
  CHECK(gives(halves * 0.0, {half(0.0F)}));
  CHECK(gives(cast<float>(1e300), infinity));
}

TEST_CASE("an argument of a compiled function just rounds") {
  const auto same = context().compile([](Expr<float> x, Expr<std::pair<half, int8_t>> y) { return std::tuple{x, y}; });
  CHECK(compare(same(1e300, std::pair{100'000, 5}), {infinity, {half(infinity), 5}}));
  CHECK(compare(same(1e-300, std::pair{1e-9, 5}), {0, {half(0.0F), 5}}));
  CHECK_THROWS_AS(same(0, std::pair{0, 500}), UsageError);
}

}  // namespace
}  // namespace keel::test
