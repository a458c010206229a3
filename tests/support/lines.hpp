// Folds and scans in plain C++: an array is cut into lines, each line is walked in order, and the results are put back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "support/data.hpp"

namespace keel::test {

template <class T>
using Line = std::vector<T>;

/// Calls `f(line, k, position)` for element `k` of each line along `axis`.
template <std::size_t R, class F>
void walk_lines(const Shape<R>& shape, std::size_t axis, const F& f) {
  int64_t outer = 1;
  int64_t inner = 1;
  for (std::size_t k = 0; k < axis; ++k) outer *= shape[k];
  for (std::size_t k = axis + 1; k < R; ++k) inner *= shape[k];
  for (int64_t line = 0; line < outer * inner; ++line) {
    const int64_t first = line / inner * shape[axis] * inner + line % inner;
    for (int64_t k = 0; k < shape[axis]; ++k) f(line, k, first + k * inner);
  }
}

template <std::size_t R>
Shape<R - 1> without_axis(const Shape<R>& shape, std::size_t axis) {
  Shape<R - 1> rest{};
  for (std::size_t k = 0; k + 1 < R; ++k) rest[k] = shape[k < axis ? k : k + 1];
  return rest;
}

/// The lines along an axis, in the row-major order of the other axes.
template <class T, std::size_t R>
std::vector<Line<T>> lines_along(const Array<T, R>& xs, std::size_t axis) {
  const std::vector<T> values = xs.to_vector();
  std::vector<Line<T>> lines(size_of(without_axis(xs.shape(), axis)));
  walk_lines(xs.shape(), axis, [&](int64_t line, int64_t, int64_t at) { lines[line].push_back(values[at]); });
  return lines;
}

/// The inverse of `lines_along`.
template <class T, std::size_t R>
Array<T, R> from_lines(const std::vector<Line<T>>& lines, const Shape<R>& shape, std::size_t axis) {
  std::vector<T> values(size_of(shape));
  walk_lines(shape, axis, [&](int64_t line, int64_t k, int64_t at) { values[at] = lines[line][k]; });
  return Array<T, R>(shape, std::move(values));
}

inline int64_t total(const std::vector<int>& lengths) { return std::accumulate(lengths.begin(), lengths.end(), 0LL); }

/// The segments of each row in turn.
template <class T, std::size_t R>
std::vector<Line<T>> segments_of(const Array<T, R>& xs, const std::vector<int>& lengths) {
  std::vector<Line<T>> segments;
  for (const Line<T>& row : lines_along(xs, R - 1)) {
    auto next = row.begin();
    for (const int length : lengths) {
      segments.emplace_back(next, next + length);
      next += length;
    }
  }
  return segments;
}

template <class T>
Array<T> offsets_of(const std::vector<int>& lengths) {
  std::vector<T> offsets{0};
  for (const int length : lengths) offsets.push_back(static_cast<T>(offsets.back() + length));
  return Array<T>(std::move(offsets));
}

/// The array with `f(line)` for each line.
template <class T, std::size_t R, class F>
auto per_line(const std::vector<Line<T>>& lines, const Shape<R>& shape, const F& f) {
  return by_position(shape, [&](int64_t k) { return f(lines[k]); });
}

/// The array with `f(line)` for each line along an axis, which goes away.
template <class T, std::size_t R, class F>
auto per_line(const Array<T, R>& xs, std::size_t axis, const F& f) {
  return per_line(lines_along(xs, axis), without_axis(xs.shape(), axis), f);
}

}  // namespace keel::test
