// Optionals and variants in NumPy files.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "keel/detail/files.hpp"
#include "support/input.hpp"

namespace keel::detail::npy {

/// The structure that stores a choice: `has_value` and `value` for an optional; `index` and then `v0`, `v1` and so on
/// for a variant. An empty alternative has no field.
ElementType as_structure(const ElementType& choice);

/// Zeroes the alternatives that are not held, in `fields` of `count` elements that have just been read. A tag that
/// names no alternative is a `FormatError`.
void normalise_choices(const ElementType& element, std::span<const std::shared_ptr<void>> fields, std::int64_t count,
                       const Input& input);

}  // namespace keel::detail::npy
