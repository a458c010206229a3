// Checking a program: against the reference interpreter, or against values that are known.
//
//   const auto comparison = keel::compare_with_interpreter(sum(xs * ys), {.relative = 1e-6});
//   if (!comparison) std::cerr << comparison << "\n";
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "keel/context.hpp"
#include "keel/tolerance.hpp"

namespace keel {

/// The first place where two results disagree.
struct Difference {
  /// Which of a tuple of results, counting through nested tuples.
  std::size_t result = 0;

  /// If so, `actual` and `expected` show the shapes, and `index` is empty.
  bool in_shape = false;

  /// The first element in row-major order that differs, and the first of its primitive fields that does.
  std::vector<std::int64_t> index{};
  std::size_t field = 0;

  /// The two elements, with as many digits as tell them apart.
  std::string actual{};
  std::string expected{};
};

/// True if the results agree. Prints as a sentence, such as `differs at index [2, 0]: 7, expected 6`.
struct [[nodiscard]] Comparison {
  std::optional<Difference> difference{};

  explicit operator bool() const { return !difference; }
};

std::ostream& operator<<(std::ostream& out, const Comparison& comparison);

namespace detail {

std::optional<Difference> first_difference(Fields actual, Fields expected, std::span<const Type> types,
                                           std::size_t rank, Tolerance tolerance);

/// Counts the results that agree in `position`, up to the first that does not.
template <class X>
std::optional<Difference> compare_results(const X& actual, const X& expected, Tolerance tolerance,
                                          std::size_t& position) {
  if constexpr (Container<X>) {
    std::optional<Difference> difference;
    for_each_index<std::tuple_size_v<X>>([&](auto k) {
      if (!difference) difference = compare_results(std::get<k>(actual), std::get<k>(expected), tolerance, position);
    });
    return difference;
  } else if constexpr (ArrayLike<X>) {
    auto difference =
        first_difference(fields_of(actual), fields_of(expected), field_types<unwrap_t<X>>, X::rank, tolerance);
    if (difference) difference->result = position;
    ++position;
    return difference;
  } else {
    return compare_results(Array<X, 0>(Shape<0>{}, std::vector<X>(1, actual)),
                           Array<X, 0>(Shape<0>{}, std::vector<X>(1, expected)), tolerance, position);
  }
}

}  // namespace detail

/// Compares two results of `run`: arrays, host elements, or tuples of both. Throws what reading them throws.
template <detail::Operand X>
Comparison compare(const X& actual, const X& expected, Tolerance tolerance = {}) {
  static_assert(std::same_as<X, detail::computed_t<detail::state_t<X>>>,
                "keel: compare takes Arrays and host values; run the expressions first");
  std::size_t position = 0;
  return {detail::compare_results(actual, expected, tolerance, position)};
}

/// Runs an `Expr`, an array or a tuple of them on `context`, and on the interpreter, which gives the expected values.
/// Throws what either run throws. Floating folds, scans and math functions round differently on each device, and
/// need a tolerance.
template <detail::Operand X>
Comparison compare_with_interpreter(const Context& context, const X& expression, Tolerance tolerance = {},
                                    detail::Location source = detail::here()) {
  const Context interpreter(Config{.device = "interpreter", .deterministic = true});
  const auto actual = context.run(expression, source);
  return keel::compare(actual, interpreter.run(expression, source), tolerance);
}

/// The same on the default context.
template <detail::Operand X>
Comparison compare_with_interpreter(const X& expression, Tolerance tolerance = {},
                                    detail::Location source = detail::here()) {
  return keel::compare_with_interpreter(default_context(), expression, tolerance, source);
}

}  // namespace keel
