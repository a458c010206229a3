// Expr: one element that is still to be computed.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "keel/detail/operators.hpp"

namespace keel {

/// The extents of an array.
template <std::size_t R>
using Shape = std::array<std::int64_t, R>;

/// A position in an array, or extents, still to be computed.
template <std::size_t R>
using Index = std::array<Expr<std::int64_t>, R>;

namespace detail {

template <class T>
class ExprStorage {
  friend Access;
  std::array<Value, field_count<T>> values_;
};

template <UserStruct T>
class ExprStorage<T> : public Struct<T>::Members {};

/// Whether an `Expr<T>` is to be made from an `X`. It may be true where the conversion then says why it refuses.
template <class X, class T>
concept Initialises =
    (Choice<T> && (ScalarLike<X> || Empty<X>)) ||
    (ScalarLike<X> &&
     (Ordered<T> ? Ordered<unwrap_t<X>> : has_parts_of<T, unwrap_t<X>>() || (is_complex<T> && Primitive<unwrap_t<X>>)));

/// Any integer or integer Expr, as an `int64`, with the line that gave it.
struct Integer {
  template <IntegerLike I>
  // NOLINTNEXTLINE(google-explicit-constructor): an argument type
  Integer(const I& i, Location place = here()) : source(place) {
    if constexpr (is_expr<I>) {
      value = to_index(Access::values(i)[0], place);
    } else {
      value = convert<std::int64_t>(i, place);
    }
  }

  Value value;
  Location source;
};

}  // namespace detail

/// One element of type `T` that is still to be computed. A handle: assigning to it rebinds the name.
///
/// The Expr of a struct has a member for each field. Other compound elements are unpacked with `get<k>` or
/// structured bindings, and a `std::array` also with `[k]`. An optional or variant is opened with `match`.
template <class T>
class Expr : public detail::ExprStorage<T>, public detail::Operators<Expr<T>> {
  static_assert(detail::field_count<T> >= 1 && detail::field_count<T> <= detail::max_fields,
                "keel: an element has from 1 to 200 primitive fields");

 public:
  using value_type = T;

  /// Using it before it is assigned is a `UsageError`.
  Expr() = default;
  Expr(const Expr&) = default;
  Expr(Expr&&) noexcept = default;
  ~Expr() = default;

  // Only a name can be rebound: `a[k] = x` would change a temporary.
  Expr& operator=(const Expr&) & = default;
  Expr& operator=(Expr&&) & noexcept = default;

  template <class X>
  void operator=(const X& /*x*/) && {
    static_assert(detail::never<X>, "keel: arrays never change; make a new one with update(xs, i, x), map or scatter");
  }

  /// From a host value, a narrower Expr, or a tuple of such. An integer that does not fit is a `UsageError`. An
  /// optional or variant is also made from an alternative, and an optional from `std::nullopt`.
  template <detail::Initialises<T> X>
  Expr(const X& x, detail::Location source = detail::here()) {  // NOLINT(google-explicit-constructor)
    if constexpr (detail::Primitive<T>) {
      detail::Access::values(*this)[0] = detail::convert<T>(x, source);
    } else {
      bind(detail::to_values<T>(x, source));
    }
  }

  /// A compound element from its parts, in order.
  template <detail::ScalarLike... Xs>
    requires(detail::part_count<T> == sizeof...(Xs) && sizeof...(Xs) > 0 &&
             (sizeof...(Xs) > 1 || !(detail::has_parts_of<T, detail::unwrap_t<Xs>>() && ...)))
  Expr(const Xs&... parts) {  // NOLINT(google-explicit-constructor)
    bind(detail::to_values<T>(std::tie(parts...), {}));
  }

  /// Item `k` of a `std::array` element. A `k` outside it is an `IndexError`.
  auto operator[](const detail::Integer& k) const
    requires detail::is_std_array<T>
  {
    return detail::make_expr<typename T::value_type>(
        detail::read_item(detail::Access::values(*this), std::tuple_size_v<T>, k.value, k.source));
  }

 private:
  friend detail::Access;

  Expr(detail::Access /*key*/, detail::Fields values) { bind(values); }

  void bind(detail::Fields values) {
    if constexpr (detail::UserStruct<T>) {
      detail::for_each_index<detail::Parts<T>::count>(
          [&](auto k) { detail::Parts<T>::template get<k>(*this) = detail::take<Expr<detail::part_t<T, k>>>(values); });
    } else {
      for (std::size_t k = 0; k < values.size(); ++k) detail::Access::values(*this)[k] = values[k];
    }
  }
};

template <detail::ScalarLike X>
Expr(const X&) -> Expr<detail::element_t<X>>;

/// Part `K` of a compound element.
template <std::size_t K, detail::Compound T>
Expr<detail::part_t<T, K>> get(const Expr<T>& element) {
  return detail::part_of<K>(element);
}

/// The `std::array` element `{f(0), ..., f(N - 1)}`. `f` gets a host `int`.
template <std::size_t N, class F>
auto make_array(const F& f, detail::Location source = detail::here()) {
  using T = detail::element_t<decltype(f(0))>;
  detail::Values values;
  for (int k = 0; k < static_cast<int>(N); ++k) detail::append<T>(values, f(k), source);
  return detail::make_expr<std::array<T, N>>(values);
}

/// `element` with item `k` replaced by `x`. A `k` outside it is an `IndexError`.
template <class T, std::size_t N, detail::ScalarLike X>
Expr<std::array<T, N>> update(const Expr<std::array<T, N>>& element, const detail::Integer& k, const X& x) {
  return detail::make_expr<std::array<T, N>>(
      detail::replace_item(detail::Access::values(element), detail::to_values<T>(x, k.source), k.value, k.source));
}

namespace detail {

template <std::size_t R>
Index<R> make_index(Fields values) {
  Index<R> index;
  for (auto& coordinate : index) coordinate = take<Expr<std::int64_t>>(values);
  return index;
}

/// An integer, or a tuple or array of integers: a shape, or what an index function returns.
template <class X>
concept IndexLike = IntegerLike<X> || (Compound<unwrap_t<X>> && !ArrayLike<X>);

template <IndexLike X>
inline constexpr std::size_t index_rank = field_count<element_t<X>>;

template <class X>
auto index_values(const X& x, Location source) {
  if constexpr (IntegerLike<X>) {
    return Values{Integer(x, source).value};
  } else if constexpr (IndexLike<X>) {
    Values values;
    for_each_index<Parts<unwrap_t<X>>::count>(
        [&](auto k) { values.push_back(index_values(part_of<k>(x), source).front()); });
    return values;
  } else {
    static_assert(never<X>, "keel: an index or extent must be an integer; convert with keel::cast<std::int64_t>(x)");
    return Values{};
  }
}

}  // namespace detail
}  // namespace keel

template <keel::detail::Compound T>
struct std::tuple_size<keel::Expr<T>> : std::integral_constant<std::size_t, keel::detail::Parts<T>::count> {};

template <std::size_t K, keel::detail::Compound T>
struct std::tuple_element<K, keel::Expr<T>> {
  using type = keel::Expr<keel::detail::part_t<T, K>>;
};
