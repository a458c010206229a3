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

template <class Item>
using computed_item_t = std::conditional_t<ArrayLike<Item>, Array<unwrap_t<Item>, rank_of<Item>>, element_t<Item>>;

/// What running a state gives: an Array for an ArrayExpr, a host value for an Expr, and a tuple for a struct.
template <class X>
using computed_t = change_items_t<X, computed_item_t>;

template <class Result>
Result take_result(Fields& values) {
  if constexpr (Container<Result>) {
    return make_from_parts<Result>([&]<class Part>(std::type_identity<Part>) { return take_result<Part>(values); });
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

/// Whether any of an argument is still to be computed.
template <class X>
concept Pending = Operand<X> && !std::same_as<change_items_t<X, std::type_identity_t>, computed_t<X>>;

/// Appends an argument that is data: Arrays as they are, and host values converted as they would be beside an Expr.
/// Since it is data, a floating number may round to infinity or zero.
template <class Parameter, class X>
auto append_argument(Values& out, const X& x, Location source) {
  if constexpr (!exceeds_element<Parameter>()) {
    append<Parameter>(out, x, source, OutOfRange::round);
  } else if constexpr (ArrayLike<Parameter> && std::same_as<X, Parameter>) {
    out.insert(out.end(), fields_of(x).begin(), fields_of(x).end());
  } else if constexpr (has_parts_of<Parameter, X>()) {
    for_each_index<part_count<X>>([&](auto k) { append_argument<part_t<Parameter, k>>(out, part_of<k>(x), source); });
  } else {
    static_assert(never<X>, "keel: this argument must have the parts of its parameter, with Arrays of the same types");
  }
}

/// The data for a parameter that is not just one array.
template <class Parameter>
struct ConvertedArgument {
  template <class X>
    requires ScalarLike<X> || Initialises<X, Parameter>
  ConvertedArgument(const X& x, Location source = here()) {  // NOLINT(google-explicit-constructor): an argument type
    static_assert(!Pending<X>, "keel: this call takes Arrays and host values, not Exprs");
    append_argument<Parameter>(values_, x, source);
  }

  Values values_;
};

template <class Parameter>
using Argument = std::conditional_t<ArrayLike<Parameter>, Parameter, ConvertedArgument<Parameter>>;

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
    (detail::append_state<detail::state_t<Parameters>>(values, arguments, {}, detail::OutOfRange::round), ...);
    return detail::make_state<detail::state_t<Result>>(detail::inline_program(*program_, values));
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
    values.reserve((detail::Access::values(arguments).size() + ... + 0));
    (values.insert(values.end(), detail::Access::values(arguments).begin(), detail::Access::values(arguments).end()),
     ...);
    return values;
  }

  std::shared_ptr<const detail::Program> program_;
};

}  // namespace keel
