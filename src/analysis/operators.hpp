// What can be told about an operator from its traced body, whatever C++ type it had.
#pragma once

#include <vector>

#include "ir/function.hpp"
#include "tuning/options.hpp"

namespace keel::detail::analysis {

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

/// Whether an operator adds that field, of `float`s, whatever it does with the others.
bool is_float_sum(const ir::Function& combine, std::size_t field);

/// Whether elements that collide are best combined by atomic operations on single fields.
bool suits_atomics(const ir::Function* combine, std::span<const Type> types, const tuning::Options& options);

/// What a target takes in kernels/cuda/permute_locked.h.
std::int64_t locked_bin_bytes(std::span<const Type> types);

/// The value that changes nothing, for an operation that can be basic.
ir::Word neutral(Op op, Type type);

}  // namespace keel::detail::analysis
