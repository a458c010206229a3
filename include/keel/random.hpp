// Random numbers from Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
//
// A number depends on the seed and on its position alone, so it is the same on every device and needs no state. Arrays
// that are to be independent of each other need different seeds.
#pragma once

#include <cstdint>

#include "keel/map.hpp"
#include "keel/math.hpp"

namespace keel {
namespace detail {

/// The 64 bits of any integer, with the line that gave it.
struct Seed {
  template <IntegerLike I>
  // NOLINTNEXTLINE(google-explicit-constructor): an argument type
  Seed(const I& i, Location place = here()) : value(convert<unwrap_t<I>>(i, place)), source(place) {}

  Value value;
  Location source;
};

template <class T, IndexLike S>
auto random_array(Distribution distribution, const S& shape, const Seed& seed) {
  static_assert(Floating<T>, "keel: random arrays hold floating numbers; for integers, use random_bits");
  const Value values = random(distribution, type_of<T>, index_values(shape, seed.source), seed.value, seed.source);
  return make_array_expr<T, index_rank<S>>({&values, 1});
}

}  // namespace detail

/// A `uint64` for each integer `counter`, which is a scalar or an array: the first two words that Philox makes of it.
template <detail::Operand Counter>
auto random_bits(const detail::Seed& seed, const Counter& counter) {
  using T = detail::unwrap_t<Counter>;
  static_assert(detail::HostInteger<T>, "keel: the counter of random_bits is an integer");
  return detail::lift<std::uint64_t, Counter>(
      detail::random_bits(seed.value, detail::operand<T>(counter, seed.source), seed.source));
}

/// Numbers in [0, 1): the leading bits of `random_bits(seed, position in row-major order)`, as many as `T` has digits.
template <class T, detail::IndexLike S>
auto random_uniform(const S& shape, const detail::Seed& seed) {
  return detail::random_array<T>(detail::Distribution::uniform, shape, seed);
}

template <class T, std::size_t R>
auto random_uniform(const detail::BracedShape<R>& shape, const detail::Seed& seed) {
  return keel::random_uniform<T>(detail::to_shape(shape), seed);
}

/// Numbers of mean 0 and variance 1. Devices agree on them as closely as their `log` and `cos` do.
template <class T, detail::IndexLike S>
auto random_normal(const S& shape, const detail::Seed& seed) {
  return detail::random_array<T>(detail::Distribution::normal, shape, seed);
}

template <class T, std::size_t R>
auto random_normal(const detail::BracedShape<R>& shape, const detail::Seed& seed) {
  return keel::random_normal<T>(detail::to_shape(shape), seed);
}

}  // namespace keel
