// Powers with an integer exponent.
#include <cmath>

#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("a power of an integer is a product, which wraps", "[scalar]") {
  const Array<int> bases{0, 1, -1, 2, -3, 7, 46341};
  const auto product = [&](int n) {
    std::vector<int> powers;
    for (const int base : bases.to_vector()) {
      uint32_t power = 1;
      for (int k = 0; k < n; ++k) power *= static_cast<uint32_t>(base);
      powers.push_back(static_cast<int>(power));
    }
    return Array<int>(powers);
  };
  for (const int n : {0, 1, 2, 5, 31, 200}) {
    CAPTURE(n);
    CHECK(gives(pow(bases, n), product(n)));
    CHECK(gives(pow(bases, Array<int>(std::vector(7, n))), product(n)));
  }
  CHECK(gives(pow(2, Array<int64_t>{0, 10, 62}), {1, 1024, int64_t{1} << 62}));
}

TEST_CASE("a negative power of an integer fails", "[scalar]") {
  const Array<int> xs{2, -1};
  CHECK_FAILS_HERE(ArithmeticError, pow(xs, -1));
  CHECK_FAILS_HERE(ArithmeticError, pow(xs, xs));
  CHECK(gives(select(xs >= 0, pow(xs, xs), 0), {4, 0}));
}

TEST_CASE("a small whole power of a floating number has the bits of its product", "[scalar]") {
  const Array<float> xs{0.1F, -1.7F, 3e10F, -0.F, HUGE_VALF};
  const auto square = xs * xs;
  CHECK(gives(pow(xs, 0), {1, 1, 1, 1, 1}));
  CHECK(gives(pow(xs, 2), context().run(square)));
  CHECK(gives(pow(xs, 3), context().run(square * xs)));
  CHECK(gives(pow(xs, 4), context().run(square * square)));
}

TEST_CASE("any other whole power of a floating number is as accurate as std::pow", "[scalar]") {
  const Array<double> xs{1.0001, -0.999};
  for (const int n : {-3, 17, 5001})
    CHECK(gives(pow(xs, n), {std::pow(1.0001, n), std::pow(-0.999, n)}, {.relative = 4e-15}));
}

}  // namespace
}  // namespace keel::test
