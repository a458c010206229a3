#include "support/failure.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace keel::detail {

std::string to_string(Location source) {
  if (source.file == nullptr) return {};
  const std::string_view path = source.file;
  return fmt::format("{}:{}", printable(path.substr(path.rfind('/') + 1)), source.line);
}

void fail(ErrorKind kind, Location source, std::string_view message) {
  const std::string text = fmt::format("{}{}{}", to_string(source), source.file != nullptr ? ": " : "", message);
  switch (kind) {
    case ErrorKind::usage: throw UsageError(text);
    case ErrorKind::shape: throw ShapeError(text);
    case ErrorKind::index: throw IndexError(text);
    case ErrorKind::arithmetic: throw ArithmeticError(text);
    case ErrorKind::requirement: throw RequirementError(text);
    case ErrorKind::out_of_memory: throw OutOfMemory(text);
  }
  fail_internally("an error of no known kind");
}

Bug::Bug(std::string_view cause, Location where)
    : Error(fmt::format("a bug in Keel, not in your program: {} ({})", cause, to_string(where))), cause_(cause) {}

void fail_internally(std::string_view what, Location where) { throw Bug(what, where); }

}  // namespace keel::detail
