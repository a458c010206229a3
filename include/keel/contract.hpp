// Contractions: sums of products. A floating product may be left unrounded, as by a fused multiply-add.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "keel/fold.hpp"

namespace keel {

/// `sum(xs * ys)`, multiplied in the type of that sum: 64 bits for integers, and `float` for 16-bit floats. Complex
/// numbers are not conjugated.
template <detail::ArrayLike A, detail::ArrayLike B>
auto dot(const A& xs, const B& ys, detail::Location source = detail::here()) {
  using Left = detail::unwrap_t<A>;
  using Product = std::conditional_t<detail::HostInteger<Left>, detail::common_t<A, B>, Left>;
  const ArrayExpr<detail::change_fields_t<Product, detail::FieldSum>, A::rank> widened(xs, source);
  return keel::sum(detail::elementwise<detail::Op::multiply>(source, widened, ys), detail::Whole{}, source);
}

namespace detail {

/// The type of a sum of products of elements of these arrays.
template <class A, class... Rest>
struct Contracted {
  static_assert(Number<unwrap_t<A>>, "keel: matmul and einsum take numbers; unzip compound elements first");
  using type = sum_t<A>;
};

template <class A, class B, class... Rest>
struct Contracted<A, B, Rest...>
    : Contracted<ArrayExpr<unwrap_t<decltype(keel::dot(Like<A, 1>{}, Like<B, 1>{}))>>, Rest...> {};

/// The fields of an operand of a contraction of type `T`. A real one stays real.
template <class T, class A>
Values factor_of(const A& xs, Location source) {
  using Factor = std::conditional_t<is_complex<unwrap_t<A>>, T, real_t<T>>;
  return to_values<Factor>(as_scalar(xs), source);
}

template <class T, std::size_t R>
using ExprOrArray = std::conditional_t<R == 0, Expr<T>, ArrayExpr<T, R>>;

/// The string of an `einsum`, without its spaces.
template <std::size_t N>
struct Subscripts {
  // NOLINTNEXTLINE(google-explicit-constructor, modernize-avoid-c-arrays): a string literal as a template's argument
  consteval Subscripts(const char (&given)[N]) {
    for (const char c : std::string_view(given, N - 1)) {
      if (c != ' ') text[length++] = c;
    }
  }

  /// The letters of each of `Operands` and then of the result. What is left over goes to the last operand.
  template <std::size_t Operands>
  [[nodiscard]] constexpr std::array<std::string_view, Operands + 1> parts() const {
    std::array<std::string_view, Operands + 1> found{};
    for (std::size_t k = 0, begin = 0, end = 0; k < Operands && end < arrow(); ++k, begin = ++end) {
      while (end < arrow() && (text[end] != ',' || k + 1 == Operands)) ++end;
      found[k] = {text.data() + begin, end - begin};
    }
    if (arrow() < length) found.back() = {text.data() + arrow() + 2, length - arrow() - 2};
    return found;
  }

  /// Where "->" is, or else the length.
  [[nodiscard]] constexpr std::size_t arrow() const {
    std::size_t k = 0;
    while (k < length && (text[k] != '-' || text[k + 1] != '>')) ++k;
    return k;
  }

  [[nodiscard]] constexpr std::size_t count(char c, std::size_t begin, std::size_t end) const {
    std::size_t found = 0;
    for (std::size_t k = begin; k < end; ++k) found += text[k] == c ? 1 : 0;
    return found;
  }

  [[nodiscard]] constexpr bool has_only_letters() const {
    for (std::size_t k = 0; k < length; k += k == arrow() ? 2 : 1) {
      const char c = text[k];
      if (k != arrow() && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c != ',' || k > arrow())) return false;
    }
    return true;
  }

  [[nodiscard]] constexpr bool has_proper_result() const {
    for (std::size_t k = arrow() + 2; k < length; ++k) {
      if (count(text[k], 0, arrow()) == 0 || count(text[k], arrow(), length) > 1) return false;
    }
    return true;
  }

  std::array<char, N> text{};
  std::size_t length = 0;
};

template <Subscripts S, class... As>
auto einsum_arrays(Location source, const As&... operands) {
  static constexpr auto letters = S.template parts<sizeof...(As)>();
  constexpr bool ranks_agree = [] {
    std::size_t k = 0;
    return ((letters[k++].size() == As::rank) && ...);
  }();
  static_assert(S.arrow() < S.length, "keel: einsum needs its result's letters, as in \"ij,jk->ik\"");
  static_assert(S.has_only_letters(), "keel: einsum names each axis by a letter, and takes no ellipsis");
  static_assert(S.count(',', 0, S.length) + 1 == sizeof...(As) && ranks_agree,
                "keel: einsum needs a group of letters for each operand, with one letter for each of its axes");
  static_assert(S.has_proper_result(), "keel: each letter of einsum's result stands there once, and in some operand");
  static_assert(sizeof...(As) <= max_factors, "keel: einsum takes at most 12 operands");
  using T = typename Contracted<As...>::type;
  return Access::make<ExprOrArray<T, letters.back().size()>>(
      detail::einsum(std::array{Fields(factor_of<T>(operands, source))...}, letters, source));
}

}  // namespace detail

/// The `dot` of each row of `a` with each column of `b`. A vector stands for one row on the left and one column on the
/// right, and that axis goes away. Leading axes are a batch, and an operand that has none serves all of it. Rows and
/// columns of different lengths, or different batches, are a `ShapeError`.
template <detail::ArrayLike A, detail::ArrayLike B>
auto matmul(const A& a, const B& b, detail::Location source = detail::here()) {
  static_assert(A::rank * B::rank > 1,
                "keel: matmul takes two matrices, or a matrix and a vector; for two vectors, use dot");
  static_assert(A::rank <= 2 || B::rank <= 2 || A::rank == B::rank,
                "keel: two batches of matrices must have one rank; use broadcast_to");
  using T = typename detail::Contracted<A, B>::type;
  constexpr std::size_t rank = (A::rank > B::rank ? A::rank : B::rank) - (A::rank == 1 || B::rank == 1 ? 1 : 0);
  return detail::make_array_expr<T, rank>(
      detail::matmul(detail::factor_of<T>(a, source), detail::factor_of<T>(b, source), source));
}

/// `einsum<"bij,bjk->bik">(a, b)`: the sum of the operands' products over each letter that the result lacks, in the
/// type that `matmul` gives. A letter that one operand repeats is a diagonal. Axes with one letter and different
/// extents are a `ShapeError`.
template <detail::Subscripts S, detail::ArrayLike A>
auto einsum(const A& a, detail::Location source = detail::here()) {
  return detail::einsum_arrays<S>(source, a);
}

template <detail::Subscripts S, detail::ArrayLike A, detail::ArrayLike B>
auto einsum(const A& a, const B& b, detail::Location source = detail::here()) {
  return detail::einsum_arrays<S>(source, a, b);
}

template <detail::Subscripts S, detail::ArrayLike A, detail::ArrayLike B, detail::ArrayLike C>
auto einsum(const A& a, const B& b, const C& c, detail::Location source = detail::here()) {
  return detail::einsum_arrays<S>(source, a, b, c);
}

template <detail::Subscripts S, detail::ArrayLike A, detail::ArrayLike B, detail::ArrayLike C, detail::ArrayLike D>
auto einsum(const A& a, const B& b, const C& c, const D& d, detail::Location source = detail::here()) {
  return detail::einsum_arrays<S>(source, a, b, c, d);
}

// No argument with a default can follow a pack, so errors of this one name the line of the function around it.
template <detail::Subscripts S, detail::ArrayLike... As>
  requires(sizeof...(As) > 4)
auto einsum(const As&... operands) {
  return detail::einsum_arrays<S>({}, operands...);
}

}  // namespace keel
