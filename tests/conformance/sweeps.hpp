// Running a program with its stencils and rounds merged, and step by step.
#pragma once

#include "support/checks.hpp"

namespace keel::test {

inline Context merging(const char* sweep) {
  return make_context({.strategies = {{"time_tiles", "on"}, {"stencil_chains", "on"}, {"sweep", sweep}}});
}

/// The second streams where a device can and the array is large enough.
inline const std::vector<Context>& merged() {
  static const std::vector<Context> contexts{merging("tiles"), merging("streams")};
  return contexts;
}

inline const Context& stepwise() {
  static const Context context = make_context({.strategies = {{"time_tiles", "off"}, {"stencil_chains", "off"}}});
  return context;
}

template <class T, std::size_t R>
Array<T, R> speckled(const Shape<R>& shape) {
  return by_position(shape, [](int64_t i) { return static_cast<T>(noise_below(200, i) / 100.0); });
}

/// `program(array, rounds)` on each shape, merged and step by step. With the most rounds, merging must save launches.
template <class T, std::size_t R, class Program>
void check_merged(const std::vector<Shape<R>>& shapes, const Program& program) {
  const auto typed = [&](const ArrayExpr<T, R>& first, const Expr<int>& rounds) { return program(first, rounds); };
  const auto plain = stepwise().compile(typed);
  CHECK(compare_with_interpreter(stepwise(), typed(speckled<T>(shapes.back()), 3)));
  for (const Context& context : merged()) {
    const auto function = context.compile(typed);
    for (const Shape<R>& shape : shapes) {
      int64_t saved = 0;
      for (const int rounds : {2, 11}) {
        CAPTURE(shape.front(), shape.back(), rounds);
        saved = context.stats().kernels_launched - stepwise().stats().kernels_launched;
        CHECK(compare(function(speckled<T>(shape), rounds), plain(speckled<T>(shape), rounds)));
        saved -= context.stats().kernels_launched - stepwise().stats().kernels_launched;
      }
      // On a shorter axis both edges are within reach of one element.
      if (is_alone() && std::ranges::min(shape) >= 5) CHECK(saved > 0);
    }
  }
}

template <class T, std::size_t R, class Step>
void check_rounds(const std::vector<Shape<R>>& shapes, const Step& step) {
  check_merged<T>(shapes, [&](const auto& first, const auto& rounds) { return for_loop(3, 3 + rounds, first, step); });
}

inline const std::vector<Shape<2>> grids{{1, 1}, {2, 3}, {5, 700}, {131, 67}, {70, 401}, {40, 384}};

template <class Near>
auto lopsided(const Near& at) {
  return 0.4F * at(0, 0) + 0.3F * at(1, 0) + 0.2F * at(0, -2) + 0.1F * at(1, 1);
}

}  // namespace keel::test
