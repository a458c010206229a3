// Function: a program traced once, to be called with arrays of any extents.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "keel/array.hpp"
#include "keel/detail/signature.hpp"
#include "keel/detail/state.hpp"
#include "keel/memory.hpp"
#include "keel/tuning.hpp"

namespace keel {
namespace detail {

class Program;

/// The results hold data, as the values of an Array do.
Values call_program(const Program& program, Fields arguments, Location source = {});
void call_program_into(const Program& program, Fields arguments, std::span<const Foreign> places, Location source);
/// The program as part of an expression.
Values inline_program(const Program& program, Fields arguments);
std::string explain_program(const Program& program, Fields arguments = {});
void save_program(const Program& program, const std::filesystem::path& path);
Tuning tune_program(const Program& program, const TuningOptions& options, Fields arguments);

template <class X>
struct Computed {
  using type = unwrap_t<X>;
};

/// What running a state gives: an Array for an ArrayExpr, a host value for an Expr.
template <class X>
using computed_t = typename Computed<X>::type;

template <class T, std::size_t R>
struct Computed<ArrayExpr<T, R>> {
  using type = Array<T, R>;
};

template <class... Xs>
struct Computed<std::tuple<Xs...>> {
  using type = std::tuple<computed_t<Xs>...>;
};

template <class Result>
Result take_result(Fields& values) {
  if constexpr (is_std_tuple<Result>) {
    return [&]<class... Items>(std::type_identity<std::tuple<Items...>>) {
      return Result{take_result<Items>(values)...};  // Braces evaluate in order.
    }(std::type_identity<Result>{});
  } else if constexpr (ArrayLike<Result>) {
    return take<Result>(values);
  } else {
    return take<Array<Result, 0>>(values).at();
  }
}

template <class Result>
Result make_result(Fields values) {
  return take_result<Result>(values);
}

/// Whether an argument is still to be computed.
template <class X>
concept Pending = (ArrayLike<X> && !std::same_as<X, Array<unwrap_t<X>, rank_of<X>>>) ||
                  (ScalarLike<X> && !std::same_as<X, element_t<X>>);

/// The expression whose run gives a `Result`.
template <class Result>
auto take_expression(Fields& values) {
  if constexpr (is_std_tuple<Result>) {
    return [&]<class... Items>(std::type_identity<std::tuple<Items...>>) {
      return std::tuple<decltype(take_expression<Items>(values))...>{take_expression<Items>(values)...};
    }(std::type_identity<Result>{});
  } else {
    return take<Lifted<unwrap_t<Result>, Result>>(values);
  }
}

template <class Parameter, class X>
Values to_parameter(const X& x) {
  if constexpr (ArrayLike<Parameter>) {
    const ArrayExpr<unwrap_t<Parameter>, rank_of<Parameter>> array = x;
    return {fields_of(array).begin(), fields_of(array).end()};
  } else {
    return to_values<Parameter>(x, {}, OutOfRange::round);
  }
}

/// A host value for a scalar parameter of type `T`, converted as it would be beside an Expr. Since it is data, a
/// floating number may round to infinity or zero.
template <class T>
struct ScalarArgument {
  template <ScalarLike X>
  // NOLINTNEXTLINE(google-explicit-constructor): an argument type
  ScalarArgument(const X& x, Location source = here()) : values_(to_values<T>(x, source, OutOfRange::round)) {
    static_assert(std::same_as<X, element_t<X>>, "keel: this call takes Arrays and host values, not Exprs");
  }

  Values values_;
};

template <class Parameter>
using Argument = std::conditional_t<ArrayLike<Parameter>, Parameter, ScalarArgument<Parameter>>;

}  // namespace detail

template <class Signature>
class Function;

/// What `compile` and `load` give. Its signature is in host terms, as in `Function<float(Array<float>, int)>`. It is
/// cheap to copy, safe to call from several threads, and keeps its context alive.
template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
 public:
  /// Returns what `run` would, and throws what it would.
  Result operator()(const detail::Argument<Parameters>&... arguments, detail::Location source = detail::here()) const {
    return detail::make_result<Result>(detail::call_program(*program_, values_of(arguments...), source));
  }

  /// With an `Expr` or an `ArrayExpr` among its arguments, the call is part of an expression, and fuses with the rest.
  template <class... Xs>
    requires(sizeof...(Xs) == sizeof...(Parameters) && (detail::Pending<Xs> || ...))
  auto operator()(const Xs&... arguments) const {
    detail::Values values;
    for (const detail::Values& fields : {detail::to_parameter<Parameters>(arguments)...})
      values.insert(values.end(), fields.begin(), fields.end());
    values = detail::inline_program(*program_, values);
    detail::Fields results = values;
    return detail::take_expression<Result>(results);
  }

  /// Puts the result into the caller's memory, as `Context::run_into` does.
  template <class Place>
  void run_into(const Place& place, const detail::Argument<Parameters>&... arguments,
                detail::Location source = detail::here()) const {
    detail::call_program_into(*program_, values_of(arguments...), detail::places_for<Result>(place), source);
  }

  /// How it runs, as `Context::explain` says it, on large arrays whose extents are all alike.
  [[nodiscard]] std::string explain() const { return detail::explain_program(*program_); }

  /// How it runs on these arguments.
  [[nodiscard]] std::string explain(const detail::Argument<Parameters>&... arguments) const
    requires(sizeof...(Parameters) > 0)
  {
    return detail::explain_program(*program_, values_of(arguments...));
  }

  /// Writes the program, its signature and the arrays that it captured, for `load` to run on any device. A name that
  /// ends in `.gz` is gzipped. A save that fails is a `FormatError`, and leaves the old file whole.
  void save(const std::filesystem::path& path) const { detail::save_program(*program_, path); }

  /// Searches for the sizes at which it runs fastest on these arguments, starting from those of its context. Neither
  /// it nor its context changes: give the result to a new one. Throws what a call would.
  Tuning tune(const TuningOptions& options, const detail::Argument<Parameters>&... arguments) const {
    return detail::tune_program(*program_, options, values_of(arguments...));
  }

 private:
  friend class Context;

  static detail::Signature signature() { return detail::describe_signature<Result, Parameters...>(); }

  explicit Function(std::shared_ptr<const detail::Program> program) : program_(std::move(program)) {}

  static detail::Values values_of(const detail::Argument<Parameters>&... arguments) {
    detail::Values values;
    values.reserve((detail::field_count<detail::unwrap_t<Parameters>> + ... + 0));
    (values.insert(values.end(), detail::Access::values(arguments).begin(), detail::Access::values(arguments).end()),
     ...);
    return values;
  }

  std::shared_ptr<const detail::Program> program_;
};

}  // namespace keel
