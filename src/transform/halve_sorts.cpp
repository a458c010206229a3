// Sorts rows that are just too long for a team as two halves, which are then merged.
//
//   sort(x[m, n])   →   h = sort(x as [m, 2, n / 2]); generate(m, n) { element k of the merge of h(i, 0) and h(i, 1) }
#include <limits>

#include "keel/detail/operations.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

constexpr std::int64_t max_half = tuning::Target::Teams::max_sorted;

/// A row of an odd length gets one more element, which sorts last.
Refs halves_of(Rewriter& out, const ir::Node& node, Ref half) {
  const Refs shape = joined(node.shape().first(node.rank() - 1), Refs{out.integer(2), half});
  return out.map(shape, [&](ir::FunctionWriter& f) {
    Scalars index(f.leading().begin(), f.leading().end() - 1);
    const Scalar place = index.back() * f.capture(half) + f.leading().back(), length = f.capture(node.shape().back());
    index.back() = min(place, length - 1);
    Scalars fields = collect(node.inputs(), [&](Ref input) { return f.load(input, index); });
    const Type type = node.types[0];
    const ir::Word last = is_floating(type)
                              ? ir::cast_word(Type::f64, type, ir::to_word(std::numeric_limits<double>::quiet_NaN()))
                              : ir::highest(type);
    fields[0] = select(place < length, fields[0], {f.builder(), f.builder().constant(type, last)});
    return fields;
  });
}

/// Each element searches for how many of those before it come from the first half (Odeh and others, "Merge Path").
Scalars merged(ir::FunctionWriter& f, const Refs& halves, const Scalar& half) {
  const Scalar k = f.leading().back();
  const auto at = [&](Ref field, const Scalar& side, const Scalar& i) {
    return f.load(field,
                  joined(std::span(f.leading()).first(f.leading().size() - 1), Scalars{side, clamp(i, 0, half - 1)}));
  };
  const auto first_wins = [&](const Scalar& i, const Scalar& j) {
    const Scalar a = at(halves[0], 0, i), b = at(halves[0], 1, j);
    return is_floating(a.type()) ? (a <= b) | apply(Op::isnan, b) : a <= b;
  };
  const Scalar most = min(k, half);
  Scalar taken = max(k - half, 0);
  for (std::int64_t step = max_half; step > 0; step /= 2)
    taken = select((taken + step <= most) & first_wins(taken + step - 1, k - taken - step), taken + step, taken);
  const Scalar is_first = (taken < half) & ((half <= k - taken) | first_wins(taken, k - taken));
  return collect(halves,
                 [&](Ref field) { return at(field, select(is_first, 0, 1), select(is_first, taken, k - taken)); });
}

}  // namespace

ir::Graph halve_sorts(const ir::Graph& graph, Assumptions& assumptions) {
  return Rewriter::run(graph, [&](Rewriter& out, Id /*id*/, const ir::Node& old) -> std::optional<Refs> {
    const auto* sort = old.as<ir::Sort>();
    if (sort == nullptr || sort->keys > 1 || old.rank() < 2 || old.rank() == max_rank || is_narrow_float(old.types[0]))
      return std::nullopt;
    const ir::Node node = out.translated(old);
    const std::optional<Scalar> length = assumptions.value_of(out.graph, node.shape().back());
    if (!length || !assumptions.holds((max_half < *length) & (*length <= 2 * max_half))) return std::nullopt;
    out.checks = joined(node.checks());
    const Ref half = assumptions.add_node(out, (*length + 1) / 2);
    const Refs pieces = halves_of(out, node, half);
    const Refs halves = out.add(*sort, node.types, {.inputs = pieces, .shape = out.shape_of(pieces[0])});
    return out.map(joined(node.shape()), [&](ir::FunctionWriter& f) { return merged(f, halves, f.capture(half)); });
  });
}

}  // namespace keel::detail::transform
