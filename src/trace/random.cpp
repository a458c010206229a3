// Philox 4x32-10 as scalar code, so that random numbers fuse into whatever uses them.
#include <cmath>
#include <numbers>

#include "keel/math.hpp"
#include "trace/view.hpp"

namespace keel::detail {
namespace {

using trace::untyped;
using Word = Expr<std::uint32_t>;
using Bits = Expr<std::uint64_t>;

/// A seed is never compiled in: programs change it all the time.
std::array<Bits, 2> random_block(const Value& seed, const Value& counter, Location source) {
  const auto words = [&](const Value& integer) {
    const Bits bits = lift<std::uint64_t>(cast(Type::u64, integer, source));
    return Values{untyped(keel::cast<std::uint32_t>(bits)), untyped(keel::cast<std::uint32_t>(bits >> 32))};
  };
  const Values block = philox(joined(words(counter), Values(2, untyped(Word(0)))), words(trace::varying(seed)), source);
  const auto pair = [&](std::size_t k) {
    return Bits(lift<std::uint32_t>(block[k + 1])) << 32 | lift<std::uint32_t>(block[k]);
  };
  return {pair(0), pair(2)};
}

/// A multiple of 2^-digits in [0, 1).
template <class T>
Expr<T> fraction(const Bits& bits, int digits) {
  using Digits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  return keel::cast<T>(keel::cast<Digits>(bits >> (64 - digits))) * std::ldexp(1.0, -digits);
}

template <class T>
Value draw(Distribution distribution, Type type, const std::array<Bits, 2>& block) {
  if (distribution == Distribution::uniform) {
    return untyped(
        fraction<T>(block[0], ir::visit_type(type, []<class U>(U) { return std::numeric_limits<U>::digits; })));
  }
  // Box and Muller (1958).
  constexpr int digits = std::numeric_limits<T>::digits;
  return untyped(sqrt(-2 * log(1 - fraction<T>(block[0], digits))) *
                 cos(2 * std::numbers::pi * fraction<T>(block[1], digits)));
}

}  // namespace

Values philox(Fields counter, Fields key, Location /*source*/) {
  constexpr std::uint32_t first_factor = 0xd2511f53;
  constexpr std::uint32_t second_factor = 0xcd9e8d57;
  const auto as_word = [](const Value& value) { return lift<std::uint32_t>(value); };
  std::vector<Word> x = collect(counter, as_word);
  std::vector<Word> k = collect(key, as_word);
  for (int round = 0; round < 10; ++round) {
    x = {mul_high(x[2], second_factor) ^ x[1] ^ k[0], x[2] * second_factor, mul_high(x[0], first_factor) ^ x[3] ^ k[1],
         x[0] * first_factor};
    k = {k[0] + 0x9e3779b9U, k[1] + 0xbb67ae85U};
  }
  return collect(x, untyped<std::uint32_t>);
}

Value random_bits(const Value& seed, const Value& counter, Location source) {
  const auto bits = [&](Fields x) { return Values{untyped(random_block(seed, x[0], source)[0])}; };
  return trace::map_mixed({&counter, 1}, bits, source)[0];
}

Value random(Distribution distribution, Type type, Fields shape, const Value& seed, Location source) {
  const Values extents = trace::new_shape(shape, source);
  const auto element = [&](Fields position) {
    const std::array block = random_block(seed, position[0], source);
    return Values{cast(type, (type == Type::f64 ? draw<double> : draw<float>)(distribution, type, block), source)};
  };
  const Values flat = trace::map_indexed({{untyped(trace::product(extents))}, {}}, {}, element, source);
  return trace::reshape_to(flat, extents, {}, source)[0];
}

}  // namespace keel::detail
