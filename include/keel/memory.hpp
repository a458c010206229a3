// Memory: elements that belong to the caller, described so that Keel can read them or put a result there.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "keel/array.hpp"
#include "keel/detail/state.hpp"

namespace keel {

/// Keeps memory alive. Keel lets go of its copies only after the device has finished with that memory.
using Owner = std::shared_ptr<const void>;

namespace detail {

/// A `Memory` without its static type.
struct Foreign {
  Type type = Type::boolean;
  std::vector<std::int64_t> shape;
  void* data = nullptr;
  bool on_cuda = false;
  Owner owner;
  bool is_read_only = false;
};

/// The size of the elements. Throws if no array can have that shape or lie at that address.
std::int64_t checked_bytes(const Foreign& memory, Location source);

}  // namespace detail

/// Row-major elements with no gaps, on the host or a CUDA GPU. `T` is a number or `bool`, and is `const` if Keel may
/// only read them. See `wrap` and `run_into`.
template <class T, std::size_t R = 1>
class Memory {
  static_assert(detail::Primitive<std::remove_const_t<T>>,
                "keel: compound elements are stored one buffer per field; wrap each field, and zip or unzip them");

 public:
  [[nodiscard]] T* data() const { return static_cast<T*>(values_.data); }
  [[nodiscard]] bool on_cuda() const { return values_.on_cuda; }

  [[nodiscard]] Shape<R> shape() const {
    Shape<R> extents{};
    for (std::size_t k = 0; k != R; ++k) extents[k] = values_.shape[k];
    return extents;
  }

 private:
  friend detail::Access;

  Memory(detail::Access /*key*/, detail::Foreign memory) : values_(std::move(memory)) {}

  detail::Foreign values_;
};

namespace detail {

/// A braced shape of host integers, `{n, m}`, whose length gives the rank.
template <std::size_t R>
using BracedExtents = HostIndex[R];  // NOLINT(modernize-avoid-c-arrays): only a C array's length is deduced from braces

template <std::size_t R>
Shape<R> to_extents(const BracedExtents<R>& extents) {
  Shape<R> shape{};
  for (std::size_t k = 0; k < R; ++k) shape[k] = extents[k].value;
  return shape;
}

template <class T, std::size_t R>
Memory<T, R> make_memory(T* data, const Shape<R>& shape, bool on_cuda, Owner owner, Location source) {
  using Element = std::remove_const_t<T>;
  Foreign memory{
      field_types<Element>[0], { shape.begin(), shape.end() }, const_cast<Element*>(data), on_cuda, std::move(owner)};
  memory.is_read_only = std::is_const_v<T>;
  checked_bytes(memory, source);
  return Access::construct<Memory<T, R>>(std::move(memory));
}

/// Lists the places for a `Result` of `run`, one for each of its values.
template <class Result, class Place>
void append_places(std::vector<Foreign>& out, const Place& place) {
  if constexpr (Container<Result> && Compound<Place>) {
    static_assert(part_count<Result> == part_count<Place>, "keel: give one place for each result");
    for_each_index<part_count<Result>>([&](auto k) { append_places<part_t<Result, k>>(out, part_of<k>(place)); });
  } else {
    static_assert(std::is_same_v<Place, Memory<unwrap_t<Result>, rank_of<Result>>>,
                  "keel: a result's place is a Memory of its element type and rank, and is not const");
    out.push_back(Access::values(place));
  }
}

template <class Result, class Place>
std::vector<Foreign> places_for(const Place& place) {
  std::vector<Foreign> places;
  append_places<Result>(places, place);
  return places;
}

}  // namespace detail

/// Elements in the host's memory. The shape is `{n, m}`, a `Shape`, or a bare extent. A negative extent is a
/// `ShapeError`; a pointer that is null or not aligned to its element is a `UsageError`.
template <class T, std::size_t R>
Memory<T, R> host_memory(T* data, const Shape<R>& shape, Owner owner = {}, detail::Location source = detail::here()) {
  return detail::make_memory(data, shape, false, std::move(owner), source);
}

template <class T, std::size_t R>
Memory<T, R> host_memory(T* data, const detail::BracedExtents<R>& shape, Owner owner = {},
                         detail::Location source = detail::here()) {
  return keel::host_memory(data, detail::to_extents(shape), std::move(owner), source);
}

template <class T>
Memory<T> host_memory(T* data, detail::HostInteger auto size, Owner owner = {},
                      detail::Location source = detail::here()) {
  return keel::host_memory(data, Shape<1>{static_cast<std::int64_t>(size)}, std::move(owner), source);
}

/// The same for a GPU's own or managed memory. A context checks that it is its GPU's when it is given it.
template <class T, std::size_t R>
Memory<T, R> cuda_memory(T* data, const Shape<R>& shape, Owner owner = {}, detail::Location source = detail::here()) {
  return detail::make_memory(data, shape, true, std::move(owner), source);
}

template <class T, std::size_t R>
Memory<T, R> cuda_memory(T* data, const detail::BracedExtents<R>& shape, Owner owner = {},
                         detail::Location source = detail::here()) {
  return keel::cuda_memory(data, detail::to_extents(shape), std::move(owner), source);
}

template <class T>
Memory<T> cuda_memory(T* data, detail::HostInteger auto size, Owner owner = {},
                      detail::Location source = detail::here()) {
  return keel::cuda_memory(data, Shape<1>{static_cast<std::int64_t>(size)}, std::move(owner), source);
}

}  // namespace keel
