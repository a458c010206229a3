// Inputs and expected values made in plain C++, and the sizes that sweeps go through.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "keel/array.hpp"

namespace keel::test {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// Lengths on both sides of every vector, warp, block and tile size, and one of many tiles.
const std::vector<int64_t>& lengths();

/// Matrices that are empty, narrow, wide and square, with extents on both sides of those sizes.
const std::vector<Shape<2>>& matrix_shapes();

const std::vector<Shape<3>>& volume_shapes();

/// The lengths of segments: empty, tiny, equal, skewed, and ending at or beside the edges of tiles.
const std::vector<std::vector<int>>& segment_lengths();

/// Well-mixed bits that depend on `i` alone.
uint32_t noise(int64_t i);

/// An integer in [0, bound) that depends on `i` alone.
inline int noise_below(int64_t bound, int64_t i) { return static_cast<int>(noise(i) % bound); }

template <std::size_t R>
int64_t size_of(const Shape<R>& shape) {
  int64_t size = 1;
  for (const int64_t extent : shape) size *= extent;
  return size;
}

/// `f(0), ..., f(n - 1)`.
template <class F>
auto values_of(int64_t n, const F& f) {
  std::vector<decltype(f(n))> values;
  values.reserve(n);
  for (int64_t i = 0; i < n; ++i) values.push_back(f(i));
  return values;
}

/// The array with `f(position)` at each position in row-major order.
template <std::size_t R, class F>
auto by_position(const Shape<R>& shape, const F& f) {
  return Array<decltype(f(int64_t{})), R>(shape, values_of(size_of(shape), f));
}

/// The array with `f(i, j, ...)` at each index.
template <std::size_t R, class F>
auto tabulate(const Shape<R>& shape, const F& f) {
  return by_position(shape, [&](int64_t position) {
    Shape<R> index{};
    for (std::size_t k = R; k-- > 0; position /= shape[k]) index[k] = position % shape[k];
    return std::apply(f, index);
  });
}

template <class F>
auto tabulate(int64_t n, const F& f) {
  return by_position(Shape<1>{n}, f);
}

}  // namespace keel::test
