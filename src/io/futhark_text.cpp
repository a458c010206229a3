// A Futhark value in text: a literal, nested `[a, b, ...]` with rows of equal length, or `empty([2][0]f32)`.
//
// The descent goes no deeper than the rank asked for. The first row along each axis fixes that axis's extent.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/futhark.hpp"

namespace keel::detail::futhark {
namespace {

constexpr std::int64_t unknown_extent = -1;

bool is_punctuation(char c) { return c == ',' || c == '[' || c == ']' || c == '(' || c == ')'; }
bool is_comment(std::string_view text) { return text.starts_with("--"); }

class Parser {
 public:
  Parser(std::string_view content, std::size_t& position, LoadedArray& array)
      : content_(content), position_(position), array_(array) {}

  /// Reads what spans the axes from `axis` on.
  void read_value(std::size_t axis) {
    const std::string_view token = peek();
    const std::size_t start = position_;
    if (token == "empty") return read_empty(axis);
    if (token == "[") return read_list(axis);
    if (token.empty() || is_punctuation(token[0])) fail_expecting("a value");
    push_literal(array_, token, start);
    check_rank(axis, rank(), start);
    position_ += token.size();
  }

 private:
  [[nodiscard]] std::size_t rank() const { return array_.shape.size(); }

  /// Moves to the next token and returns it: one mark of punctuation, a word, or nothing at the end of the file.
  std::string_view peek() {
    position_ = skip_blanks(content_, position_);
    const std::string_view rest = content_.substr(position_);
    std::size_t length = 0;
    while (length < rest.size() && !is_space(rest[length]) && !is_punctuation(rest[length]) &&
           !is_comment(rest.substr(length))) {
      ++length;
    }
    return rest.substr(0, std::max<std::size_t>(length, 1));
  }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    position_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(quote(token));
  }

  [[noreturn]] void fail_expecting(std::string_view wanted) {
    const std::string_view token = peek();
    const std::string found = token.empty() ? "the end of the file" : quote(token);
    throw Fault{position_, fmt::format("expected {}, found {}", wanted, found)};
  }

  void set_extent(std::size_t axis, std::int64_t extent, std::size_t start) {
    const std::int64_t before = std::exchange(array_.shape[axis], extent);
    if (before != unknown_extent && before != extent) {
      throw Fault{start, fmt::format("a row of {} elements follows rows of {}, along axis {}", extent, before, axis)};
    }
  }

  void read_list(std::size_t axis) {
    const std::size_t start = position_;
    if (axis == rank()) {
      std::size_t depth = axis;
      while (accept("[")) ++depth;
      check_rank(depth, rank(), start);
    }
    expect("[");
    std::int64_t extent = 0;
    while (!accept("]")) {
      read_value(axis + 1);
      ++extent;
      if (!accept(",") && peek() != "]") fail_expecting("',' or ']'");
    }
    if (extent == 0 && axis + 1 < rank()) {
      throw Fault{start, "[] does not give the inner extents; write them as in empty([0][3]f32)"};
    }
    set_extent(axis, extent, start);
  }

  std::int64_t read_extent() {
    const std::string_view token = peek();
    if (token.empty() || token[0] < '0' || token[0] > '9') fail_expecting("an extent");
    LoadedArray number{.type = Type::i64};
    push_literal(number, token, position_);
    position_ += token.size();
    return ir::from_word<std::int64_t>(ir::load_word(number.type, number.elements.data()));
  }

  void read_empty(std::size_t axis) {
    const std::size_t start = position_;
    expect("empty");
    expect("(");
    std::vector<std::int64_t> shape;
    while (accept("[")) {
      shape.push_back(read_extent());
      expect("]");
    }
    const auto stored = type_named(peek());
    if (!stored) fail_expecting("an element type");
    position_ += peek().size();
    expect(")");

    check_rank(axis + shape.size(), rank(), start);
    check_type(*stored, array_.type, start);
    if (element_count(shape, start) != 0) throw Fault{start, "an empty array needs an extent of 0"};
    for (const std::int64_t extent : shape) set_extent(axis++, extent, start);
  }

  std::string_view content_;
  std::size_t& position_;
  LoadedArray& array_;
};

}  // namespace

std::size_t skip_blanks(std::string_view content, std::size_t position) {
  while (position < content.size()) {
    if (is_comment(content.substr(position))) {
      position = std::min(content.find_first_of("\r\n", position), content.size());
    } else if (is_space(content[position])) {
      ++position;
    } else {
      break;
    }
  }
  return position;
}

LoadedArray read_text(std::string_view content, std::size_t& position, Type type, std::size_t rank) {
  LoadedArray array{.type = type, .shape = std::vector(rank, unknown_extent)};
  const std::size_t start = position;
  Parser(content, position, array).read_value(0);
  element_count(array.shape, start);  // A list of empty arrays may have any extents.
  return array;
}

}  // namespace keel::detail::futhark
