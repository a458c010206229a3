// The generated part of a GPU kernel: its arguments, and the hooks that a skeleton calls.
//
// kernels/README.md describes what a skeleton may rely on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// Expects `RUN` and `Index` to be defined before it. `in_rows` promises that no run of the producer crosses the end of
/// the last axis. If it `transposes`, the producer reads what lies across rows from a `Tile`.
std::string gpu_preamble(const plan::Kernel& kernel, bool transposes, bool in_rows);

/// The kernel's interior. If its producer tests for no edge, that is the producer itself.
plan::Interior interior_of(const plan::Kernel& kernel);

/// The hooks for runs that lie in one row of the interior, which come after the preamble.
std::string stencil_hooks(const plan::Kernel& kernel);

/// The bytes of each field that the stage loads a run at a time. `within_row` is as for `find_streams`.
std::vector<int> streamed_sizes(const plan::Stage& stage, bool within_row);

/// How many extents of the producer's space, and of the consumer's, follow the arguments among a kernel's parameters.
/// They are the last of the space, and each is followed by its `reciprocal`.
struct PassedExtents {
  std::size_t produce = 0, consume = 0;
};
PassedExtents passed_extents(const plan::Kernel& kernel);

/// The word with which kernels/prelude/index.h divides a 32-bit index by `extent`.
ir::Word reciprocal(std::int64_t extent);

}  // namespace keel::detail::codegen
