// The parts of a kernel's preamble that are the same on every target.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// A struct of that name, with field0, field1, ... of those types.
std::string declare_fields(std::string_view name, std::span<const Type> types);

/// `Value`, with field0, field1, ..., and `combine(args, left, right)`, if the kernel has them, and `NEUTRAL`
/// if the operator is a basic one. `Args` comes first.
std::string declare_value(const plan::Kernel& kernel);

/// `write_kept`, `write_rest` and `write_count`, and `WANTS_REST`. A side with a null buffer is not written.
std::string declare_filter(const plan::Kernel& kernel, const plan::FilterSkeleton& filter);

/// `sizeof(Value)`. Fields narrower than a word are widened, so that values move between threads as whole words.
std::int64_t value_bytes(std::span<const Type> types);

/// The type of an argument's member of `Args`, which is named a0, a1, ...
std::string member_type(const plan::Argument& argument);

/// Where the sites of one of a kernel's functions start among the kernel's.
std::size_t first_site(const plan::Kernel& kernel, const ir::Function& function);

}  // namespace keel::detail::codegen
