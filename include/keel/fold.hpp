// Folds: all of an array, some of its axes, or segments of an axis, combined to one element each.
//
// An operator must be associative. It need not commute, and an initial value need not be neutral. Floating results
// are summed in blocks, and have the same bits on every run for one device and shape.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/array_expr.hpp"
#include "keel/detail/state.hpp"

namespace keel {

/// Cuts an axis of an array, by default the last, the same way in every row. Empty segments are fine.
class Segments {
 public:
  /// k + 1 integers that rise from 0 to the extent. Anything else is a `ShapeError` where the segments are used.
  template <detail::ArrayLike A>
  static Segments from_offsets(const A& offsets) {
    return Segments(integers(offsets));
  }

  /// k integers, none negative, that add up to the extent.
  template <detail::ArrayLike A>
  static Segments from_lengths(const A& lengths, detail::Location source = detail::here()) {
    return Segments(detail::offsets_from_lengths(integers(lengths), source));
  }

  /// The same cuts, of that axis.
  [[nodiscard]] Segments along(Axis axis) const {
    Segments moved = *this;
    moved.values_.axes = {axis.index};
    return moved;
  }

 private:
  friend detail::Access;

  explicit Segments(detail::Value offsets)
      : values_{.kind = detail::Along::Kind::segments, .offsets = std::move(offsets)} {}

  template <class A>
  static const detail::Value& integers(const A& array) {
    static_assert(detail::HostInteger<detail::unwrap_t<A>> && A::rank == 1,
                  "keel: segments are given by a rank-1 array of integers");
    return detail::fields_of(array)[0];
  }

  detail::Along values_;
};

namespace detail {

/// No `where` was given.
struct Whole {};

template <class W>
concept Where = SomeAxes<W> || std::same_as<W, Segments> || std::same_as<W, Whole>;

/// What a scan or a sort can go along.
template <class W>
concept OneLine = std::same_as<W, Axis> || std::same_as<W, Segments>;

inline Along along(Whole /*where*/) { return {}; }
inline Along along(const Segments& segments) { return Access::values(segments); }
template <SomeAxes W>
Along along(const W& axes) {
  return {.kind = Along::Kind::axes, .axes = indices_of(axes)};
}

template <class A, class W>
inline constexpr std::size_t folded_rank = [] {
  static_assert(std::same_as<W, Whole> || A::rank > 0, "keel: an array of rank 0 has no axis to go along");
  static_assert(A::rank == 0 || axis_count<W> <= A::rank, "keel: these are more axes than the array has");
  return std::same_as<W, Whole> || axis_count<W> > A::rank ? 0 : A::rank - axis_count<W>;
}();

/// What is left of `A` after a fold along `W`, with elements `T`.
template <class T, class A, class W>
using Folded = std::conditional_t<folded_rank<A, W> == 0, Expr<T>, ArrayExpr<T, folded_rank<A, W>>>;

template <class T, class Init>
struct Accumulator {
  using type = T;
};

/// The type in which elements `T` are combined after an initial value `Init`. Integers widen to the type of a 64-bit
/// host integer or of an Expr, field by field.
template <class T, class Init>
using accumulator_t = typename Accumulator<T, Init>::type;

template <HostInteger T, IntegerLike Init>
  requires(is_expr<Init> || sizeof(Init) == 8)
struct Accumulator<T, Init> {
  using Wide = unwrap_t<Init>;
  using type = std::conditional_t<(sizeof(T) < sizeof(Wide)) && widens(type_of<T>, type_of<Wide>), Wide, T>;
};

template <class T, class Init, std::size_t K>
using part_accumulator_t = accumulator_t<part_t<T, K>, std::remove_cvref_t<decltype(part_of<K>(std::declval<Init>()))>>;

template <class... Ts, class Init>
  requires(has_parts_of<std::tuple<Ts...>, unwrap_t<Init>>())
struct Accumulator<std::tuple<Ts...>, Init> {
  template <std::size_t... K>
  static std::tuple<part_accumulator_t<std::tuple<Ts...>, Init, K>...> of(std::index_sequence<K...>);
  using type = decltype(of(std::index_sequence_for<Ts...>{}));
};

template <class A, class B, class Init>
  requires(has_parts_of<std::pair<A, B>, unwrap_t<Init>>())
struct Accumulator<std::pair<A, B>, Init> {
  using type = std::pair<part_accumulator_t<std::pair<A, B>, Init, 0>, part_accumulator_t<std::pair<A, B>, Init, 1>>;
};

template <class T, std::size_t N, class Init>
  requires is_std_array<unwrap_t<Init>>
struct Accumulator<std::array<T, N>, Init> {
  using type = std::array<part_accumulator_t<std::array<T, N>, Init, 0>, N>;
};

/// No initial value was given.
struct NoInitial {};

template <class T, class Init>
auto initial_values(const Init& init, Location source) {
  if constexpr (std::same_as<Init, NoInitial>) {
    return Values{};
  } else {
    return to_values<T>(init, source);
  }
}

template <class A, class W, class Init, class F>
auto fold_array(const A& xs, const W& where, const Init& init, F& op, Location source) {
  using T = accumulator_t<unwrap_t<A>, Init>;
  return Access::make<Folded<T, A, W>>(detail::fold(to_values<T>(as_scalar(xs), source), along(where),
                                                    initial_values<T>(init, source), combiner<T>(op, source), source));
}

template <class T, class A, class W>
auto reduce_array(Reduction reduction, const A& xs, const W& where, Location source) {
  return Access::make<Folded<T, A, W>>(detail::reduce(reduction, fields_of(xs), along(where), source));
}

template <class T>
struct Accumulated {
  static_assert(Number<T>, "keel: enumerations, optionals and variants have no arithmetic; map them to numbers first");
  static_assert(!std::same_as<T, bool>, "keel: bool has no arithmetic; use count, or convert with keel::cast<int>(xs)");
  using Real = std::conditional_t<Narrow<T>, float, T>;
  using Sum = std::conditional_t<std::is_integral_v<T>,
                                 std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, Real>;
  using Mean = std::conditional_t<std::is_integral_v<T>, double, Real>;
};

template <class T>
using FieldSum = typename Accumulated<T>::Sum;

template <class T>
using FieldMean = typename Accumulated<T>::Mean;

template <class A>
using sum_t = change_fields_t<unwrap_t<A>, FieldSum>;
template <class A>
using mean_t = change_fields_t<unwrap_t<A>, FieldMean>;

/// `Result`, provided that no field of `A` is half of a complex number.
template <class A, class Result>
struct IfReal {
  static_assert(field_count<change_fields_t<unwrap_t<A>, real_t>> == field_count<unwrap_t<A>>,
                "keel: unzip the complex part of these elements first");
  using type = Result;
};

/// `Result`, provided that the elements of `A` can be compared.
template <class A, class Result = unwrap_t<A>>
struct IfOrdered {
  static_assert(Ordered<unwrap_t<A>>, "keel: compound elements have no order; use fold with an operator of your own");
  using type = Result;
};

/// `Result`, provided that the elements of `A` are real numbers.
template <class A, class Result = mean_t<A>>
struct IfNumber {
  static_assert(Primitive<unwrap_t<A>>, "keel: this operation takes real numbers; unzip compound elements first");
  using type = Result;
};

template <class A, class Result>
struct IfBool {
  static_assert(std::same_as<unwrap_t<A>, bool>, "keel: all, any and count need an array of bool, such as xs != 0");
  using type = Result;
};

}  // namespace detail

/// `init` and the elements, combined in order. `where` is an `Axis` or `Axes`, which go away, or `Segments`, which
/// leave one element each. With no `where`, all elements are folded. A result of rank 0 is an `Expr`. Integers are
/// folded in the type of `init` if that is a 64-bit host integer or an `Expr`, and they widen to it.
template <detail::ArrayLike A, detail::Where W, detail::ScalarLike Init, class F>
auto fold(const A& xs, const W& where, const Init& init, F op, detail::Location source = detail::here()) {
  return detail::fold_array(xs, where, init, op, source);
}

template <detail::ArrayLike A, detail::ScalarLike Init, class F>
auto fold(const A& xs, const Init& init, F op, detail::Location source = detail::here()) {
  return keel::fold(xs, detail::Whole{}, init, op, source);
}

/// The same with no initial value. An empty row or segment is a `ShapeError`.
template <detail::ArrayLike A, detail::Where W, class F>
auto fold(const A& xs, const W& where, F op, detail::Location source = detail::here()) {
  return detail::fold_array(xs, where, detail::NoInitial{}, op, source);
}

template <detail::ArrayLike A, class F>
auto fold(const A& xs, F op, detail::Location source = detail::here()) {
  return detail::fold_array(xs, detail::Whole{}, detail::NoInitial{}, op, source);
}

#define KEEL_DETAIL_REDUCTION(name, ...)                                                  \
  template <detail::ArrayLike A, detail::Where W = detail::Whole>                         \
  auto name(const A& xs, const W& where = {}, detail::Location source = detail::here()) { \
    return detail::reduce_array<__VA_ARGS__>(detail::Reduction::name, xs, where, source); \
  }

/// `sum(xs [, where])`: 64-bit for integers, `float` for 16-bit floats, and field by field for compound elements.
KEEL_DETAIL_REDUCTION(sum, detail::sum_t<A>)

/// The mean: `double` for integers, and NaN of nothing.
KEEL_DETAIL_REDUCTION(mean, detail::mean_t<A>)

/// The least and the greatest element. NaN wins. Of nothing they are a `ShapeError`.
KEEL_DETAIL_REDUCTION(min, typename detail::IfOrdered<A>::type)
KEEL_DETAIL_REDUCTION(max, typename detail::IfOrdered<A>::type)

/// The first position of that element within its row or segment.
KEEL_DETAIL_REDUCTION(argmin, typename detail::IfOrdered<A, std::int64_t>::type)
KEEL_DETAIL_REDUCTION(argmax, typename detail::IfOrdered<A, std::int64_t>::type)

/// Whether all elements are true, whether any is, and how many are.
KEEL_DETAIL_REDUCTION(all, typename detail::IfBool<A, bool>::type)
KEEL_DETAIL_REDUCTION(any, typename detail::IfBool<A, bool>::type)
KEEL_DETAIL_REDUCTION(count, typename detail::IfBool<A, std::int64_t>::type)

#undef KEEL_DETAIL_REDUCTION

/// The product, in the type that `sum` gives.
template <detail::ArrayLike A, detail::Where W = detail::Whole>
auto product(const A& xs, const W& where = {}, detail::Location source = detail::here()) {
  if constexpr (detail::is_complex<detail::unwrap_t<A>>) {
    return keel::fold(
        xs, where, 1, [](const auto& a, const auto& b) { return a * b; }, source);
  } else {
    using T = typename detail::IfReal<A, detail::sum_t<A>>::type;
    return detail::reduce_array<T>(detail::Reduction::product, xs, where, source);
  }
}

/// The population variance, stably and in one pass, in the type that `mean` gives. That of complex numbers is real.
template <detail::ArrayLike A, detail::Where W = detail::Whole>
auto variance(const A& xs, const W& where = {}, detail::Location source = detail::here()) {
  using T = detail::unwrap_t<A>;
  if constexpr (detail::is_complex<T>) {
    using Part = ArrayExpr<detail::real_t<T>, A::rank>;
    const auto [re, im] = detail::make_state<std::tuple<Part, Part>>(detail::fields_of(xs));
    return keel::variance(re, where, source) + keel::variance(im, where, source);
  } else {
    using Result = typename detail::IfReal<A, detail::mean_t<A>>::type;
    return detail::reduce_array<Result>(detail::Reduction::variance, xs, where, source);
  }
}

/// `log(sum(exp(xs)))` without overflow, in the type that `mean` gives. Of nothing it is minus infinity.
template <detail::ArrayLike A, detail::Where W = detail::Whole>
auto logsumexp(const A& xs, const W& where = {}, detail::Location source = detail::here()) {
  return detail::Access::make<detail::Folded<typename detail::IfNumber<A>::type, A, W>>(
      detail::Values{detail::logsumexp(detail::fields_of(xs)[0], detail::along(where), source)});
}

/// `exp(xs)` over its sum along an axis, without overflow. Floats keep their type, and integers give `double`.
template <detail::ArrayLike A>
auto softmax(const A& xs, Axis axis = Axis{-1}, detail::Location source = detail::here()) {
  static_assert(A::rank > 0, "keel: an array of rank 0 has no axis to go along");
  using T =
      std::conditional_t<detail::Narrow<detail::unwrap_t<A>>, detail::unwrap_t<A>, typename detail::IfNumber<A>::type>;
  return detail::make_array_expr<T, A::rank>(
      detail::Values{detail::softmax(detail::fields_of(xs)[0], axis.index, source)});
}

}  // namespace keel
