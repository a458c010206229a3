// The array operations on untyped values. The public templates check types and call these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "keel/detail/value.hpp"

namespace keel {

/// Of a sort.
enum class Order : std::uint8_t { ascending, descending };

}  // namespace keel

namespace keel::detail {

inline constexpr std::size_t max_rank = 8;

/// Of an `einsum`. Finding their best order takes time that triples with each.
inline constexpr std::size_t max_factors = 12;

Values shape_of(const Value& array, Location source);
Value size_of(const Value& array, Location source);

/// An axis counted from the front. One that the rank does not have is a `UsageError`.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank, Location source);

/// The bounds-checked element at `index`.
Values read(Fields array, Fields index, Location source);

/// Gives the scalars among `fields` the shape of the arrays among them.
Values spread(Values fields, Location source);

Values generate(Fields shape, Callback element, Location source);
Values fill(Fields shape, Fields value, Location source);

/// `f` gets the fields of all `arrays`, in order.
Values map(std::span<const Fields> arrays, Callback f, Location source);

// These stack the states that `f` gives, item by item.
Values generate_states(Fields shape, const StateLayout& layout, Callback f, Location source);
Values map_states(std::span<const Fields> arrays, const StateLayout& layout, Callback f, Location source);
Values vmap(std::span<const Fields> arrays, const StateLayout& layout, Callback f, Location source);

/// The fields of the joined arrays, and then their offsets.
Values flat_map(Fields array, Callback f, Location source);

/// `body` gets the index and the state, and gives the next state and then the outputs. So does the loop.
Values collect_loop(const Value& begin, const Value& end, Fields state, const StateLayout& layout,
                    const StateLayout& outputs, Callback body, Location source);

Value solve(const Value& matrix, const Value& right_side, Location source);
Value cholesky(const Value& matrix, Location source);
Value solve_tridiagonal(const Value& lower, const Value& diagonal, const Value& upper, const Value& right_side,
                        std::int64_t axis, Location source);

Values zip(std::span<const Fields> arrays, Location source);

/// What `slice` takes from one axis: the element at `begin` alone, a range, or everything.
struct AxisSlice {
  enum class Kind : std::uint8_t { index, range, all };
  Kind kind = Kind::all;
  Value begin{}, end{}, step{};
};

Values reshape(Fields array, Fields shape, Location source);
Values flatten(Fields array, Location source);
Values replicate(Fields array, std::int64_t axis, const Value& extent, Location source);
Values broadcast_to(Fields array, Fields shape, Location source);
Values slice(Fields array, std::span<const AxisSlice> slices, Location source);
/// `values` has the shape of the slice, or is a scalar.
Values update(Fields array, std::span<const AxisSlice> slices, Fields values, Location source);
Values transpose(Fields array, std::span<const int> order, Location source);
Values reverse(Fields array, std::int64_t axis, Location source);
Values roll(Fields array, const Value& by, std::int64_t axis, Location source);
Values concatenate(Fields first, Fields second, std::int64_t axis, Location source);
Values stack(std::span<const Fields> arrays, Location source);

/// What a fold or scan runs along.
struct Along {
  enum class Kind : std::uint8_t { everything, axes, segments };
  Kind kind = Kind::everything;
  std::vector<std::int64_t> axes{-1};  // Only a fold takes several, and segments cut one.
  Value offsets{};
};

Value offsets_from_lengths(const Value& lengths, Location source);

/// `initial` is empty when there is none. `combine` gets the fields of the left operand, then of the right.
Values fold(Fields array, const Along& along, Fields initial, Callback combine, Location source);

enum class Reduction : std::uint8_t { sum, product, min, max, mean, all, any, count, argmin, argmax, variance };
Values reduce(Reduction reduction, Fields array, const Along& along, Location source);

Value logsumexp(const Value& array, const Along& along, Location source);
Value softmax(const Value& array, std::int64_t axis, Location source);
Value quantile(const Value& array, const Value& q, const Along& along, Location source);

/// The fields of the `k` greatest elements, and then their positions.
Values top_k(Fields array, const Value& k, std::int64_t axis, Location source);

// An operand of these has one field, or two if it is complex. All fields have the result's type.
Values matmul(Fields a, Fields b, Location source);
/// `letters` names the axes of each operand, and then those of the result.
Values einsum(std::span<const Fields> operands, std::span<const std::string_view> letters, Location source);

enum class Transform : std::uint8_t { forward, inverse, from_real, to_real };

/// Only `to_real` takes a `length`, which is the result's on the last of the axes.
Values fourier(Transform transform, Fields array, std::span<const std::int64_t> axes, Fields length, Location source);

enum class ScanKind : std::uint8_t { inclusive, exclusive, exclusive_total, full };
enum class Direction : std::uint8_t { from_left, from_right };

/// For `exclusive_total`, the fields of the scan and then those of the totals.
Values scan(ScanKind kind, Direction direction, Fields array, const Along& along, Fields initial, Callback combine,
            Location source);

Values cumsum(Fields array, const Along& along, Location source);
Values rolling(Fields array, const Value& window, std::int64_t axis, Callback combine, Location source);

/// `targets` holds one array of integers for each axis of `into`.
Values scatter(Fields into, Fields targets, Fields values, std::optional<Callback> combine, Location source);
Value histogram(const Value& indices, const Value& bins, Location source);

// These take or write whole slices along an axis, which an array of rank 1 chooses.
Values gather_slices(Fields array, const Value& indices, std::int64_t axis, Location source);
Values scatter_slices(Fields into, const Value& targets, Fields values, std::int64_t axis,
                      std::optional<Callback> combine, Location source);
Values filter_slices(Fields array, const Value& keep, std::int64_t axis, Location source);

/// The fields of the elements that are kept, and then if wanted those of the rest.
Values filter(Fields array, const Value& keep, bool with_rest, Location source);
/// `element` gets the fields of an element of `array`, and then a number below its count.
Values expand(Fields array, const Value& counts, Callback element, Location source);
Values unique(Fields array, Location source);

// These three give the fields of the keys, and then those of the values.
Values reduce_by_key(Fields keys, Fields values, Callback combine, Location source);
Values group_by(Fields keys, Fields values, Callback combine, Location source);
Values sort(Fields keys, Fields values, const Along& along, Order order, Location source);

Value argsort(Fields keys, const Along& along, Order order, Location source);

enum class Bound : std::uint8_t { lower, upper };
Value search_sorted(Bound bound, Fields sorted, Fields x, Location source);

enum class Distribution : std::uint8_t { uniform, normal };

/// The four `uint32` words that Philox 4x32-10 makes of four of counter and two of key.
Values philox(Fields counter, Fields key, Location source);
Value random_bits(const Value& seed, const Value& counter, Location source);
Value random(Distribution distribution, Type type, Fields shape, const Value& seed, Location source);

/// What lies beyond the edges of an array.
struct Edge {
  enum class Kind : std::uint8_t { clamp, mirror, wrap, constant, function, per_axis };
  Kind kind = Kind::clamp;
  Values constant{};
  std::function<Values(Fields)> function{};
  std::vector<Edge> axes{};  // For `per_axis`. Each is of one of the first four kinds.
};

/// A field of a constant boundary, which may be made before the type of the array is known.
struct LooseField {
  Value value;
  bool is_host_number = false;
};

/// A boundary as the user wrote it.
struct LooseEdge {
  Edge::Kind kind = Edge::Kind::clamp;
  std::shared_ptr<const std::vector<LooseField>> constant{};
  std::shared_ptr<const std::vector<LooseEdge>> axes{};
};
Edge adapt(const LooseEdge& edge, std::span<const Type> types, std::size_t rank, Location source);

/// The element at any index.
Values sample(Fields array, const Edge& edge, Fields index, Location source);
Values pad(Fields array, Fields before, Fields after, const Edge& edge, Location source);

/// Traces one stencil, and collects the neighbours that its function asks for.
class StencilTrace {
 public:
  struct Input {
    Fields array;
    Edge edge;
  };

  StencilTrace(const std::vector<Input>& inputs, Location source);

  /// `f` is called once, with no arguments, and may call `read` and `index`.
  Values run(Callback f);
  [[nodiscard]] Values read(std::size_t input, std::span<const std::int64_t> offsets) const;
  [[nodiscard]] Values window(std::size_t input, std::span<const std::int64_t> radii) const;
  [[nodiscard]] Values index() const;

  struct State;

 private:
  std::shared_ptr<State> state_;  // Shared, so that a neighbourhood kept too long can say so.
};

}  // namespace keel::detail
