// Associative operators that expose a wrong order or a wrong operand. Each works on host values and on Exprs.
#pragma once

#include <cstdint>

#include "keel/keel.hpp"
#include "support/data.hpp"

namespace keel::test {

/// The function x -> scale * x + shift, in arithmetic that wraps.
struct Affine {
  uint32_t scale, shift;
};

/// The integers from `first` to `last`.
struct Interval {
  int first, last;
};

}  // namespace keel::test

KEEL_STRUCT(keel::test::Affine, scale, shift);
KEEL_STRUCT(keel::test::Interval, first, last);

namespace keel::test {

/// Composition, which does not commute.
struct Compose {
  template <class F>
  F operator()(const F& f, const F& g) const {
    return F{f.scale * g.scale, f.scale * g.shift + f.shift};
  }
};

/// The scale is odd, so no operand's effect is ever shifted out of a long product.
inline Affine affine_at(int64_t i) { return {noise(2 * i) | 1U, noise(2 * i + 1)}; }

/// Not neutral, so a result shows how often and where it entered.
inline constexpr Affine first_affine{3, 7};

/// Joins neighbours, and gives poison for any other two operands.
inline Expr<Interval> join_neighbours(const Expr<Interval>& a, const Expr<Interval>& b) {
  return select(a.first >= 0 && b.first >= 0 && a.last + 1 == b.first, Expr<Interval>{a.first, b.last},
                Interval{-1, -1});
}

/// Joins neighbours, and fails on any other two operands.
inline Expr<Interval> join_or_fail(const Expr<Interval>& a, const Expr<Interval>& b) {
  return require(a.last + 1 == b.first, Expr<Interval>{a.first, b.last}, "{} does not follow {}", b.first, a.last);
}

inline Interval interval_at(int64_t i) { return {static_cast<int>(i), static_cast<int>(i)}; }

}  // namespace keel::test
