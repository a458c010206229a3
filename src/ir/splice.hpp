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

}  // namespace keel::detail::ir
