// The parts of the reader for Futhark's data format. A file is a sequence of values, each either text or binary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/elements.hpp"
#include "ir/word.hpp"
#include "support/text.hpp"

namespace keel::detail::futhark {

/// What is wrong, and at which byte. `FutharkReader` turns it into a `FormatError` with the path and the line.
struct Fault {
  std::size_t position;
  std::string cause;
};

// Each reads the value at `position`, and moves that past it.
LoadedArray read_text(std::string_view content, std::size_t& position, Type type, std::size_t rank);
LoadedArray read_binary(std::string_view content, std::size_t& position, Type type, std::size_t rank);

/// Appends the number or bool that `word` spells. `position` is for the `Fault`.
void push_literal(LoadedArray& array, std::string_view word, std::size_t position);

/// The first position from `position` on that is neither white space nor in a comment.
std::size_t skip_blanks(std::string_view content, std::size_t position);

std::optional<Type> type_named(std::string_view name);

/// The number of elements. A `Fault` if the extents other than zero have no 64-bit product.
std::int64_t element_count(std::span<const std::int64_t> shape, std::size_t position);

// These throw a `Fault` unless what was found serves for what was asked.
void check_type(Type found, Type asked, std::size_t position);
void check_rank(std::size_t found, std::size_t asked, std::size_t position);

}  // namespace keel::detail::futhark
