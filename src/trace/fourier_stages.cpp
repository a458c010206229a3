// A Fourier transform of rows in plain nodes, for a device that has no routine. Any length takes n log n steps.
#include <numbers>

#include "keel/complex.hpp"
#include "trace/bodies.hpp"
#include "trace/lines.hpp"
#include "trace/view.hpp"

namespace keel::detail::trace {
namespace {

/// Transforms the last axis of complex arrays, as two fields of type `T`.
template <class T>
class Stages {
 public:
  Stages(T sign, bool nests, Location source) : sign_(sign), nests_(nests), source_(source) {}

  [[nodiscard]] Values transformed(Fields array) const {
    const Fields extents = shape(array, source_);
    const Int n = as_int(extents.back());
    const Values chosen =
        branch_on_sizes((n & (n - 1)) == 0, complex_array(), [&](Fields) { return by_halving(array, sign_); },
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

  static StateLayout complex_array() { return {{2}, true}; }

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

  /// For a length that is a power of two.
  [[nodiscard]] Values by_halving(Fields array, T sign) const {
    constexpr std::int64_t max_on_chip = 2048;
    const Fields extents = shape(array, source_);
    if (!nests_ || extents.size() + 2 > max_rank) return by_rounds(array, twiddles_for(as_int(extents.back()), sign));
    const auto whole = [&](Fields) { return row_by_row(array, sign); };
    const auto in_pieces = [&](Fields) { return by_four_steps(array, sign); };
    return reshape_to(
        branch_on_sizes(as_int(extents.back()) <= max_on_chip, complex_array(), whole, in_pieces, source_), extents, {},
        source_);
  }

  [[nodiscard]] Values twiddles_for(const Int& n, T sign) const {
    return generate({}, n, [&](Fields /*row*/, const Int& k) {
      return half_turns(sign, 2 * keel::select(k + k > n, k - n, k), n);
    });
  }

  [[nodiscard]] Values row_by_row(Fields array, T sign) const {
    const Fields extents = shape(array, source_);
    const Values twiddles = twiddles_for(as_int(extents.back()), sign);
    const auto of_row = [&](Fields index) {
      Values row = joined(array);
      for (const Value& i : index) row = row_of(row, i, source_);
      return by_rounds(row, twiddles);
    };
    return reshape_to(generate_states(extents.first(extents.size() - 1), complex_array(), of_row, source_), extents, {},
                      source_);
  }

  /// A long row as a matrix: transforms of its columns, a twiddle, and transforms of its rows (Bailey, 1990).
  [[nodiscard]] Values by_four_steps(Fields array, T sign) const {
    const Fields extents = shape(array, source_);
    const std::size_t last = extents.size() - 1;
    const Int n = as_int(extents[last]), height = Int(1) << (bit_length(n >> 1) >> 1),
              width = n >> (bit_length(n >> 1) >> 1);
    const auto transposed = [&](Fields matrix) { return MovedAxes(matrix, -2, source_).moved(matrix); };
    const Values columns =
        row_by_row(transposed(reshape_to(array, with_axes(extents, last, {height, width}), {}, source_)), sign);
    const Values turned = generate(columns, height, [&](Fields row, const Int& k) {
      const Int turn = as_int(row.back()) * k;
      return at(columns, row, k) * half_turns(sign, 2 * keel::select(turn + turn > n, turn - n, turn), n);
    });
    return reshape_to(transposed(row_by_row(transposed(turned), sign)), extents, {}, source_);
  }

  /// A round of Stockham's algorithm. Before it, each block of 2^`done` elements is the transform of every
  /// (n / 2^`done`)-th element, and it joins 2^`bits` such blocks.
  [[nodiscard]] Values round(Fields from, Fields twiddles, const Int& done, int bits) const {
    const Int n = as_int(shape(from, source_).back()), block = Int(1) << done, part = n >> bits, step = part >> done;
    return generate(from, n, [&](Fields row, const Int& j) {
      const Int first = ((j >> bits) & -block) + (j & (block - 1)), turn = (j & ((block << bits) - 1)) * step;
      Z total = at(from, row, first);
      for (int t = 1; t < 1 << bits; ++t)
        total = total + at(from, row, first + t * part) * at(twiddles, {}, (t * turn) & (n - 1));
      return total;
    });
  }

  /// Rounds go in pairs, so that the second can write where the first has read.
  [[nodiscard]] Values by_rounds(Fields array, Fields twiddles) const {
    const Int bits = bit_length(as_int(shape(array, source_).back()) >> 1);
    const auto pair = [&](Fields in) {
      return round(round(in.subspan(1), twiddles, 4 * as_int(in[0]), 2), twiddles, 4 * as_int(in[0]) + 2, 2);
    };
    Values rows = for_loop(zero(), untyped(bits >> 2), array, complex_array(), pair, source_);
    for (const int last : {2, 1}) {
      const auto one_more = [&](Fields) { return round(rows, twiddles, bits & -(2 * last), last); };
      rows = reshape_to(
          branch_on_sizes((bits & last) != 0, complex_array(), one_more, [&](Fields) { return rows; }, source_),
          shape(array, source_), {}, source_);
    }
    return rows;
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
  bool nests_;
  Location source_;
};

template <class T>
Values by_stages(Transform transform, Fields array, Fields extents, bool nests, Location source) {
  const Stages<T> stages(transform == Transform::forward || transform == Transform::from_real ? -1 : 1, nests, source);
  if (transform == Transform::to_real) return {stages.transformed(stages.completed(array, as_int(extents.back())))[0]};
  if (transform != Transform::from_real) return stages.transformed(array);
  const Values whole = stages.transformed(spread({array[0], untyped(Expr<T>(0))}, source));
  View half(whole, source);
  half.shape = joined(extents);
  return half.finish();
}

}  // namespace

Values fourier_by_stages(const ir::Fourier& fourier, Fields array, Fields shape, bool nests, Location source) {
  return (type_of(array[0], source) == Type::f32 ? by_stages<float> : by_stages<double>)(fourier.transform, array,
                                                                                         shape, nests, source);
}

}  // namespace keel::detail::trace
