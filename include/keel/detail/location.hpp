// The user's file and line, learned through default arguments.
#pragma once

namespace keel::detail {

struct Location {
  const char* file = nullptr;  // Null when unknown.
  int line = 0;
};

/// As a default argument, the place of the call. Clang 14 has no `std::source_location`.
constexpr Location here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }

/// Fills the unused places of a function that takes "any number" of arguments and must still end in a `Location`.
struct Absent {};

}  // namespace keel::detail
