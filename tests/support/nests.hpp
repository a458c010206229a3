// Checks of nested programs, each of which can run as a tile program and as a batch.
#pragma once

#include "support/checks.hpp"
#include "support/interpreter.hpp"

namespace keel::test {

/// Checks that `expression` gives `expected` in every form.
template <class X>
void check_forms(const X& expression, const decltype(context().run(expression))& expected, Tolerance tolerance = {}) {
  for (const Strategy& strategy : strategies("tiles")) {
    INFO("tiles: " << strategy.name);
    CHECK(compare(strategy.context.run(expression), expected, tolerance));
  }
}

/// Checks `vmap(xs, f)` against a separate run of `f` on each slice. `f` gives an array or a scalar.
template <class T, std::size_t R, class F>
void check_slices(const Array<T, R>& xs, const F& f, Tolerance tolerance = {}) {
  INFO("slices: " << xs.shape()[0] << " of " << xs.shape()[1]);
  const auto nested = vmap(xs, f);
  const auto whole = interpreter().run(nested);
  const auto values = whole.to_vector();
  for (const int64_t i : {int64_t{0}, xs.shape()[0] / 2, xs.shape()[0] - 1}) {
    if (xs.shape()[0] == 0) break;
    const auto row = [&] {
      if constexpr (R == 2)
        return slice(xs, i, Range{});
      else
        return slice(xs, i, Range{}, Range{});
    }();
    const auto alone = interpreter().run(f(row));
    if constexpr (std::is_arithmetic_v<decltype(alone)>) {
      CHECK(alone == values[i]);
    } else {
      CHECK(alone.to_vector() == values_of(alone.size(), [&](int64_t k) { return values[i * alone.size() + k]; }));
    }
  }
  check_forms(nested, whole, tolerance);
}

}  // namespace keel::test

/// Checks that every form of the expression throws an `E` that names this line, on which the whole check must stand.
#define CHECK_FORMS_FAIL_HERE(E, ...)                                                            \
  for (const keel::test::Strategy& strategy : keel::test::strategies("tiles")) {                 \
    INFO("tiles: " << strategy.name);                                                            \
    CHECK_THAT(keel::test::message_of<E>([&] { read_back(strategy.context.run(__VA_ARGS__)); }), \
               keel::test::contains(keel::test::place(__FILE__, __LINE__)));                     \
  }
