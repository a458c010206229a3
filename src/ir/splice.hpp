// Copies one scalar function into another. Fusion, guarding and lowering are all made of this.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "ir/builder.hpp"

namespace keel::detail::ir {

/// May supply the value of instruction `id` of the function being copied, given its operands in the new function.
using Substitute = std::function<std::optional<Id>(Id id, const Ids& operands)>;

/// Emits what `roots` need of `function`, with `arguments` for its parameters, and gives their new values. An
/// argument that is not needed may be `none`.
Ids splice(Builder& builder, const Function& function, std::span<const Id> arguments, std::span<const Id> roots,
           const Substitute& substitute = {});

inline Ids splice(Builder& builder, const Function& function, std::span<const Id> arguments) {
  return splice(builder, function, arguments, function.results());
}

/// The same for `roots` of an inner region, whose own parameters get `inner_arguments`. They must not depend on the
/// parameters of the regions in between.
Ids splice_inner(Builder& builder, const Function& function, std::span<const Id> arguments, Id region,
                 std::span<const Id> inner_arguments, std::span<const Id> roots, const Substitute& substitute = {});

/// The same, where `given` may supply any value outright, so that what it is computed from is not needed. It must
/// supply the parameters of `region`, and of the regions around it.
Ids splice_given(Builder& builder, const Function& function, Id region, std::span<const Id> roots,
                 const std::function<std::optional<Id>(Id)>& given, const Substitute& substitute = {});

/// A copy of a function, with the same parameters, in which `substitute` may supply any value. It also gets the
/// builder, in which the parameters come first.
FunctionPtr rewritten(const Function& function,
                      const std::function<std::optional<Id>(Builder&, Id id, const Ids& operands)>& substitute);

/// For each region, its instructions in batches. A batch has only nested folds or none.
using Order = std::vector<std::vector<Ids>>;

/// A kernel's function with its instructions in that order. The nested folds of a batch become one: they must be
/// independent, and their lengths the same but for guards.
FunctionPtr reordered(const Function& function, const Order& order);

/// A kernel's function in which each of those nested folds takes `factor` of its elements in every step.
FunctionPtr jammed(const Function& function, std::span<const Id> folds, int factor);

}  // namespace keel::detail::ir
