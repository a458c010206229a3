// Selection by rank, without sorting all the elements.
#include <limits>

#include "trace/lines.hpp"
#include "trace/permutes.hpp"
#include "trace/sorts.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Bool;
using trace::Int;
using trace::Lines;
using trace::untyped;

Along last_axis() { return {.kind = Along::Kind::axes}; }

/// An index or a shape with something else for its last axis.
Values with_last(Fields values, std::initializer_list<Int> others) {
  return trace::with_axes(values, values.size() - 1, others);
}

Values generate_unchecked(Fields shape, Callback element, Location source) {
  return trace::map_indexed({collect(shape, trace::varying), {}}, {}, element, source);
}

Values first_of_rows(Fields array, const Int& count, Location source) {
  const auto element = [&](Fields index) { return trace::load(array, index, source); };
  return generate_unchecked(with_last(trace::shape(array, source), {count}), element, source);
}

/// The positions of the `k` greatest elements of each row.
///
/// A row is cut into groups. Those elements all lie in the k groups whose maxima are greatest, so only the maxima and
/// these groups are sorted. Groups of about sqrt(n / k) elements make the two sorts equally long.
Values greatest_positions(const Value& array, const Int& k, Location source) {
  const Values shape = shape_of(array, source);
  const Int n = as_int(shape.back());
  const Int balanced = Int(1) << ((trace::bit_length(n / keel::max(k, 1) | 1) - 1) >> 1);
  const Int size = as_int(trace::varying(untyped(keel::select(balanced < 4, keel::max(n, 1), balanced))));
  const Int groups = (n + size - 1) / size;
  // Complemented, so that an ascending sort puts the greatest first.
  const auto key_at = [&](Fields index) {
    return apply(Op::bit_not, {trace::ordered_bits(trace::load({&array, 1}, index, source)[0], source)}, source);
  };

  // The last group reaches back into the one before it, which spares a test for each element. It may then win a place
  // that it does not deserve, so one more group is taken.
  const auto in_group = [&](Fields index) {
    const Fields group = index.first(shape.size());
    return Values{key_at(with_last(group, {keel::min(as_int(group.back()) * size, n - size) + as_int(index.back())}))};
  };
  const Values grouped = generate_unchecked(with_last(shape, {groups, size}), in_group, source);
  const Values best = reduce(Reduction::min, grouped, last_axis(), source);
  const Int taken = keel::min(k + 1, groups);
  const Values chosen = sort(first_of_rows(Values{argsort(best, last_axis(), Order::ascending, source)}, taken, source),
                             {}, last_axis(), Order::ascending, source);

  const auto candidate = [&](Fields index) {
    const Int j = as_int(index.back()), group = trace::quotient(j, size, source);
    const Int position = (as_int(trace::load(chosen, with_last(index, {group}), source)[0]) - group) * size + j;
    const Value key = key_at(with_last(index, {keel::min(position, n - 1)}));
    const Value last = apply(Op::bit_not, {cast(trace::type_of(key), trace::zero(), source)}, source);
    return Values{select(untyped(position < n), key, last, source), untyped(position)};
  };
  const Values candidates = generate_unchecked(with_last(shape, {taken * size}), candidate, source);
  const Values sorted =
      sort(Fields(candidates).first(1), Fields(candidates).last(1), last_axis(), Order::ascending, source);
  return first_of_rows(Fields(sorted).last(1), k, source);
}

/// The quantiles of lines along the last axis, in the floating type `T`.
template <class T>
class Quantiles {
 public:
  Quantiles(const trace::Arranged& rows, Expr<double> q, Location source)
      : array_(rows.array), along_(rows.along), lines_(array_, along_, source), q_(std::move(q)), source_(source) {}

  /// Counting needs bins for each line, which pays only if lines are at least as long as that.
  [[nodiscard]] Value find() const {
    constexpr int narrow_digit = 8, wide_digit = 11;
    const Int length = lines_.offsets.empty() ? lines_.length() : lines_.length() / keel::max(lines_.count(), 1);
    const Int digit = keel::select(length < 16 << wide_digit, Int(narrow_digit), wide_digit);
    const auto counted = [&](Fields) {
      return size_of(trace::type_of(array_[0])) == 8 ? by_counting<std::uint64_t>(digit)
                                                     : by_counting<std::uint32_t>(digit);
    };
    return trace::branch_on_sizes(
        length < 1 << narrow_digit, layout(1), [&](Fields) { return by_sorting(); }, counted, source_)[0];
  }

 private:
  /// A quantile lies `share` of the way from the element with `rank` in its line to the next.
  struct Place {
    Int begin, end, rank;
    Expr<T> share;
  };

  [[nodiscard]] StateLayout layout(std::size_t width) const { return {{width}, !lines_.folded.extents.empty()}; }

  [[nodiscard]] Place place_in(Fields line) const {
    const auto [begin, end] = lines_.checked_bounds(line);
    const Int last = keel::max(end - begin - 1, 0);
    const Expr<double> exact = q_ * keel::cast<double>(last);
    const Int rank = keel::min(keel::cast<std::int64_t>(exact), last);
    return {begin, end, rank, keel::cast<T>(exact - keel::cast<double>(rank))};
  }

  [[nodiscard]] Values for_each_line(Callback f) const {
    return trace::map_indexed({lines_.folded.extents, joined(lines_.folded.checks, lines_.check_ends())}, {}, f,
                              source_);
  }

  [[nodiscard]] Expr<T> real(const Value& element) const { return lift<T>(cast(type_of<T>, element, source_)); }

  /// As NumPy has it, from the nearer end. Only where their difference is not finite are the two weighted.
  static Values interpolated(const Place& place, const Expr<T>& low, const Expr<T>& high, const Bool& has_nan) {
    const Expr<T> gap = high - low, rest = 1 - place.share;
    const Expr<T> between =
        keel::select(isfinite(gap), keel::select(place.share < 0.5, low + gap * place.share, high - gap * rest),
                     low * rest + high * place.share);
    return {untyped(keel::select(has_nan | (place.begin == place.end), std::numeric_limits<T>::quiet_NaN(),
                                 keel::select(place.share == 0, low, between)))};
  }

  [[nodiscard]] Values by_sorting() const {
    // Floating elements are sorted by their bits, which is less work than to keep equal zeros and NaNs in order. A NaN
    // then comes first or last.
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const auto flipped = [](const Expr<Bits>& bits) {
      return bits ^ (bits >> (8 * int{sizeof(T)} - 1) & std::numeric_limits<Bits>::max());
    };
    const bool by_bits = is_floating(trace::type_of(array_[0]));
    const auto to_key = [&](Fields in) { return Values{untyped(flipped(keel::bit_cast<Bits>(real(in.back()))))}; };
    const Values keys = by_bits ? trace::map_indexed({lines_.shape, {}}, array_, to_key, source_) : array_;
    const Values sorted = sort(keys, {}, along_, Order::ascending, source_);
    return for_each_line([&](Fields line) {
      const Place place = place_in(line);
      const auto at = [&](const Int& i) {
        const Value key = trace::load(sorted, lines_.index_at(line, keel::min(i, place.end - 1)), source_)[0];
        return by_bits ? keel::bit_cast<T>(flipped(lift<Bits>(key))) : real(key);
      };
      const auto found = [&] {
        return interpolated(place, at(place.begin + place.rank), at(place.begin + place.rank + 1),
                            isnan(at(place.begin)) | isnan(at(place.end)));
      };
      return trace::choose(
          place.begin < place.end, 1, found, [&] { return interpolated(place, 0, 0, true); }, source_);
    });
  }

  /// Radix selection. Each round counts the next digit of the keys that begin as the wanted one does, and so learns
  /// that one's digit. A last pass finds the element with that key, and the next greater.
  template <class Key>
  [[nodiscard]] Values by_counting(const Int& digit) const {
    const Values numbers = lines_.offsets.empty() ? Values{} : Values{lines_.segment_numbers()};
    const auto for_each_element =
        [&](const std::function<Values(Fields line, const Value& x, const Expr<Key>& key)>& f) {
          const auto call = [&](Fields in) {
            const Fields index = in.first(lines_.shape.size());
            const Values line = joined(index.first(index.size() - 1),
                                       numbers.empty() ? Values{} : trace::load(numbers, index.last(1), source_));
            return f(line, in.back(), lift<Key>(trace::ordered_bits(in.back(), source_)));
          };
          return trace::map_indexed({lines_.shape, {}}, array_, call, source_);
        };
    const Int bins = as_int(trace::varying(untyped(Int(1) << digit))),
              rounds = (8 * std::int64_t{sizeof(Key)} - 1) / digit + 1;
    const Values table = joined(lines_.folded.extents, Values{untyped(bins)});
    const auto add = [&](Fields x) { return trace::field_by_field(Op::add, x, source_); };

    // The state is the digits so far, and the rank of the wanted key among those that have them.
    const auto start = [&](Fields line) { return Values{untyped(Expr<Key>(0)), untyped(place_in(line).rank)}; };
    const auto round = [&](Fields in) {
      const Fields state = in.subspan(1);
      const Int shift = (rounds - 1 - as_int(in[0])) * digit;
      const Values targets = for_each_element([&](Fields line, const Value& /*x*/, const Expr<Key>& key) {
        const Expr<Key> high = key >> shift;
        const Int bin = keel::cast<std::int64_t>(high) & (bins - 1);
        const Bool counts = high >> digit == lift<Key>(trace::load(state.first(1), line, source_)[0]);
        return Values{untyped(keel::select(counts, trace::flat_index(joined(line, Values{untyped(bin)}), table), -1))};
      });
      const Values counts =
          trace::permute({.keeps_rows = lines_.shape.size() > 1}, fill(table, {&trace::zero(), 1}, source_), targets[0],
                         {&trace::one(), 1}, add, {}, source_);
      const Values ends = cumsum(counts, last_axis(), source_);
      return for_each_line([&](Fields line) {
        const auto in_bin = [&](const Values& array, const Int& bin) {
          return as_int(trace::load(array, joined(line, Values{untyped(bin)}), source_)[0]);
        };
        const Values known = trace::load(state, line, source_);
        const Int bin = trace::search(0, bins - 1, [&](const Int& b) { return in_bin(ends, b) <= as_int(known[1]); });
        return Values{untyped(lift<Key>(known[0]) << digit | keel::cast<Key>(bin)),
                      untyped(as_int(known[1]) - in_bin(ends, bin) + in_bin(counts, bin))};
      });
    };
    const Values found = for_loop(trace::zero(), untyped(rounds), for_each_line(start), layout(2), round, source_);

    using Sides = std::tuple<T, T, std::int64_t>;
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const Values sides = for_each_element([&](Fields line, const Value& x, const Expr<Key>& key) {
      const Bool is_low = key <= lift<Key>(trace::load(Fields(found).first(1), line, source_)[0]);
      return Values{untyped(keel::select(is_low, real(x), -infinity)), untyped(keel::select(is_low, infinity, real(x))),
                    untyped(keel::cast<std::int64_t>(is_low))};
    });
    const auto merge = [&](Fields x) {
      return Values{apply(Op::max, {x[0], x[3]}, source_), apply(Op::min, {x[1], x[4]}, source_),
                    apply(Op::add, {x[2], x[5]}, source_)};
    };
    const Values around =
        fold(sides, along_, to_values<Sides>(std::tuple{-infinity, infinity, 0}, source_), merge, source_);
    return for_each_line([&](Fields line) {
      const Place place = place_in(line);
      const Values own = trace::load(around, line, source_);
      const Expr<T> low = lift<T>(own[0]), next = lift<T>(own[1]);
      return interpolated(place, low, keel::select(as_int(own[2]) > place.rank + 1, low, next),
                          isnan(low) | isnan(next));
    });
  }

  Values array_;
  Along along_;
  Lines lines_;
  Expr<double> q_;
  Location source_;
};

}  // namespace

Values top_k(Fields array, const Value& k, std::int64_t axis, Location source) {
  const trace::MovedAxes last(array, axis, source);
  const Values rows = last.moved(array);
  const Value extent = trace::shape(rows, source).back();
  const Values token = trace::check_shape((as_int(k) >= 0) & (as_int(k) <= as_int(extent)), ErrorKind::shape, source,
                                          [] { return "top_k: {} is outside 0 to the extent, {}"; }, Values{k, extent});
  const Int count = as_int(trace::guard(token, {trace::varying(k)})[0]);
  const Values positions =
      rows.size() == 1 ? greatest_positions(rows[0], count, source)
                       : first_of_rows(Values{argsort(rows, last_axis(), Order::descending, source)}, count, source);
  const auto with_value = [&](Fields in) {
    return joined(trace::load(rows, with_last(in.first(in.size() - 1), {as_int(in.back())}), source), in.last(1));
  };
  return last.moved_back(trace::map_indexed({shape_of(positions[0], source), token}, positions, with_value, source));
}

Value quantile(const Value& array, const Value& q, const Along& along, Location source) {
  const Values token = trace::check_shape((lift<double>(q) >= 0) & (lift<double>(q) <= 1), ErrorKind::usage, source,
                                          [] { return "quantile: {} is outside [0, 1]"; }, {&q, 1});
  const Expr<double> share = lift<double>(trace::guard(token, {q})[0]);
  const trace::Arranged rows = trace::along_last_axis({&array, 1}, along, source);
  const Type type = trace::type_of(array, source);
  Value found = is_floating(type) && type != Type::f64 ? Quantiles<float>(rows, share, source).find()
                                                       : Quantiles<double>(rows, share, source).find();
  if (along.kind != Along::Kind::segments) return found;
  return trace::MovedAxes({&array, 1}, along.axes[0], source).moved_back({&found, 1})[0];
}

}  // namespace keel::detail
