// A Fourier transform of rows in plain nodes, for a device that has no routine. Any length takes n log n steps.
#include <numbers>

#include "keel/complex.hpp"
#include "trace/bodies.hpp"
#include "trace/view.hpp"

namespace keel::detail::trace {
namespace {

/// Transforms the last axis of complex arrays, as two fields of type `T`.
template <class T>
class Stages {
 public:
  Stages(T sign, Location source) : sign_(sign), source_(source) {}

  [[nodiscard]] Values transformed(Fields array) const {
    const Fields extents = shape(array, source_);
    const Int n = as_int(extents.back());
    const Values chosen = branch(
        untyped((n & (n - 1)) == 0), {{2}, true}, [&](Fields) { return by_halving(array, sign_); },
        [&](Fields) { return by_chirps(array); }, source_);
    return reshape_to(chosen, extents, {}, source_);
  }

  /// The whole spectrum of `n` real numbers, from its first half.
  [[nodiscard]] Values completed(Fields half, const Int& n) const {
    return generate(half, n, [&](Fields row, const Int& k) {
      const Z z = at(half, row, keel::min(k, n - k));
      return keel::select(k + k <= n, z, keel::conj(z));
    });
  }

 private:
  using Z = Expr<std::complex<T>>;

  [[nodiscard]] Z at(Fields array, Fields row, const Int& k) const {
    return make_expr<std::complex<T>>(load(array, joined(row, Values{untyped(k)}), source_));
  }

  /// With the rows of `like`, or as one row if that is empty.
  [[nodiscard]] Values generate(Fields like, const Int& length,
                                const std::function<Z(Fields row, const Int& k)>& f) const {
    Values extents = like.empty() ? Values(1) : shape_of(like[0], source_);
    extents.back() = untyped(length);
    const auto element = [&](Fields index) {
      return to_values<std::complex<T>>(f(index.first(index.size() - 1), as_int(index.back())), source_);
    };
    return map_indexed({extents, {}}, {}, element, source_);
  }

  /// exp(sign pi i k / n), for k from -n to n.
  static Z half_turns(T sign, const Int& k, const Int& n) {
    return keel::polar(Expr<T>(1), keel::cast<T>(k) / keel::cast<T>(n) * (sign * std::numbers::pi_v<T>));
  }

  /// Stockham's algorithm, for a length that is a power of two. After round s, each block of 2^(s + 1) elements is the
  /// transform of every (n / 2^(s + 1))-th element.
  [[nodiscard]] Values by_halving(Fields array, T sign) const {
    const Int n = as_int(shape(array, source_).back()), half = n >> 1, rounds = bit_length(half);
    const Values twiddles = generate({}, half, [&](Fields /*row*/, const Int& k) { return half_turns(sign, k, half); });
    const auto round = [&](Fields in) {
      const Int s = as_int(in[0]), block = Int(1) << s;
      return generate(array, n, [&](Fields row, const Int& j) {
        const Int k = j & (block - 1), from = (j >> (s + 1) << s) + k;
        const Z even = at(in.subspan(1), row, from);
        const Z odd = at(in.subspan(1), row, from + half) * at(twiddles, {}, k << (rounds - 1 - s));
        return keel::select((j & block) == 0, even + odd, even - odd);
      });
    };
    return for_loop(zero(), untyped(rounds), array, {{2}, true}, round, source_);
  }

  /// Bluestein's algorithm. Since 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp, and that
  /// can be done at any greater length.
  [[nodiscard]] Values by_chirps(Fields array) const {
    const Int n = as_int(shape(array, source_).back()), m = Int(1) << bit_length(n + n - 2);
    const Values chirp = generate({}, n, [&](Fields /*row*/, const Int& k) {
      return half_turns(sign_, as_int(apply(Op::wrap_index, {untyped(k * k + n), untyped(n + n)}, source_)) - n, n);
    });
    const auto padded = [&](const Int& k, const std::function<Z(const Int&)>& f) {
      return keel::select(k < n, f(keel::min(k, n - 1)), Z(0));
    };
    const Values signal =
        by_halving(generate(array, m,
                            [&](Fields row, const Int& k) {
                              return padded(k, [&](const Int& j) { return at(array, row, j) * at(chirp, {}, j); });
                            }),
                   -1);
    const Values kernel = by_halving(generate({}, m,
                                              [&](Fields /*row*/, const Int& k) {
                                                return padded(keel::min(k, m - k), [&](const Int& j) {
                                                  return keel::conj(at(chirp, {}, j)) / keel::cast<T>(m);
                                                });
                                              }),
                                     -1);
    const Values convolved = by_halving(
        generate(array, m, [&](Fields row, const Int& k) { return at(signal, row, k) * at(kernel, {}, k); }), 1);
    return generate(array, n, [&](Fields row, const Int& k) { return at(convolved, row, k) * at(chirp, {}, k); });
  }

  T sign_;
  Location source_;
};

template <class T>
Values by_stages(Transform transform, Fields array, Fields extents, Location source) {
  const Stages<T> stages(transform == Transform::forward || transform == Transform::from_real ? -1 : 1, source);
  if (transform == Transform::to_real) return {stages.transformed(stages.completed(array, as_int(extents.back())))[0]};
  if (transform != Transform::from_real) return stages.transformed(array);
  const Values whole = stages.transformed(spread({array[0], untyped(Expr<T>(0))}, source));
  View half(whole, source);
  half.shape = joined(extents);
  return half.finish();
}

}  // namespace

Values fourier_by_stages(const ir::Fourier& fourier, Fields array, Fields shape, Location source) {
  return (type_of(array[0], source) == Type::f32 ? by_stages<float> : by_stages<double>)(fourier.transform, array,
                                                                                         shape, source);
}

}  // namespace keel::detail::trace
