// A recursive descent, of limited depth. Python 2's `3L` and `u'name'` are accepted, since old files have them.
#include "io/python_literal.hpp"

#include <fmt/format.h>

#include <charconv>

#include "support/text.hpp"

namespace keel::detail::npy {
namespace {

using Kind = PythonLiteral::Kind;

class Parser {
 public:
  Parser(std::string_view text, bool is_utf8, const Input& input) : rest_(text), is_utf8_(is_utf8), input_(input) {}

  PythonLiteral read_all() {
    PythonLiteral value = read_value(0);
    skip_blanks();
    if (!rest_.empty()) fail_expecting("its end");
    return value;
  }

 private:
  void skip_blanks() {
    while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
  }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    input_.fail(fmt::format("in the header, expected {}, found {}", wanted, rest_.empty() ? "its end" : quote(rest_)));
  }

  char take() {
    if (rest_.empty()) fail_expecting("a closing quote");
    const char c = rest_[0];
    rest_.remove_prefix(1);
    return c;
  }

  PythonLiteral read_value(int depth) {
    constexpr int deepest = 64;
    if (depth > deepest) input_.fail(fmt::format("the header is nested more than {} deep", deepest));
    if (accept("{")) return read_items(Kind::dictionary, "}", depth);
    if (accept("[")) return read_items(Kind::list, "]", depth);
    if (accept("(")) return read_items(Kind::tuple, ")", depth);
    if (accept("True")) return {.kind = Kind::boolean, .number = 1};
    if (accept("False")) return {.kind = Kind::boolean, .number = 0};
    if (accept("'") || accept("u'")) return read_string('\'');
    if (accept("\"") || accept("u\"")) return read_string('"');

    PythonLiteral integer{.kind = Kind::integer};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), integer.number);
    if (error != std::errc{}) fail_expecting(end == rest_.data() ? "a value" : "an integer of at most 64 bits");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");
    return integer;
  }

  PythonLiteral read_items(Kind kind, std::string_view closer, int depth) {
    PythonLiteral group{.kind = kind};
    while (!accept(closer)) {
      group.items.push_back(read_value(depth + 1));
      if (kind == Kind::dictionary) {
        if (!accept(":")) fail_expecting("':'");
        group.items.push_back(read_value(depth + 1));
      }
      if (!accept(",") && !rest_.starts_with(closer)) fail_expecting(fmt::format("',' or '{}'", closer));
    }
    return group;
  }

  /// Strings are only ever compared with names in C++, which have nothing that Python escapes. So an escape has to be
  /// passed over, but not understood.
  PythonLiteral read_string(char closer) {
    PythonLiteral string{.kind = Kind::string};
    for (char c = take(); c != closer; c = take()) {
      const auto code = static_cast<unsigned char>(c);
      if (c == '\\') {
        string.text += {c, take()};
      } else if (code < 0x80 || is_utf8_) {
        string.text += c;
      } else {
        string.text += {static_cast<char>(0xc0 | code >> 6), static_cast<char>(0x80 | (code & 0x3f))};
      }
    }
    return string;
  }

  std::string_view rest_;
  bool is_utf8_;
  const Input& input_;
};

}  // namespace

PythonLiteral parse_python(std::string_view text, bool is_utf8, const Input& input) {
  return Parser(text, is_utf8, input).read_all();
}

}  // namespace keel::detail::npy
