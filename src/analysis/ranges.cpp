#include "analysis/ranges.hpp"

#include <algorithm>
#include <cmath>

#include "ir/operands.hpp"

namespace keel::detail::analysis {
namespace {

using ir::Id;
using ir::Ref;
using ir::Scalar;

/// Sums of two such numbers are exact.
constexpr double exact_limit = 0x1p52;

// What one proof may take.
constexpr int max_depth = 96, max_steps = 4000;
constexpr std::size_t max_literals = 16;

/// Adds what follows from a condition going that way.
void add_literals(const ir::Function& function, Literal literal, Literals& literals, int depth = 0) {
  const ir::Instruction& value = function[literal.condition];
  const auto add = [&](std::size_t k, bool is_true) {
    add_literals(function, {value.operands[k], is_true}, literals, depth + 1);
  };
  const auto is_constant = [&](std::size_t k) {
    return function[value.operands[k]].op == Op::constant &&
           (function[value.operands[k]].immediate != 0) != literal.is_true;
  };
  if (depth > 8) return;
  if (value.op == Op::logical_not) return add(0, !literal.is_true);
  if (value.op == (literal.is_true ? Op::bit_and : Op::bit_or)) return add(0, literal.is_true), add(1, literal.is_true);
  if (value.op == Op::select && is_constant(2)) return add(0, true), add(1, literal.is_true);
  if (value.op == Op::select && is_constant(1)) return add(0, false), add(2, literal.is_true);
  if (literals.size() == max_literals) literals.erase(literals.begin());
  literals.push_back(literal);
}

Literals with(const ir::Function& function, Literals literals, Literal more) {
  add_literals(function, more, literals);
  return literals;
}

Scalar floor(const Scalar& x) { return apply(Op::floor, x); }
Scalar negated(const Scalar& x) { return apply(Op::negate, x); }

}  // namespace

std::vector<Literals> conditions_of_use(const ir::Function& function) {
  std::vector<Literals> conditions(function.values.size());
  std::vector<bool> is_used(conditions.size());
  const auto use = [&](std::span<const Id> values, const Literals& given) {
    for (const Id id : values) {
      std::erase_if(conditions[id], [&](Literal literal) { return std::ranges::count(given, literal) == 0; });
      if (!is_used[id]) conditions[id] = given;
      is_used[id] = true;
    }
  };
  use(function.results(), {});
  for (auto id = static_cast<Id>(conditions.size()); id-- > 0;) {
    const ir::Instruction& value = function[id];
    const std::span operands = value.operands;
    const Literals& own = conditions[id];
    const bool chooses = value.op == Op::select || value.op == Op::branch;
    use(chooses ? operands.first(1) : operands, own);
    for (std::size_t k = 0; k < 2; ++k) {
      const Literals given = chooses ? with(function, own, {operands[0], k == 0}) : own;
      if (value.op == Op::select) use(operands.subspan(1 + k, 1), given);
      if (value.regions[k] != ir::none) use(function.regions[value.regions[k]].results, given);
    }
  }
  return conditions;
}

/// The values of one map's function, where some conditions are given.
class Ranges::InFunction {
 public:
  InFunction(Ranges& ranges, Id map, Literals given = {})
      : ranges_(ranges),
        map_(map),
        node_(ranges.graph_.nodes[map]),
        function_(*node_.as<ir::Map>()->function),
        known_(ranges.known_of(map)),
        given_(std::move(given)) {}

  Interval of(Id id) {
    auto& intervals = given_.empty() ? known_.intervals : intervals_;
    if (const auto known = intervals.find(id); known != intervals.end()) return known->second;
    if (ranges_.is_exhausted()) return ranges_.of_type(function_[id].type);
    ++ranges_.depth_, ++ranges_.steps_;
    Interval found = intervals.insert_or_assign(id, evaluate(id)).first->second;
    for (const Literal literal : given_) found = narrowed(id, found, literal);
    --ranges_.depth_;
    return intervals.insert_or_assign(id, found).first->second;
  }

  /// The condition on the program's arguments under which a `bool` is sure to be `wanted`.
  Scalar is_always(Id id, bool wanted) {
    const bool is_given = std::ranges::count(given_, Literal{id, wanted}) > 0;
    if (is_given || ranges_.is_exhausted()) return truth(is_given);
    ++ranges_.depth_, ++ranges_.steps_;
    const Scalar found = decide(id, wanted);
    --ranges_.depth_;
    return found;
  }

 private:
  Scalar real(double x) { return ranges_.assumptions_.real(x); }
  Scalar truth(bool x) { return {ranges_.assumptions_.builder(), ranges_.assumptions_.builder().boolean(x)}; }
  InFunction side(Id condition, bool is_true) { return {ranges_, map_, with(function_, given_, {condition, is_true})}; }
  Interval below(const Scalar& extent) { return {real(0), extent - real(1)}; }

  Scalar decide(Id id, bool wanted) {
    const ir::Instruction& value = function_[id];
    const ir::Ids& x = value.operands;
    switch (value.op) {
      case Op::constant: return truth((value.immediate != 0) == wanted);
      case Op::parameter: {
        const std::optional<Ref> operand = ir::operand_of(node_, id);
        return operand ? ranges_.is_always(*operand, wanted) : truth(false);
      }
      case Op::guard: return is_always(x[1], wanted);
      case Op::logical_not: return is_always(x[0], !wanted);
      case Op::select: return side(x[0], true).is_always(x[1], wanted) & side(x[0], false).is_always(x[2], wanted);
      case Op::bit_and:
      case Op::bit_or:
        return apply((value.op == Op::bit_and) == wanted ? Op::bit_and : Op::bit_or, is_always(x[0], wanted),
                     is_always(x[1], wanted));
      default: break;
    }
    if ((value.op > Op::less_equal && value.op != Op::inside) || !is_integer(function_[x[0]].type)) return truth(false);
    const Interval a = of(x[0]), b = of(x[1]);
    if (value.op == Op::inside) return wanted ? (real(0) <= a.low) & (a.high < b.low) : truth(false);
    if (value.op == Op::less) return wanted ? a.high < b.low : b.high <= a.low;
    if (value.op == Op::less_equal) return wanted ? a.high <= b.low : b.high < a.low;
    return (value.op == Op::equal) == wanted ? (a.high <= b.low) & (b.high <= a.low)
                                             : (a.high < b.low) | (b.high < a.low);
  }

  Interval narrowed(Id id, Interval x, Literal literal) {
    const ir::Instruction& test = function_[literal.condition];
    if ((test.op > Op::less_equal && test.op != Op::inside) || std::ranges::count(test.operands, id) != 1) return x;
    const bool is_left = test.operands[0] == id;
    const Interval other = of(test.operands[is_left ? 1 : 0]);
    const Scalar one = real(1);
    if (test.op == Op::inside)
      return is_left && literal.is_true ? Interval{max(x.low, real(0)), min(x.high, other.high - one)} : x;
    if (test.op == Op::less || test.op == Op::less_equal) {
      const Scalar gap = real((test.op == Op::less) == literal.is_true ? 1 : 0);
      return is_left == literal.is_true ? Interval{x.low, min(x.high, other.high - gap)}
                                        : Interval{max(x.low, other.low + gap), x.high};
    }
    if ((test.op == Op::equal) == literal.is_true) return {max(x.low, other.low), min(x.high, other.high)};
    const auto is_other = [&](const Scalar& end) { return equal(other.low, end) & equal(other.high, end); };
    return {select(is_other(x.low), x.low + one, x.low), select(is_other(x.high), x.high - one, x.high)};
  }

  Interval of_parameter(Id id) {
    const Id region = function_[id].home;
    if (const std::optional<Ref> operand = ir::operand_of(node_, id)) return ranges_.of(*operand);
    const ir::Ids& parameters = function_.regions[region].parameters;
    const auto place = static_cast<std::size_t>(std::ranges::find(parameters, id) - parameters.begin());
    if (region == 0) return below(ranges_.of(node_.shape()[place]).high);
    const ir::Instruction& loop = known_.accesses.owner(region);
    if (place > 0 || loop.op == Op::while_loop || region != loop.regions[0]) return ranges_.of_type(function_[id].type);
    if (loop.op == Op::reduce) return below(of(loop.operands[0]).high);
    return {of(loop.operands[0]).low, of(loop.operands[1]).high - real(1)};
  }

  Interval evaluate(Id id) {
    const ir::Instruction& value = function_[id];
    const ir::Ids& x = value.operands;
    const Interval whole = ranges_.of_type(value.type);
    switch (value.op) {
      case Op::constant: {
        const Scalar number = real(ir::from_word<double>(ir::cast_word(value.type, Type::f64, value.immediate)));
        return ranges_.fitted({number, number}, value.type);
      }
      case Op::parameter: return of_parameter(id);
      case Op::load: return of_parameter(x[0]);
      case Op::guard: return of(x[1]);
      case Op::cast:
        return is_floating(function_[x[0]].type) || value.type == Type::boolean ? whole
                                                                                : ranges_.fitted(of(x[0]), value.type);
      case Op::select: {
        const Interval a = side(x[0], true).of(x[1]), b = side(x[0], false).of(x[2]);
        return {min(a.low, b.low), max(a.high, b.high)};
      }
      default: break;
    }
    if (!ir::is_uniform(value.op) || !is_integer(value.type) || yields_count(value.op)) return whole;
    return arithmetic(value.op, of(x[0]), of(x.back()), value.type);
  }

  Interval arithmetic(Op op, const Interval& a, const Interval& b, Type type) {
    const Interval whole = ranges_.of_type(type);
    const auto only_if = [&](const Scalar& holds, const Interval& x) {
      return Interval{select(holds, x.low, whole.low), select(holds, x.high, whole.high)};
    };
    const Scalar zero = real(0);
    switch (op) {
      case Op::min: return {min(a.low, b.low), min(a.high, b.high)};
      case Op::max: return {max(a.low, b.low), max(a.high, b.high)};
      case Op::add: return ranges_.fitted({a.low + b.low, a.high + b.high}, type);
      case Op::subtract: return ranges_.fitted({a.low - b.high, a.high - b.low}, type);
      case Op::negate: return ranges_.fitted({negated(a.high), negated(a.low)}, type);
      case Op::abs: return ranges_.fitted({zero, max(negated(a.low), a.high)}, type);
      case Op::multiply: {
        const Scalar p = a.low * b.low, q = a.low * b.high, r = a.high * b.low, s = a.high * b.high;
        return ranges_.fitted({min(min(p, q), min(r, s)), max(max(p, q), max(r, s))}, type);
      }
      case Op::divide:
      case Op::floor_div:
        return only_if((zero <= a.low) & (zero < b.low), {floor(a.low / b.high), floor(a.high / b.low)});
      case Op::shift_right:
        return only_if((zero <= a.low) & (zero <= b.low) & (b.low < real(52)),
                       {zero, floor(a.high / power_of_two(b.low))});
      case Op::remainder: return only_if((zero <= a.low) & (zero < b.low), below(b.high));
      case Op::floor_mod:
      case Op::wrap_index:
      case Op::mirror_index: return only_if((zero < b.low) & (b.high <= real(exact_limit)), below(b.high));
      case Op::bit_and:
        return only_if((zero <= a.low) | (zero <= b.low), {zero, min(select(zero <= a.low, a.high, whole.high),
                                                                     select(zero <= b.low, b.high, whole.high))});
      default: return whole;
    }
  }

  static Scalar power_of_two(const Scalar& exponent) {
    return apply(Op::shift_left, 1, exponent.as(Type::i64)).as(Type::f64);
  }

  Ranges& ranges_;
  Id map_;
  const ir::Node& node_;
  const ir::Function& function_;
  Known& known_;
  Literals given_;
  std::unordered_map<Id, Interval> intervals_;
};

Ranges::Ranges(const ir::Graph& graph, Assumptions& assumptions) : graph_(graph), assumptions_(assumptions) {
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const auto* loop = graph.nodes[id].as<ir::Control>();
    if (loop != nullptr && loop->op == Op::for_loop)
      bounds_[graph.regions[loop->body()].parameters[0].node] = joined(ir::bounds(graph.nodes[id]));
    if (!ir::is_nest(graph.nodes[id])) continue;
    for (std::size_t k = 0; const Ref index : graph.regions[loop->body()].parameters)
      bounds_[index.node] = {ir::index_space(graph.nodes[id])[k++]};
  }
}

bool Ranges::proves(Id map, Id condition, const Literals& given) {
  steps_ = 0;
  return assumptions_.holds(InFunction(*this, map, given).is_always(condition, true));
}

bool Ranges::is_exhausted() const { return depth_ >= max_depth || steps_ >= max_steps; }

Ranges::Known& Ranges::known_of(Id map) {
  if (!known_.contains(map)) known_.emplace(map, Known{Accesses(*graph_.nodes[map].as<ir::Map>()->function)});
  return known_.at(map);
}

Ranges::Interval Ranges::of_type(Type type) {
  const auto end = [&](ir::Word word) {
    const auto x = ir::from_word<double>(ir::cast_word(type, Type::f64, word));
    return assumptions_.real(std::abs(x) > exact_limit ? x * INFINITY : x);
  };
  return {end(ir::lowest(type)), end(ir::highest(type))};
}

// NaN, which comes of infinite ends, does not fit.
Ranges::Interval Ranges::fitted(const Interval& exact, Type type) {
  const Interval whole = of_type(type);
  const Scalar fits = (max(whole.low, assumptions_.real(-exact_limit)) <= exact.low) &
                      (exact.high <= min(whole.high, assumptions_.real(exact_limit)));
  return {select(fits, exact.low, whole.low), select(fits, exact.high, whole.high)};
}

Ranges::Interval Ranges::of(Ref value) {
  const Type type = graph_.type_of(value);
  while (graph_[value].as<ir::Reindex>() != nullptr || graph_[value].as<ir::Reshape>() != nullptr)
    value = graph_[value].inputs()[value.result];
  if (const std::optional<Scalar> given = assumptions_.value_of(graph_, value))
    return fitted({given->as(Type::f64), given->as(Type::f64)}, type);
  if (const auto known = bounds_.find(value.node); known != bounds_.end()) {
    const ir::Refs& bounds = known->second;
    return {bounds.size() == 1 ? assumptions_.real(0) : of(bounds[0]).low,
            of(bounds.back()).high - assumptions_.real(1)};
  }
  const auto* map = graph_[value].as<ir::Map>();
  return map != nullptr ? InFunction(*this, value.node).of(map->function->results()[value.result]) : of_type(type);
}

Scalar Ranges::is_always(Ref condition, bool wanted) {
  if (const std::optional<Scalar> given = assumptions_.value_of(graph_, condition)) return wanted ? *given : !*given;
  const auto* map = graph_[condition].as<ir::Map>();
  if (map == nullptr) return {assumptions_.builder(), assumptions_.builder().boolean(false)};
  return InFunction(*this, condition.node).is_always(map->function->results()[condition.result], wanted);
}

}  // namespace keel::detail::analysis
