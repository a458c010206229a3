// What the compiler says of a call that fits no overload: how to call the operation, in place of a list of candidates.
//
// An ellipsis matches worse than anything else, so these never take a call from Keel or from another library.
// The price is that a `requires` expression cannot ask whether a call would fit.
#pragma once

#include "keel/detail/element.hpp"

namespace keel {

#define KEEL_DETAIL_USAGE(name, text)                               \
  template <class Later = void>                                     \
  auto name(...) {                                                  \
    static_assert(detail::never<Later>, "keel: write " #name text); \
  }

// Arrays are where most of these go wrong: a std::vector is none.
#define KEEL_DETAIL_ARRAY_USAGE(name, text) KEEL_DETAIL_USAGE(name, text ", with Arrays or ArrayExprs")

#define KEEL_DETAIL_SCAN_USAGE(name, text) \
  KEEL_DETAIL_ARRAY_USAGE(name, text)      \
  KEEL_DETAIL_ARRAY_USAGE(name##_right, text)

KEEL_DETAIL_USAGE(run, "(e, ...), where each e is an Expr, an ArrayExpr or a tuple of them")
KEEL_DETAIL_USAGE(select, "(condition, a, b) with values; for branches that are functions, use cond")
KEEL_DETAIL_USAGE(cond, "(condition, [&] {...}, [&] {...}) with one Expr<bool>; for an array of them, use select")
KEEL_DETAIL_USAGE(match, "(x, f, g, ...) with an optional or variant, and a function for each alternative")
KEEL_DETAIL_USAGE(for_loop, "(begin, end, state, [&](auto i, auto state) {...}), with integer bounds")
KEEL_DETAIL_USAGE(while_loop, "(state, [&](auto state) { return test; }, [&](auto state) { return next; })")

KEEL_DETAIL_USAGE(generate, "(n, f) or generate({n, m}, f), with integer extents")
KEEL_DETAIL_USAGE(fill, "(n, x) or fill({n, m}, x), with integer extents and one element")
KEEL_DETAIL_USAGE(iota, "(n) with one integer; add or multiply for another start or step")
KEEL_DETAIL_USAGE(random_uniform, "<T>(shape, seed), with integer extents and an integer seed")
KEEL_DETAIL_USAGE(random_normal, "<T>(shape, seed), with integer extents and an integer seed")
KEEL_DETAIL_ARRAY_USAGE(map, "(xs, ..., f), the function last")
KEEL_DETAIL_ARRAY_USAGE(zip, "(xs, ys, ...)")
KEEL_DETAIL_ARRAY_USAGE(zip_with, "(xs, ys, ..., f), the function last")

KEEL_DETAIL_ARRAY_USAGE(reshape, "(xs, {n, m})")
KEEL_DETAIL_ARRAY_USAGE(broadcast_to, "(xs, {n, m})")
KEEL_DETAIL_ARRAY_USAGE(replicate, "(xs, Axis{k}, n)")
KEEL_DETAIL_ARRAY_USAGE(slice, "(xs, s...), where each s is an integer or a Range{begin, end}")
KEEL_DETAIL_ARRAY_USAGE(transpose, "(xs) or transpose(xs, {2, 0, 1})")
KEEL_DETAIL_ARRAY_USAGE(reverse, "(xs [, Axis{k}])")
KEEL_DETAIL_ARRAY_USAGE(roll, "(xs, by [, Axis{k}])")
KEEL_DETAIL_ARRAY_USAGE(concatenate, "(xs, ys [, Axis{k}])")
KEEL_DETAIL_ARRAY_USAGE(gather, "(xs, indices [, Axis{k}])")
KEEL_DETAIL_ARRAY_USAGE(pad, "(xs, before, after, boundary)")

KEEL_DETAIL_ARRAY_USAGE(fold, "(xs, [Axis{k} or segments,] [init,] op), the operator last")
KEEL_DETAIL_ARRAY_USAGE(sum, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(product, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(mean, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(variance, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(argmin, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(argmax, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(all, "(xs > 0 [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(any, "(xs > 0 [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(count, "(xs > 0 [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(logsumexp, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(softmax, "(xs [, Axis{k}])")
KEEL_DETAIL_ARRAY_USAGE(dot, "(xs, ys)")
KEEL_DETAIL_ARRAY_USAGE(matmul, "(a, b)")
KEEL_DETAIL_ARRAY_USAGE(einsum, "<\"ij,jk->ik\">(a, b)")
KEEL_DETAIL_ARRAY_USAGE(fft, "(xs [, Axis{k} or Axes{j, k}])")
KEEL_DETAIL_ARRAY_USAGE(ifft, "(xs [, Axis{k} or Axes{j, k}])")
KEEL_DETAIL_ARRAY_USAGE(rfft, "(xs [, Axis{k} or Axes{j, k}])")
KEEL_DETAIL_ARRAY_USAGE(irfft, "(xs, n [, Axis{k} or Axes{j, k}]), where n is the real length")
KEEL_DETAIL_ARRAY_USAGE(cumsum, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(rolling, "(xs, window, [Axis{k},] op), where op combines two elements")
KEEL_DETAIL_SCAN_USAGE(inclusive_scan, "(xs, [Axis{k} or segments,] [init,] std::plus<>{}) or another operator")
KEEL_DETAIL_SCAN_USAGE(exclusive_scan, "(xs, [Axis{k} or segments,] init, op)")
KEEL_DETAIL_SCAN_USAGE(exclusive_scan_total, "(xs, [Axis{k} or segments,] init, op)")
KEEL_DETAIL_SCAN_USAGE(full_scan, "(xs, [Axis{k} or segments,] init, op)")

KEEL_DETAIL_ARRAY_USAGE(scatter, "(into, indices, values [, Axis{k}] [, combine])")
KEEL_DETAIL_ARRAY_USAGE(permute, "(into, xs, target, combine)")
KEEL_DETAIL_ARRAY_USAGE(histogram, "(indices, bins)")
KEEL_DETAIL_ARRAY_USAGE(stencil, "(xs, Boundary::clamp, f) or another Boundary")
KEEL_DETAIL_ARRAY_USAGE(filter, "(xs, keep), the test last")
KEEL_DETAIL_ARRAY_USAGE(reduce_by_key, "(keys, values, op)")
KEEL_DETAIL_ARRAY_USAGE(group_by, "(keys, values, op)")
KEEL_DETAIL_ARRAY_USAGE(sort, "(xs [, Axis{k} or segments] [, Order::descending]), or sort_by_key(keys, xs)")
KEEL_DETAIL_ARRAY_USAGE(argsort, "(xs [, Axis{k} or segments] [, Order::descending])")
KEEL_DETAIL_ARRAY_USAGE(top_k, "(xs, k [, Axis{j}])")
KEEL_DETAIL_ARRAY_USAGE(median, "(xs [, Axis{k} or segments])")
KEEL_DETAIL_ARRAY_USAGE(quantile, "(xs, q [, Axis{k} or segments]) with one number q")
KEEL_DETAIL_USAGE(save_npy, "(path, xs) with an Array; get one from an ArrayExpr with keel::run")
KEEL_DETAIL_USAGE(save_png, "(path, xs) with an Array; get one from an ArrayExpr with keel::run")

#undef KEEL_DETAIL_SCAN_USAGE
#undef KEEL_DETAIL_ARRAY_USAGE
#undef KEEL_DETAIL_USAGE

}  // namespace keel
