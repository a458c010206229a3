// Tables of scalar operations, each written once for Keel and once in plain C++.
//
// A whole table runs as one kernel over every pair of inputs. It runs again on constants, because the host works
// those out with other code.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "support/checks.hpp"

namespace keel::test {

template <class X, class Y, class Result>
struct Operation {
  const char* text;
  Expr<Result> (*traced)(const Expr<X>&, const Expr<Y>&);
  Result (*expected)(X, Y);
};

/// An Operation on `x` and `y`.
#define OPERATION(traced, ...)                                                                      \
  {                                                                                                 \
    #traced, []([[maybe_unused]] const auto& x, [[maybe_unused]] const auto& y) { return traced; }, \
        []([[maybe_unused]] auto x, [[maybe_unused]] auto y) { return __VA_ARGS__; }                \
  }

/// An Operation that is spelled the same way in Keel and in C++.
#define AS_IN_CXX(expression) OPERATION(expression, expression)

// NOLINTBEGIN(modernize-avoid-c-arrays): only a C array's length is deduced from braces
template <class X, class Y, class Result, std::size_t N>
void check_table(const Operation<X, Y, Result> (&table)[N], const std::vector<X>& xs, const std::vector<Y>& ys,
                 Tolerance tolerance = {}) {
  const auto all_of_table = [&](const Expr<X>& x, const Expr<Y>& y) {
    return make_array<N>([&](int k) { return table[k].traced(x, y); });
  };
  const Shape<2> shape{std::ssize(xs), std::ssize(ys)};
  const auto left = tabulate(shape, [&](int64_t i, int64_t) -> X { return xs[i]; });
  const auto right = tabulate(shape, [&](int64_t, int64_t j) -> Y { return ys[j]; });
  const auto on_arrays = context().run(map(left, right, all_of_table)).to_vector();
  const auto on_constants = values_of(size_of(shape), [&](int64_t at) {
    return context().run(all_of_table(X{xs[at / shape[1]]}, Y{ys[at % shape[1]]}));
  });

  for (std::size_t k = 0; k < N; ++k) {
    const auto expected = tabulate(shape, [&](int64_t i, int64_t j) { return table[k].expected(xs[i], ys[j]); });
    const auto column = [&](const std::vector<std::array<Result, N>>& rows) {
      return by_position(shape, [&](int64_t at) { return rows[at][k]; });
    };
    INFO(table[k].text << ", where index [i, j] has x = xs[i] and y = ys[j]");
    CAPTURE(xs, ys);
    CHECK(compare(column(on_arrays), expected, tolerance));
    CHECK(compare(column(on_constants), expected, tolerance));
  }
}
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace keel::test
