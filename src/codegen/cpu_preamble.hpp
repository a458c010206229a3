// The generated part of a CPU kernel: its arguments, and for each stage the code of one element.
//
// The loops are in kernels/cpu, where stage.h says what they may rely on.
#pragma once

#include <functional>
#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// The kernel's words are: the failure records, the key to one of them, the arguments, the producer's space, the
/// consumer's if it has one, and then an entry point's own. `lanes_from` is as in `Setting`.
std::string cpu_preamble(const plan::Kernel& kernel, std::int64_t lanes_from);

/// The lines of kernels/cpu/math.h that declare the library functions that the kernel calls. `has_vector_form` is asked
/// about a function's name in C, such as `expf`. Empty if it calls none.
std::string declare_math(const plan::Kernel& kernel, const std::function<bool(const std::string&)>& has_vector_form);

/// Whether it is a map that reads across rows, as a transpose does. Its preamble is then for kernels/cpu/map_tiles.h.
bool is_tiled(const plan::Kernel& kernel);

}  // namespace keel::detail::codegen
