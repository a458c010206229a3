// Systems of linear equations. Each function takes one system, so `vmap` makes a batch of them.
#pragma once

#include <concepts>

#include "keel/array_expr.hpp"

namespace keel {
namespace detail {

template <class A, class... Others>
concept RealArrays = (std::same_as<unwrap_t<A>, float> ||
                      std::same_as<unwrap_t<A>, double>)&&(std::same_as<unwrap_t<A>, unwrap_t<Others>> && ...);

}  // namespace detail

/// The `x` for which `matmul(a, x)` is `b`, by elimination with row pivoting. `b` is a vector or a matrix. A zero pivot
/// is an `ArithmeticError`.
template <detail::ArrayLike A, detail::ArrayLike B>
auto solve(const A& a, const B& b, detail::Location source = detail::here()) {
  static_assert(A::rank == 2 && (B::rank == 1 || B::rank == 2),
                "keel: solve takes one matrix, and a vector or a matrix; use vmap for a batch");
  static_assert(detail::RealArrays<A, B>, "keel: solve takes two arrays of float, or two of double");
  return detail::make_like<B>(detail::Values{detail::solve(detail::fields_of(a)[0], detail::fields_of(b)[0], source)});
}

/// The lower triangular `l` for which `matmul(l, transpose(l))` is `a`, of which only the lower triangle is used. A
/// pivot that is zero or negative is an `ArithmeticError`.
template <detail::ArrayLike A>
auto cholesky(const A& a, detail::Location source = detail::here()) {
  static_assert(A::rank == 2, "keel: cholesky takes one matrix; use vmap for a batch");
  static_assert(detail::RealArrays<A>, "keel: cholesky takes an array of float or double");
  return detail::make_like<A>(detail::Values{detail::cholesky(detail::fields_of(a)[0], source)});
}

/// Solves a diagonally dominant system along each line of four arrays of one shape. The first of `lower` and the last
/// of `upper` in each line are ignored.
template <detail::ArrayLike L, detail::ArrayLike D, detail::ArrayLike U, detail::ArrayLike B>
auto solve_tridiagonal(const L& lower, const D& diagonal, const U& upper, const B& b, Axis axis = Axis{-1},
                       detail::Location source = detail::here()) {
  static_assert(B::rank > 0 && L::rank == B::rank && D::rank == B::rank && U::rank == B::rank,
                "keel: solve_tridiagonal takes four arrays of one shape");
  static_assert(detail::RealArrays<B, L, D, U>,
                "keel: solve_tridiagonal takes four arrays of float, or four of double");
  return detail::make_like<B>(detail::Values{
      detail::solve_tridiagonal(detail::fields_of(lower)[0], detail::fields_of(diagonal)[0],
                                detail::fields_of(upper)[0], detail::fields_of(b)[0], axis.index, source)});
}

}  // namespace keel
