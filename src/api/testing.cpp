// Finds where two arrays first differ, by reading each field back to the host.
#include "keel/testing.hpp"
#include "ir/word.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <ostream>

namespace keel {
namespace detail {
namespace {

using Extents = std::vector<std::int64_t>;

/// One field of an array, on the host.
class Column {
 public:
  Column(const Value& value, Type type)
      : type_(type), width_(static_cast<std::size_t>(size_of(type))), bytes_(count(value) * width_) {
    copy_all(value, bytes_.data());
  }

  static std::size_t count(const Value& value) { return static_cast<std::size_t>(stored_size(value)); }

  /// The first position below `end` at which this disagrees with `expected`, or else `end`.
  [[nodiscard]] std::size_t mismatch(const Column& expected, std::size_t end, Tolerance tolerance) const {
    if (end == 0 || std::memcmp(bytes_.data(), expected.bytes_.data(), end * width_) == 0) return end;
    for (std::size_t i = 0; i < end; ++i) {
      if (std::memcmp(address(i), expected.address(i), width_) == 0) continue;
      if (!is_floating(type_) || !close(floating(i), expected.floating(i), tolerance)) return i;
    }
    return end;
  }

  [[nodiscard]] std::string text(std::size_t i) const { return ir::to_string(type_, word(i)); }

 private:
  /// Whether two numbers with different bits agree all the same.
  static bool close(double actual, double expected, Tolerance tolerance) {
    if (std::isnan(actual) && std::isnan(expected)) return true;
    if (!std::isfinite(actual) || !std::isfinite(expected)) return false;
    if (tolerance.relative == 0 && tolerance.absolute == 0) return false;
    return std::abs(actual - expected) <= tolerance.absolute + tolerance.relative * std::abs(expected);
  }

  [[nodiscard]] const std::byte* address(std::size_t i) const { return &bytes_[i * width_]; }
  [[nodiscard]] ir::Word word(std::size_t i) const { return ir::load_word(type_, address(i)); }

  [[nodiscard]] double floating(std::size_t i) const {
    return ir::from_word<double>(ir::cast_word(type_, Type::f64, word(i)));
  }

  Type type_;
  std::size_t width_;
  std::vector<std::byte> bytes_;
};

std::vector<Column> read_columns(Fields array, std::span<const Type> types) {
  std::vector<Column> columns;
  for (std::size_t k = 0; k < array.size(); ++k) columns.emplace_back(array[k], types[k]);
  return columns;
}

std::string element_text(const std::vector<Column>& columns, std::size_t position) {
  std::string text;
  for (const Column& column : columns) text.append(text.empty() ? "" : ", ").append(column.text(position));
  return columns.size() == 1 ? text : fmt::format("({})", text);
}

Extents extents_of(const Value& value, std::size_t rank) {
  Extents shape(rank);
  for (std::size_t k = 0; k < rank; ++k) shape[k] = stored_extent(value, k);
  return shape;
}

Extents index_at(std::size_t position, const Extents& shape) {
  Extents index(shape.size());
  auto rest = static_cast<std::int64_t>(position);
  for (std::size_t k = shape.size(); k-- > 0;) {
    index[k] = rest % shape[k];
    rest /= shape[k];
  }
  return index;
}

std::string list_text(const Extents& list) {
  std::string text;
  for (const std::int64_t item : list) text.append(text.empty() ? "" : ", ").append(std::to_string(item));
  return fmt::format("[{}]", text);
}

}  // namespace

std::optional<Difference> first_difference(Fields actual, Fields expected, std::span<const Type> types,
                                           std::size_t rank, Tolerance tolerance) {
  // Read first: a failed result must throw its error, whatever shape it has.
  const std::vector<Column> ours = read_columns(actual, types);
  const std::vector<Column> theirs = read_columns(expected, types);

  const Extents shape = extents_of(actual[0], rank);
  if (const Extents wanted = extents_of(expected[0], rank); shape != wanted) {
    return Difference{.in_shape = true, .actual = list_text(shape), .expected = list_text(wanted)};
  }

  std::size_t position = Column::count(actual[0]);
  std::optional<std::size_t> field;
  for (std::size_t k = 0; k < ours.size(); ++k) {
    const std::size_t found = ours[k].mismatch(theirs[k], position, tolerance);
    if (found < position) field = k;
    position = found;
  }
  if (!field) return std::nullopt;
  return Difference{.index = index_at(position, shape),
                    .field = *field,
                    .actual = element_text(ours, position),
                    .expected = element_text(theirs, position)};
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Comparison& comparison) {
  if (!comparison.difference) return out << "the results agree";
  const Difference& difference = *comparison.difference;
  std::string text = difference.result == 0 ? "differs" : fmt::format("result {} differs", difference.result);
  if (difference.in_shape) text += " in shape";
  if (!difference.index.empty()) text += fmt::format(" at index {}", detail::list_text(difference.index));
  if (difference.field != 0) text += fmt::format(" in field {}", difference.field);
  return out << text << ": " << difference.actual << ", expected " << difference.expected;
}

}  // namespace keel
