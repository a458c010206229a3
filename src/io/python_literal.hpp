// The part of Python's syntax that the header of a NumPy file uses.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/input.hpp"

namespace keel::detail::npy {

struct PythonLiteral {
  enum class Kind : std::uint8_t { boolean, integer, string, tuple, list, dictionary };

  Kind kind;
  std::int64_t number = 0;
  std::string text{};                  // In UTF-8.
  std::vector<PythonLiteral> items{};  // A dictionary's keys and values alternate.
};

/// Parses all of `text`, which is Latin-1 unless `is_utf8`. A mistake is a `FormatError` about `input`.
PythonLiteral parse_python(std::string_view text, bool is_utf8, const Input& input);

}  // namespace keel::detail::npy
