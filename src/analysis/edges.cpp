#include "analysis/edges.hpp"

#include <algorithm>
#include <cstdlib>

namespace keel::detail::analysis {
namespace {

using ir::Id;
using Linear = Edges::Linear;

/// A comparison with a position more than this far from an edge is left undecided.
constexpr std::int64_t max_margin = 64;

/// Nothing overflows below these.
constexpr std::int64_t max_constant = std::int64_t{1} << 40, max_factor = 4;
constexpr int max_depth = 64;

Linear operator+(Linear a, Linear b) {
  return {a.coordinate + b.coordinate, a.extent + b.extent, a.constant + b.constant};
}
Linear operator*(Linear a, std::int64_t k) { return {a.coordinate * k, a.extent * k, a.constant * k}; }
Linear operator-(Linear a, Linear b) { return a + b * -1; }
Linear operator-(Linear a, std::int64_t k) { return a - Linear{0, 0, k}; }

bool is_small(std::int64_t x, std::int64_t limit) { return x >= -limit && x <= limit; }
Linear at_position(std::int64_t position) { return {0, position < 0 ? 1 : 0, position}; }

std::optional<Linear> as_value(std::optional<bool> truth) {
  return truth ? std::optional(Linear{0, 0, *truth ? 1 : 0}) : std::nullopt;
}

}  // namespace

Edges::Edges(const ir::Function& function, Id coordinate, Excess excess, std::optional<std::int64_t> position)
    : function_(function), excess_(std::move(excess)) {
  known_[coordinate] = position ? at_position(*position) : Linear{1, 0, 0};
}

// x is at_start * (n - c) + at_end * c + constant, where c is at least the first margin and n - c above the second.
bool Edges::is_not_negative(Linear x) {
  const std::int64_t at_start = x.extent, at_end = x.extent + x.coordinate;
  if (at_start < 0 || at_end < 0) return false;
  if (x.constant >= 0) return true;
  if (at_start + at_end == 0 || x.constant < -max_margin) return false;
  margins_.widen(at_end > 0 ? Margins{-x.constant, 0} : Margins{0, -x.constant - 1});
  return true;
}

std::optional<bool> Edges::compare(Op op, Linear a, Linear b) {
  if (op == Op::inside) {
    const std::optional<bool> has_begun = compare(Op::less_equal, {}, a), goes_on = compare(Op::less, a, b);
    if (has_begun == false || goes_on == false) return false;
    return has_begun && goes_on ? std::optional(true) : std::nullopt;
  }
  if (op == Op::equal || op == Op::not_equal) {
    const Linear difference = a - b;
    if (difference.coordinate == 0 && difference.extent == 0) return (difference.constant == 0) == (op == Op::equal);
    return is_not_negative(a - b - 1) || is_not_negative(b - a - 1) ? std::optional(op != Op::equal) : std::nullopt;
  }
  const std::int64_t gap = op == Op::less ? 1 : 0;
  if (is_not_negative(b - a - gap)) return true;
  return is_not_negative(a - b - (1 - gap)) ? std::optional(false) : std::nullopt;
}

std::optional<Linear> Edges::in_period(Op op, Linear index, Linear extent) {
  if (extent.coordinate != 0 || extent.extent != 1) return std::nullopt;
  const std::optional<bool> is_before = compare(Op::less, index, {});
  if (!is_before || (*is_before && op == Op::remainder)) return std::nullopt;
  const bool mirrors = op == Op::mirror_index;
  if (*is_before) index = mirrors ? index * -1 : index + extent;

  // As in (i + n + 1) % n, an index may be two turns beyond the start.
  for (int turns = mirrors ? 1 : 2; turns > 0 && compare(Op::less, index, extent) == false; --turns)
    index = mirrors ? extent * 2 - index - 2 : index - extent;
  return compare(Op::inside, index, extent) == true ? std::optional(index) : std::nullopt;
}

std::optional<Linear> Edges::evaluate(Id id) {
  const ir::Instruction& instruction = function_[id];
  const Op op = instruction.op;
  const ir::Ids& operands = instruction.operands;
  if (instruction.type != Type::i64 && instruction.type != Type::boolean) return std::nullopt;
  switch (op) {
    case Op::constant: {
      const auto number = ir::from_word<std::int64_t>(instruction.immediate);
      const std::optional<std::int64_t> excess = is_small(number, max_margin) ? std::nullopt : excess_(id);
      return excess ? Linear{0, 1, *excess} * (number < 0 ? -1 : 1) : Linear{0, 0, number};
    }
    case Op::parameter:
    case Op::argument: {
      const std::optional<std::int64_t> excess = instruction.type == Type::i64 ? excess_(id) : std::nullopt;
      return excess ? std::optional(Linear{0, 1, *excess}) : std::nullopt;
    }
    case Op::guard: return value(operands[1]);
    case Op::select: {
      const std::optional<bool> condition = truth(operands[0]);
      return condition ? value(operands[*condition ? 1 : 2]) : std::nullopt;
    }
    case Op::logical_not: return truth(operands[0]) ? as_value(truth(operands[0]) == false) : std::nullopt;
    case Op::bit_and:
    case Op::bit_or: {
      if (instruction.type != Type::boolean) return std::nullopt;
      const bool decisive = op == Op::bit_or;
      const std::optional<bool> a = truth(operands[0]), b = truth(operands[1]);
      return a == decisive || b == decisive ? as_value(decisive) : a && b ? as_value(!decisive) : std::nullopt;
    }
    default: break;
  }

  const bool is_periodic = op == Op::wrap_index || op == Op::mirror_index || op == Op::floor_mod || op == Op::remainder;
  const bool is_test = op <= Op::less_equal || op == Op::inside;
  if (!is_periodic && !is_test && (op > Op::abs || op == Op::multiply || op == Op::divide)) return std::nullopt;
  const std::optional<Linear> a = value(operands[0]), b = a ? value(operands.back()) : std::nullopt;
  if (!a || !b) return std::nullopt;
  if (is_periodic) return in_period(op, *a, *b);
  if (is_test) return as_value(compare(op, *a, *b));
  if (op == Op::add || op == Op::subtract) return op == Op::add ? *a + *b : *a - *b;
  if (op == Op::negate) return *a * -1;
  const Linear other = op == Op::abs ? *a * -1 : *b;
  if (is_not_negative(*a - other)) return op == Op::min ? other : *a;
  return is_not_negative(other - *a) ? std::optional(op == Op::min ? *a : other) : std::nullopt;
}

std::optional<Linear> Edges::value(Id id) {
  if (const auto known = known_.find(id); known != known_.end()) return known->second;
  if (depth_ == max_depth) return std::nullopt;
  ++depth_;
  std::optional<Linear> x = evaluate(id);
  --depth_;
  if (x &&
      !(is_small(x->coordinate, max_factor) && is_small(x->extent, max_factor) && is_small(x->constant, max_constant)))
    x.reset();
  return known_[id] = x;
}

std::optional<bool> Edges::truth(Id id) {
  const std::optional<Linear> x = value(id);
  return x ? std::optional(x->constant != 0) : std::nullopt;
}

Margins Neighbour::reach() const {
  Margins found;
  found.widen({-distance, distance});
  for (const AtEdge& edge : at_edges) found.widen({-edge.distance, edge.distance});
  return found;
}

std::optional<Neighbour> find_neighbour(const ir::Function& function, Id index, Id coordinate, const Excess& excess,
                                        std::int64_t unused) {
  Edges interior(function, coordinate, excess);
  const std::optional<Linear> usual = interior.value(index);
  if (!usual || usual->coordinate != 1) return std::nullopt;
  const auto [before, after] = interior.margins();
  Neighbour found{.distance = usual->constant, .wraps = usual->extent != 0, .min_extent = before + after + 1};
  for (std::int64_t position = -after; position < before; ++position) {
    if (position < 0 && position >= -unused) continue;
    Edges edge(function, coordinate, excess, position);
    const std::optional<Linear> there = edge.value(index);
    if (!there) return std::nullopt;
    const Linear distance = *there - at_position(position);
    if (distance.constant != found.distance) found.at_edges.push_back({position, distance.constant});
    found.wraps = found.wraps || distance.extent != 0;
    found.min_extent = std::max(found.min_extent, edge.margins().before);
  }
  return found;
}

}  // namespace keel::detail::analysis
