// keel/testing.hpp, on which the conformance suite relies: it must find every difference, and name the first.
#include <cmath>
#include <limits>
#include <sstream>

#include "keel/keel.hpp"
#include "keel/testing.hpp"
#include "support/catch.hpp"

namespace keel {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

std::string text(const Comparison& comparison) {
  std::ostringstream out;
  out << comparison;
  return out.str();
}

TEST_CASE("equal results agree") {
  CHECK(compare(Array<int>{1, 2}, Array<int>{1, 2}));
  CHECK(compare(Array<float>{}, Array<float>{}));
  CHECK(text(compare(1.5, 1.5)) == "the results agree");
}

TEST_CASE("a comparison gives the first index that differs, with both values") {
  const auto comparison =
      compare(Array<int, 2>({2, 3}, {1, 2, 3, 4, 50, 60}), Array<int, 2>({2, 3}, {1, 2, 3, 4, 5, 6}));
  REQUIRE_FALSE(comparison);
  CHECK(comparison.difference->index == std::vector<std::int64_t>{1, 1});
  CHECK(comparison.difference->actual == "50");
  CHECK(comparison.difference->expected == "5");
  CHECK(text(comparison) == "differs at index [1, 1]: 50, expected 5");
}

TEMPLATE_TEST_CASE("a difference in the last element is found in every number type", "", std::int8_t, std::int16_t,
                   std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float,
                   double) {
  CHECK(text(compare(Array<TestType>{1, 2, 100}, Array<TestType>{1, 2, 3})) == "differs at index [2]: 100, expected 3");
}

TEST_CASE("a difference between bools prints as words") {
  CHECK(text(compare(Array<bool>{true, true}, Array<bool>{true, false})) ==
        "differs at index [1]: true, expected false");
}

TEST_CASE("the earliest element is reported, whichever of its fields differs") {
  using Pair = std::pair<int, float>;
  CHECK(text(compare(Array<Pair>{{1, 2}, {3, 4.5F}, {0, 6}}, Array<Pair>{{1, 2}, {3, 4}, {5, 6}})) ==
        "differs at index [1] in field 1: (3, 4.5), expected (3, 4)");
}

TEST_CASE("different shapes disagree even when the elements are the same") {
  const auto comparison = compare(Array<int, 2>({1, 2}, {1, 2}), Array<int, 2>({2, 1}, {1, 2}));
  REQUIRE_FALSE(comparison);
  CHECK(comparison.difference->in_shape);
  CHECK(text(comparison) == "differs in shape: [1, 2], expected [2, 1]");
  CHECK_FALSE(compare(Array<int, 2>({0, 2}, {}), Array<int, 2>({0, 3}, {})));
}

TEST_CASE("a comparison of tuples names the first result that differs") {
  const Array<int> xs{1, 2};
  CHECK(text(compare(std::tuple{xs, std::tuple{1, 2.5}, 7}, std::tuple{xs, std::tuple{1, 3.0}, 8})) ==
        "result 2 differs: 2.5, expected 3");
}

TEST_CASE("with no tolerance the bits must be the same, except those of a NaN") {
  CHECK_FALSE(compare(1.0F, std::nextafter(1.0F, 2.0F)));
  CHECK_FALSE(compare(0.0F, -0.0F));
  CHECK(compare(not_a_number, -not_a_number));
  CHECK(compare(infinity, infinity));
}

TEST_CASE("a tolerance admits finite numbers that are close, and nothing else") {
  CHECK(compare(1001.0, 1000.0, {.relative = 2e-3}));
  CHECK_FALSE(compare(1003.0, 1000.0, {.relative = 2e-3}));
  CHECK(compare(1e-9, 0.0, {.absolute = 1e-8}));
  CHECK_FALSE(compare(1e-9, 0.0, {.relative = 1e-3}));
  CHECK(compare(0.0F, -0.0F, {.relative = 1e-6}));
  CHECK_FALSE(compare(1.0F, infinity, {.relative = 1}));
  CHECK_FALSE(compare(not_a_number, 1.0F, {.absolute = 1e30}));
  CHECK_FALSE(compare(1, 2, {.absolute = 5}));
}

TEST_CASE("compare_with_interpreter takes scalars, arrays and tuples, on any context") {
  const Context context(Config{.device = "interpreter"});
  const Array<float> xs{1, 2, 3};
  CHECK(compare_with_interpreter(context, sum(xs)));
  CHECK(compare_with_interpreter(context, xs * xs, {.relative = 1e-6}));
  CHECK(compare_with_interpreter(std::tuple{xs, xs + 1, max(xs)}));
}

TEST_CASE("compare_with_interpreter throws the program's own error") {
  const Context context(Config{.device = "interpreter"});
  CHECK_THROWS_AS(compare_with_interpreter(context, gather(Array<int>{1, 2}, Array<int>{2})), IndexError);
}

}  // namespace
}  // namespace keel
