// The one table of scalar operations: name, cost, meaning on the host, and source text for kernels.
#pragma once

#include <cstddef>
#include <string_view>

#include "ir/word.hpp"

namespace keel::detail::ir {

struct OpInfo {
  Op op;
  std::string_view name;

  /// Roughly in additions. The planner weighs repeating an operation against storing its result.
  int cost = 0;

  // The rest is for the uniform operations alone, which are those before `Op::cast`. All of them are total: an
  // integer divided by zero gives 0 here, and the check that makes it an error is an instruction of its own.
  std::size_t arity = 0;
  Word (*evaluate)(Type type, const Word* operands) = nullptr;

  /// A format for an expression in OpenCL C; the preludes of other targets supply the names they lack. {a}, {b} and
  /// {c} are the operands. {T} is their type, {U} its unsigned twin, {W} the unsigned type of at least 32 bits in
  /// which it wraps, and {bits} its width.
  std::string_view integer_source{};
  std::string_view floating_source{};
};

const OpInfo& info(Op op);

constexpr bool is_uniform(Op op) { return op < Op::cast; }
constexpr bool is_loop(Op op) { return op >= Op::while_loop && op <= Op::reduce; }
constexpr bool is_control(Op op) { return op == Op::branch || is_loop(op); }

constexpr bool commutes(Op op) {
  return op == Op::equal || op == Op::not_equal || op == Op::min || op == Op::max || op == Op::add ||
         op == Op::multiply || (op >= Op::bit_and && op <= Op::bit_xor) || op == Op::fmin || op == Op::fmax;
}

}  // namespace keel::detail::ir
