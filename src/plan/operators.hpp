// What can be told about an operator from its traced body, whatever C++ type it had.
#pragma once

#include <vector>

#include "plan/kernel.hpp"
#include "plan/options.hpp"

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

/// Whether an operator adds that field, of `float`s, whatever it does with the others.
bool is_float_sum(const ir::Function& combine, std::size_t field);

/// Whether elements that collide are best combined by atomic operations on single fields.
bool suits_atomics(const ir::Function* combine, std::span<const Type> types, const Options& options);

/// What a target takes in kernels/cuda/permute_locked.h.
std::int64_t locked_cell_bytes(std::span<const Type> types);

/// How a permute's fields are updated.
struct UpdateRule {
  bool is_atomic = false;   // If not, no two elements collide, or a value just replaces the old one.
  std::vector<Op> basic{};  // As in `OperatorTraits`.

  /// Whether each element adds 1 to one integer, so that a group's own counts fit 32 bits.
  bool counts = false;
};

/// A `float` that takes at most this many additions of one sign stays within a relative 1e-4, since each loses at most
/// 2^-24 of it. A permute keeps longer sums in `double` cells, or keeps their rounding errors: see prelude/residuals.h.
inline constexpr std::int64_t max_plain_additions = 1536;

/// For each field of a permute or of siblings' permutes, whether it is a `float` that colliding elements add to.
std::vector<bool> float_sums(const Kernel& kernel);

/// The type of each of those fields in a private copy of the targets.
std::vector<Type> cell_types(const Kernel& kernel);

UpdateRule update_rule(const Kernel& kernel);

/// Those of a permute or of siblings. A lone one has no `extents`.
std::vector<SiblingSkeleton::Part> permutes_of(const Kernel& kernel);

/// The value that changes nothing, for an operation that can be basic.
ir::Word neutral(Op op, Type type);

}  // namespace keel::detail::plan
