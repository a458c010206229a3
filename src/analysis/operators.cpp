#include "analysis/operators.hpp"

#include <algorithm>
#include <optional>

#include "ir/splice.hpp"
#include "support/utility.hpp"

namespace keel::detail::analysis {
namespace {

bool is_basic(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::min || op == Op::max ||
         (op >= Op::bit_and && op <= Op::bit_xor);
}

/// The builder orders the operands of what commutes, so a commuting operator comes out the same both ways round.
bool is_symmetric(const ir::Function& combine, std::size_t fields) {
  ir::Builder builder;
  ir::Ids arguments = collect(combine.parameters(),
                              [&](ir::Id id) { return builder.parameter(combine[id].type, combine[id].immediate); });
  const ir::Ids forward = ir::splice(builder, combine, arguments);
  const auto middle = arguments.begin() + static_cast<std::ptrdiff_t>(fields);
  std::swap_ranges(arguments.begin(), middle, middle);
  return forward == ir::splice(builder, combine, arguments);
}

/// Whether atomic updates stay quick when all elements go to one place. Compare-and-swap does only if most updates
/// change nothing; otherwise each success sends every other thread round again.
bool survives_contention(const OperatorTraits& traits, std::span<const Type> types) {
  for (std::size_t k = 0; k < traits.basic.size(); ++k) {
    const Op op = traits.basic[k];
    if (op == Op::multiply || ((op == Op::add || op == Op::bit_xor) && size_of(types[k]) < 4)) return false;
  }
  return !traits.basic.empty();
}

/// The basic operation that result `k` of an operator applies to field `k` of its operands, if that is all it does.
std::optional<Op> basic_operation(const ir::Function& function, ir::Id region, std::size_t k) {
  const ir::Function::Region& code = function.regions[region];
  const ir::Instruction& last = function[code.results[k]];
  const ir::Ids operands{code.parameters[k], code.parameters[code.results.size() + k]};
  return is_basic(last.op) && std::ranges::is_permutation(last.operands, operands) ? std::optional(last.op)
                                                                                   : std::nullopt;
}

}  // namespace

std::vector<Op> basic_operations(const ir::Function& function, ir::Id region) {
  std::vector<Op> basic;
  for (std::size_t k = 0; k < function.regions[region].results.size(); ++k) {
    const std::optional<Op> op = basic_operation(function, region, k);
    if (!op) return {};
    basic.push_back(*op);
  }
  return basic;
}

bool is_float_sum(const ir::Function& combine, std::size_t field) {
  return combine[combine.results()[field]].type == Type::f32 && basic_operation(combine, 0, field) == Op::add;
}

OperatorTraits::OperatorTraits(const ir::Function* combine, std::size_t fields) {
  if (combine == nullptr) {
    separable = fields == 1;
    return;
  }
  commutes = is_symmetric(*combine, fields);
  basic = basic_operations(*combine, 0);
  const ir::Ids& parameters = combine->parameters();
  for (std::size_t k = 0; k < fields; ++k) {
    const ir::Id result = combine->results()[k];
    const std::vector<bool> needed = ir::needed_by(*combine, {&result, 1});
    for (std::size_t operand = 0; operand < 2 * fields; ++operand) {
      if (operand % fields != k && needed[parameters[operand]]) separable = false;
    }
  }
}

bool suits_atomics(const ir::Function* combine, std::span<const Type> types, const tuning::Options& options) {
  const OperatorTraits traits(combine, types.size());
  return traits.separable &&
         (combine == nullptr || options.forces("permute", "atomic") || survives_contention(traits, types));
}

std::int64_t locked_bin_bytes(std::span<const Type> types) {
  std::int64_t bytes = 0;
  for (const Type type : types) bytes = round_up(bytes, std::max(size_of(type), 4)) + std::max(size_of(type), 4);
  return round_up(bytes, 8) + 4;
}

ir::Word neutral(Op op, Type type) {
  switch (op) {
    case Op::add: return ir::cast_word(Type::f64, type, ir::to_word(-0.0));
    case Op::multiply: return ir::cast_word(Type::i64, type, 1);
    case Op::min: return ir::highest(type);
    case Op::max: return ir::lowest(type);
    case Op::bit_and: return ir::cast_word(Type::i64, type, ~ir::Word{0});
    default: return 0;
  }
}

}  // namespace keel::detail::analysis
