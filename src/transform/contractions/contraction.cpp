#include "transform/contractions/contraction.hpp"

#include <algorithm>
#include <numeric>

#include "ir/splice.hpp"

namespace keel::detail::transform {
namespace {

Ids numbers(std::size_t begin, std::size_t end) {
  Ids all(end - begin);
  std::iota(all.begin(), all.end(), static_cast<Id>(begin));
  return all;
}

Scalar zero(ir::FunctionWriter& f, Type type) { return {f.builder(), f.builder().constant(type, 0)}; }

Scalar term_at(ir::FunctionWriter& f, const Contraction& sum, const Scalars& variables) {
  return sum.factor_at(f, 0, variables) * sum.factor_at(f, 1, variables);
}

Ids kept_of(const Contraction& sum, Ids order) {
  std::erase_if(order, [&](Id variable) { return variable >= sum.kept().size(); });
  return order;
}

/// Adds up `terms`, whose axes are those of `order`, over the summed variables.
Refs summed(Rewriter& out, const Contraction& sum, const Ids& order, const Refs& terms) {
  const Ids kept = kept_of(sum, order);
  const auto first = static_cast<Id>(std::ranges::mismatch(order, kept).in1 - order.begin());
  const std::vector types(terms.size(), sum.type());
  const ir::Fold fold{
      {Rewriter::basic_operator(Op::add, types), first, static_cast<Id>(first + order.size() - kept.size()), true}};
  return out.add(fold, types, {terms, Refs(terms.size(), out.constant(sum.type(), 0)), {}, sum.extents_of(kept)});
}

}  // namespace

Contraction::Contraction(ir::FunctionWriter::Written factors, Refs extents, Id rank)
    : factors_(std::move(factors)), accesses_(*factors_.function), extents_(std::move(extents)), rank_(rank) {}

Refs Contraction::extents_of(std::span<const Id> variables) const {
  return collect(variables, [&](Id variable) { return extents_[variable]; });
}

Ids Contraction::kept() const { return numbers(0, rank_); }
Ids Contraction::summed() const { return numbers(rank_, extents_.size()); }

bool Contraction::depends(int factor, Id variable) const {
  return accesses_.depends(factors_.function->results()[factor], factors_.function->parameters()[variable]);
}

std::optional<Contraction::Operand> Contraction::operand(const ir::Graph& graph, int factor) const {
  const ir::Function& function = *factors_.function;
  const std::span variables = std::span(function.parameters()).first(extents_.size());
  const std::span captures = std::span(function.parameters()).subspan(extents_.size());
  Id load = function.results()[factor];
  if (function[load].op == Op::cast) load = function[load].operands[0];
  const Type stored = function[load].type;
  if (function[load].op != Op::load || is_floating(stored) != is_floating(type()) || size_of(stored) > size_of(type()))
    return std::nullopt;

  Ids fixed = joined(variables);
  for (std::size_t k = 0; k < captures.size(); ++k) {
    if (graph.is_given(factors_.captures[k])) fixed.push_back(captures[k]);
  }
  Operand found{
      factors_.captures[std::ranges::find(captures, function[load].operands[0]) - captures.begin()], load, {}};
  for (const Id index : std::span(function[load].operands).subspan(1)) {
    if (!accesses_.depends_only_on(index, fixed)) return std::nullopt;
    Operand::Axis& axis = found.axes.emplace_back();
    for (Id variable = 0; variable < variables.size(); ++variable) {
      if (!accesses_.depends(index, variables[variable])) continue;
      const std::optional<analysis::Polynomial> step = accesses_.stride(index, variables.subspan(variable, 1));
      if (axis.variable != ir::none || !step || !step->is(step->constant_term())) return std::nullopt;
      axis = {variable, step->constant_term()};
    }
  }
  return found;
}

Scalars Contraction::evaluate(ir::FunctionWriter& f, std::span<const Id> roots, const Scalars& variables) const {
  const Scalars arguments = joined(variables, collect(factors_.captures, [&](Ref value) { return f.capture(value); }));
  return ir::scalars(f.builder(),
                     ir::splice(f.builder(), *factors_.function, ir::ids_of(f.builder(), arguments), roots));
}

Scalar Contraction::factor_at(ir::FunctionWriter& f, int factor, const Scalars& variables) const {
  return evaluate(f, std::span(factors_.function->results()).subspan(factor, 1), variables)[0];
}

Scalars Contraction::index_at(ir::FunctionWriter& f, const Operand& operand, const Scalars& variables) const {
  return evaluate(f, std::span((*factors_.function)[operand.load].operands).subspan(1), variables);
}

Scalars Contraction::variables_of(ir::FunctionWriter& f, std::span<const Id> order) const {
  Scalars variables(extents_.size(), zero(f, Type::i64));
  for (std::size_t k = 0; k < order.size(); ++k) variables[order[k]] = f.leading()[k];
  return variables;
}

Ref in_own_order(Rewriter& out, const Contraction& sum, Ref array, const Ids& order) {
  const Refs shape = sum.extents_of(sum.kept());
  if (std::ranges::is_sorted(order)) return out.reshape({array}, shape)[0];
  Refs placement;
  for (std::size_t k = 0; k < order.size(); ++k) extend(placement, Refs{out.integer(0), out.integer(1)});
  return out.add(ir::Reindex{order}, {sum.type()},
                 {out.reshape({array}, sum.extents_of(order)), placement, {}, shape})[0];
}

Ref as_fold(Rewriter& out, const Contraction& sum, const Ids& order) {
  const Refs terms = out.map(sum.extents_of(order), [&](ir::FunctionWriter& f) {
    return Scalars{term_at(f, sum, sum.variables_of(f, order))};
  });
  return in_own_order(out, sum, summed(out, sum, order, terms)[0], kept_of(sum, order));
}

Ref as_fold_of_fields(Rewriter& out, const Contraction& sum, const Ids& order, Id few, std::int64_t count) {
  const Refs terms = out.map(sum.extents_of(order), [&](ir::FunctionWriter& f) {
    Scalars variables = sum.variables_of(f, order), fields;
    for (std::int64_t k = 0; k < count; ++k) {
      variables[few] = {f.builder(), f.builder().integer(k)};
      fields.push_back(term_at(f, sum, variables));
    }
    return fields;
  });
  const Refs totals = summed(out, sum, order, terms);
  return out.map(sum.extents_of(sum.kept()), [&](ir::FunctionWriter& f) {
    const Scalars index = collect(kept_of(sum, order), [&](Id variable) { return f.leading()[variable]; });
    Scalar total = f.load(totals[0], index);
    for (std::int64_t k = 1; k < count; ++k)
      total = select(equal(f.leading()[few], k), f.load(totals[k], index), total);
    return Scalars{total};
  })[0];
}

Ref as_nested_fold(Rewriter& out, const Contraction& sum) {
  return out.map(sum.extents_of(sum.kept()), [&](ir::FunctionWriter& f) {
    ir::Builder& b = f.builder();
    const Scalar length = f.capture(sum.extents().back());
    const Id produce = b.open_region();
    b.close_region({term_at(f, sum, joined(f.leading(), Scalars{{b, b.parameter(Type::i64)}})).id()});
    const Id combine = b.open_region();
    b.close_region({b.apply(Op::add, b.parameters(std::array{sum.type(), sum.type()}))});
    const Scalar total(b, b.control(Op::reduce, {length.id()}, {produce, combine})[0]);
    return Scalars{select(0 < length, zero(f, sum.type()) + total, zero(f, sum.type()))};
  })[0];
}

Ref as_terms(Rewriter& out, const Contraction& sum, std::int64_t terms) {
  return out.map(sum.extents_of(sum.kept()), [&](ir::FunctionWriter& f) {
    ir::Builder& b = f.builder();
    Scalar total = zero(f, sum.type());
    for (std::int64_t k = 0; k < terms; ++k) {
      const Scalars variables = joined(f.leading(), Scalars{k});
      const Scalar x = sum.factor_at(f, 0, variables), y = sum.factor_at(f, 1, variables);
      total = is_floating(sum.type()) ? Scalar(b, b.apply(Op::fma, {x.id(), y.id(), total.id()})) : x * y + total;
    }
    return Scalars{total};
  })[0];
}

Contraction with_stored_factor(Rewriter& out, const Contraction& sum, int factor, const Ids& order, Type type) {
  const auto operand = type != sum.type() ? sum.operand(out.graph, factor) : std::nullopt;
  const Ref array = out.map(sum.extents_of(order), [&](ir::FunctionWriter& f) {
    const Scalars variables = sum.variables_of(f, order);
    return Scalars{operand ? f.load(operand->array, sum.index_at(f, *operand, variables))
                           : sum.factor_at(f, factor, variables)};
  })[0];
  std::get<ir::Map>(out.graph.nodes[array.node].operation).is_stored = true;
  ir::FunctionWriter f(out.graph, std::vector(sum.extents().size(), Type::i64));
  Scalars factors(2, sum.factor_at(f, 1 - factor, f.leading()));
  factors[factor] = f.load(array, collect(order, [&](Id variable) { return f.leading()[variable]; })).as(sum.type());
  return {std::move(f).finish(factors), sum.extents(), static_cast<Id>(sum.kept().size())};
}

}  // namespace keel::detail::transform
