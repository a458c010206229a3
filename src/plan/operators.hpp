// What can be told about an operator from its traced body, whatever C++ type it had.
#pragma once

#include <optional>
#include <vector>

#include "ir/function.hpp"

namespace keel::detail::plan {

struct OperatorTraits {
  /// `combine` takes the fields of two values and then any captures. Null stands for replacing the old value.
  OperatorTraits(const ir::Function* combine, std::size_t fields);

  bool commutes = false;

  /// Whether each field of the result depends on that field of the operands alone.
  bool separable = true;

  /// If each field is one basic operation on that field of the operands: those operations. Else empty.
  std::vector<Op> basic;
};

/// `OperatorTraits::basic` of an operator that is a region of a function.
std::vector<Op> basic_operations(const ir::Function& function, ir::Id region);

/// The value that changes nothing, for an operation that can be basic.
ir::Word neutral(Op op, Type type);

}  // namespace keel::detail::plan
