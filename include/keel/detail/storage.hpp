// Values that hold data, as those of an Array do: making them from host memory, and reading them back.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

#include "keel/detail/value.hpp"

namespace keel::detail {

/// One value for each field, over `count` elements at `data`. A shape of another size is a `ShapeError`.
Values store(std::span<const std::int64_t> shape, std::size_t count, std::span<const Type> types,
             std::span<const std::shared_ptr<const void>> data, Location source);

std::int64_t stored_extent(const Value& value, std::size_t axis);
std::int64_t stored_size(const Value& value);

/// Backs new memory, which holds nothing yet, with large pages where the system has them. All cores fault them in.
void prefer_large_pages(void* data, std::size_t bytes);

/// Calls `allocate(vector, count)`, which takes `bytes`. If the host has no room for them, it is `OutOfMemory`.
void allocate_checked(std::size_t bytes, void (*allocate)(void*, std::size_t), void* vector, std::size_t count,
                      Location source);

/// An empty vector with room for `count` values, or `OutOfMemory`.
template <class T>
std::vector<T> reserved(std::size_t count, Location source) {
  std::vector<T> values;
  const auto reserve = [](void* vector, std::size_t n) { static_cast<std::vector<T>*>(vector)->reserve(n); };
  allocate_checked(count * sizeof(T), reserve, &values, count, source);
  return values;
}

// These wait for the device, and throw what the computation of the value met.
void copy_all(const Value& value, void* destination, Location source = {});
void copy_one(const Value& value, std::span<const std::int64_t> index, void* destination, Location source);
void print(std::ostream& out, Fields array, Location source = {});

}  // namespace keel::detail
