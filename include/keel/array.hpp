// Array: immutable values, on the host or on a device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "keel/array_expr.hpp"
#include "keel/detail/host_fields.hpp"
#include "keel/detail/storage.hpp"

namespace keel {
namespace detail {

/// A host integer of any type, with the line that gave it.
struct HostIndex {
  // NOLINTNEXTLINE(google-explicit-constructor): an argument type
  HostIndex(HostInteger auto i, Location place = here()) : value(static_cast<std::int64_t>(i)), source(place) {}

  std::int64_t value;
  Location source;
};

/// A `Shape`, or a braced list of any host integers.
template <std::size_t R>
struct HostShape {
  // NOLINTBEGIN(google-explicit-constructor): an argument type
  HostShape(const Shape<R>& shape) : extents(shape) {}

  template <HostInteger... Is>
    requires(sizeof...(Is) == R)
  HostShape(Is... is) : extents{static_cast<std::int64_t>(is)...} {}
  // NOLINTEND(google-explicit-constructor)

  Shape<R> extents;
};

/// Host memory for `count` values of each field of `T`.
template <class T>
auto make_columns(std::size_t count, Location source) {
  std::array<std::vector<std::byte>, field_count<T>> columns;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const std::size_t bytes = count * static_cast<std::size_t>(size_of(field_types<T>[k]));
    columns[k] = reserved<std::byte>(bytes, source);
    columns[k].resize(bytes);
  }
  return columns;
}

template <class T>
std::vector<T> copy_of(std::span<const T> values, Location source) {
  std::vector<T> copy = reserved<T>(values.size(), source);
  copy.assign(values.begin(), values.end());
  return copy;
}

/// `R` levels of braces around values.
template <class T, std::size_t R>
struct Braces {
  using type = std::initializer_list<typename Braces<T, R - 1>::type>;
};
template <class T>
struct Braces<T, 0> {
  using type = T;
};

/// The extent of an axis that no list has reached yet.
inline constexpr std::int64_t unknown_extent = -1;

/// Notes the length of a list on `axis`. One that differs from those before it is a `ShapeError`.
void measure_list(std::span<std::int64_t> shape, std::size_t axis, std::size_t length, Location source);

template <std::size_t Level, class T, std::size_t R, class List>
void read_braces(const List& list, Shape<R>& shape, std::vector<T>& values, Location source) {
  if constexpr (Level == R) {
    values.push_back(list);
  } else {
    measure_list(shape, Level, list.size(), source);
    for (const auto& item : list) read_braces<Level + 1>(item, shape, values, source);
  }
}

/// A stream, with the line that writes to it.
struct Printer {
  // NOLINTNEXTLINE(google-explicit-constructor): an argument type
  Printer(std::ostream& out, Location place = here()) : stream(out), source(place) {}

  std::ostream& stream;
  Location source;
};

template <class Vector>
std::shared_ptr<const void> share(Vector values) {
  const auto owner = std::make_shared<Vector>(std::move(values));
  return {owner, owner->data()};
}

template <class T>
inline constexpr bool is_stored_as_vector = Primitive<T> && !std::same_as<T, bool>;

/// Plain numbers keep their vector. Other elements are dealt out, one column for each field.
template <class T>
Values store_vector(std::span<const std::int64_t> shape, std::vector<T> values, Location source) {
  const std::size_t count = values.size();
  std::array<std::shared_ptr<const void>, field_count<T>> data;
  if constexpr (is_stored_as_vector<T>) {
    data[0] = share(std::move(values));
  } else {
    auto columns = make_columns<T>(count, source);
    for (std::size_t i = 0; i < count; ++i) {
      const T& element = values[i];
      auto column = columns.begin();
      for_each_field(element, [&](const auto& x) { std::memcpy(&(*column++)[i * sizeof x], &x, sizeof x); });
    }
    for (std::size_t k = 0; k < data.size(); ++k) data[k] = share(std::move(columns[k]));
  }
  return store(shape, count, field_types<T>, data, source);
}

template <class T>
T load_element(Fields fields, std::span<const std::int64_t> index, Location source) {
  T element{};
  auto field = fields.begin();
  fill_fields(element, [&](auto& x) { copy_one(*field++, index, &x, source); });
  return element;
}

}  // namespace detail

/// Values of rank `R`, in row-major order. Immutable and cheap to copy; moved to a device when one needs them.
///
/// Reading an array that `run` gave waits for the device, and throws any error that its computation met.
template <class T, std::size_t R>
class Array : public detail::ArrayHandle<Array<T, R>, T, R> {
 public:
  /// An empty array. Rank 0 has no empty arrays, and holds `T{}`.
  Array() : Array(Shape<R>{}, std::vector<T>(R == 0 ? 1 : 0)) {}

  Array(std::initializer_list<T> values)
    requires(R == 1)
      : Array(std::vector<T>(values)) {}

  /// The outer `R` levels of braces are the axes, as in `{{1, 2}, {3, 4}}`. Ragged ones are a `ShapeError`.
  Array(std::initializer_list<typename detail::Braces<T, (R > 0 ? R - 1 : 0)>::type> rows,
        detail::Location source = detail::here())
    requires(R > 1)
  {
    Shape<R> shape;
    shape.fill(detail::unknown_extent);
    std::vector<T> values;
    detail::read_braces<0>(rows, shape, values, source);
    for (std::int64_t& extent : shape) extent = extent == detail::unknown_extent ? 0 : extent;
    this->bind(detail::store_vector(shape, std::move(values), source));
  }

  /// Takes over a vector that is an rvalue, with no copy.
  explicit Array(std::vector<T> values)
    requires(R == 1)
  {
    const Shape<1> shape{static_cast<std::int64_t>(values.size())};
    this->bind(detail::store_vector(shape, std::move(values), {}));
  }

  explicit Array(std::span<const T> values)
    requires(R == 1)
      : Array(detail::copy_of(values, {})) {}

  /// Written with parentheses. A shape that does not hold exactly these values is a `ShapeError`.
  Array(const detail::HostShape<R>& shape, std::vector<T> values, detail::Location source = detail::here()) {
    this->bind(detail::store_vector(shape.extents, std::move(values), source));
  }

  template <std::convertible_to<std::span<const T>> Span>
    requires(!std::same_as<Span, std::vector<T>>)
  Array(const detail::HostShape<R>& shape, const Span& values, detail::Location source = detail::here())
      : Array(shape, detail::copy_of<T>(values, source), source) {}

  // No moves, so that an array is never left without values.
  Array(const Array&) = default;
  Array& operator=(const Array&) = default;
  ~Array() = default;

  [[nodiscard]] Shape<R> shape() const {
    Shape<R> extents{};
    for (std::size_t k = 0; k != R; ++k) extents[k] = detail::stored_extent(this->first_field(), k);
    return extents;
  }

  /// The extent of an axis, counted from the end when negative.
  [[nodiscard]] std::int64_t extent(std::int64_t axis, detail::Location source = detail::here()) const {
    return detail::stored_extent(this->first_field(), detail::resolve_axis(axis, R, source));
  }

  [[nodiscard]] std::int64_t size() const { return detail::stored_size(this->first_field()); }

  /// One element, on the host. Outside the array it is an `IndexError`.
  template <detail::HostInteger... Is>
  T at(detail::HostIndex i, Is... rest) const {
    static_assert(1 + sizeof...(Is) == R, "keel: give one index for each axis of the array");
    return detail::load_element<T>(detail::fields_of(*this), Shape<R>{i.value, static_cast<std::int64_t>(rest)...},
                                   i.source);
  }

  T at() const
    requires(R == 0)
  {
    return detail::load_element<T>(detail::fields_of(*this), {}, {});
  }

  /// All elements, on the host, in row-major order.
  std::vector<T> to_vector(detail::Location source = detail::here()) const {
    std::vector<T> values = detail::reserved<T>(static_cast<std::size_t>(size()), source);
    if constexpr (detail::is_stored_as_vector<T>)
      detail::prefer_large_pages(values.data(), values.capacity() * sizeof(T));
    values.resize(static_cast<std::size_t>(size()));
    if constexpr (detail::is_stored_as_vector<T>) {
      detail::copy_all(this->first_field(), values.data(), source);
    } else {
      auto columns = detail::make_columns<T>(values.size(), source);
      for (std::size_t k = 0; k < columns.size(); ++k)
        detail::copy_all(detail::fields_of(*this)[k], columns[k].data(), source);
      for (std::size_t i = 0; i < values.size(); ++i) {
        T element{};
        auto column = columns.begin();
        detail::fill_fields(element, [&](auto& x) { std::memcpy(&x, &(*column++)[i * sizeof x], sizeof x); });
        values[i] = element;
      }
    }
    return values;
  }

  /// Prints nested lists, such as `[[1, 2], [3, 4]]`. The fields of a compound element stand in parentheses.
  friend std::ostream& operator<<(detail::Printer out, const Array& array) {
    detail::print(out.stream, detail::fields_of(array), out.source);
    return out.stream;
  }

 private:
  friend detail::Access;

  Array(detail::Access /*key*/, detail::Fields values) { this->bind(values); }
};

template <class T>
Array(std::vector<T>) -> Array<T>;

}  // namespace keel
