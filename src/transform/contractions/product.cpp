#include "transform/contractions/product.hpp"

#include <algorithm>

namespace keel::detail::transform {
namespace {

using Operand = Contraction::Operand;

/// The axis that follows a variable forwards, if exactly one follows it.
std::optional<std::size_t> axis_of(const Operand& operand, Id variable) {
  const auto axis = std::ranges::find(operand.axes, variable, &Operand::Axis::variable);
  if (std::ranges::count(operand.axes, variable, &Operand::Axis::variable) != 1 || axis->step <= 0) return std::nullopt;
  return axis - operand.axes.begin();
}

/// Whether some variables move through an array as one would: along axes that follow each other, and all of each but
/// the first.
bool move_as_one(const ir::Graph& graph, const Contraction& sum, const Operand& operand, const Ids& variables) {
  const std::optional<std::size_t> first = variables.empty() ? 0 : axis_of(operand, variables[0]);
  for (std::size_t k = 1; first && k < variables.size(); ++k) {
    const std::size_t axis = *first + k;
    if (axis_of(operand, variables[k]) != axis || operand.axes[axis].step != 1 || operand.axes[axis - 1].step != 1 ||
        graph[operand.array].shape()[axis] != sum.extents()[variables[k]])
      return false;
  }
  return first.has_value();
}

bool can_read_in_place(const ir::Graph& graph, const Contraction& sum, const Operand& operand, const Ids& batch,
                       const Ids& side, const Ids& depth) {
  const Operand::Axis& last = operand.axes.back();
  return last.step == 1 && (last.variable == side.back() || (!depth.empty() && last.variable == depth.back())) &&
         std::ranges::all_of(std::array{batch, side, depth},
                             [&](const Ids& variables) { return move_as_one(graph, sum, operand, variables); });
}

/// The members of `ir::Product::Layout`.
Scalars layout_of(ir::FunctionWriter& f, const ir::Graph& graph, const Contraction& sum, const Operand& operand,
                  std::span<const Ids> roles) {
  const auto place_at = [&](Id moved) {
    Scalars variables = sum.variables_of(f, {});
    if (moved != ir::none) variables[moved] = variables[moved] + 1;
    const Scalars index = sum.index_at(f, operand, variables);
    Scalar place = index[0];
    for (std::size_t k = 1; k < index.size(); ++k)
      place = place * f.capture(graph[operand.array].shape()[k]) + index[k];
    return place;
  };
  Scalars layout{place_at(ir::none)};
  for (const Ids& variables : roles)
    layout.push_back(place_at(variables.empty() ? ir::none : variables.back()) - layout[0]);
  return layout;
}

Scalar count_of(ir::FunctionWriter& f, const Refs& extents) {
  Scalar count(f.builder(), f.builder().integer(1));
  for (const Ref extent : extents) count = count * f.capture(extent);
  return count;
}

}  // namespace

std::optional<Roles> find_roles(const Contraction& sum, const std::function<bool(Ref extent)>& is_one) {
  constexpr int both = 3;
  const auto users = [&](Id variable) {
    return (sum.depends(0, variable) ? 1 : 0) + (sum.depends(1, variable) ? 2 : 0);
  };
  Ids kept = sum.kept(), summed = sum.summed();
  std::erase_if(kept, [&](Id variable) { return is_one(sum.extents()[variable]); });
  if (kept.empty() || std::ranges::count(kept, 0, users) > 0 ||
      std::ranges::count(summed, both, users) < std::ssize(summed))
    return std::nullopt;

  const auto own =
      std::ranges::find_if(kept.rbegin(), kept.rend(), [&](Id variable) { return users(variable) != both; });
  Roles roles{.left = own != kept.rend() && users(*own) == 1 ? 1 : 0, .depth = summed};
  for (const Id variable : kept)
    (users(variable) == both             ? roles.batch
     : sum.depends(roles.left, variable) ? roles.rows
                                         : roles.columns)
        .push_back(variable);

  // Columns that come before all rows are a batch in which the left operand stays the same.
  if (roles.batch.empty() && !roles.rows.empty()) {
    const auto later = std::ranges::lower_bound(roles.columns, roles.rows[0]);
    if (later != roles.columns.end() && *later > roles.rows.back()) {
      roles.batch.assign(roles.columns.begin(), later);
      roles.columns.erase(roles.columns.begin(), later);
    }
  }
  return roles;
}

ir::Product product_of(const ir::Graph& graph, const Contraction& sum, const Roles& roles) {
  const auto type_of = [&](int factor) {
    const std::optional<Operand> operand = sum.operand(graph, factor);
    return operand ? graph.type_of(operand->array) : sum.type();
  };
  return {type_of(roles.left), type_of(1 - roles.left), sum.type(), sum.type()};
}

Ref as_product(Rewriter& out, const Contraction& sum, const Roles& roles, ir::Product routine,
               std::optional<Ref> piece) {
  std::optional stored = sum;
  std::array<std::array<Ids, 3>, 2> parts{
      {{roles.batch, roles.rows, roles.depth}, {roles.batch, roles.columns, roles.depth}}};
  const std::array factors{roles.left, 1 - roles.left};
  for (std::size_t k = 0; k < 2; ++k) {
    auto& [batch, side, depth] = parts[k];
    if (!batch.empty() && !sum.depends(factors[k], batch[0])) batch.clear();
    const std::optional<Operand> operand = sum.operand(out.graph, factors[k]);
    const Type type = k == 0 ? routine.left : routine.right;
    if (operand && out.graph.type_of(operand->array) == type &&
        can_read_in_place(out.graph, sum, *operand, batch, side, depth))
      continue;
    // The copy keeps the operand's last axis last if it can, which spares a transpose.
    const bool ends_with_side = operand ? std::ranges::count(side, operand->axes.back().variable) > 0 : k == 1;
    stored.emplace(with_stored_factor(out, *stored, factors[k],
                                      ends_with_side ? joined(batch, depth, side) : joined(batch, side, depth), type));
  }

  const std::array operands{*stored->operand(out.graph, factors[0]), *stored->operand(out.graph, factors[1])};
  const Refs checks = std::exchange(out.checks, {});
  const Refs sizes = out.map({}, [&](ir::FunctionWriter& f) {
    Scalars all = collect(std::array{roles.batch, roles.rows, roles.columns, roles.depth},
                          [&](const Ids& variables) { return count_of(f, sum.extents_of(variables)); });
    all.push_back(piece ? f.capture(*piece) : max(all.back(), 1));
    for (std::size_t k = 0; k < 2; ++k) extend(all, layout_of(f, out.graph, *stored, operands[k], parts[k]));
    return all;
  });
  out.checks = checks;
  const auto call = [&](const Refs& shape) {
    return out.add(ir::Call{routine}, {sum.type()}, {Refs{operands[0].array, operands[1].array}, sizes, {}, shape})[0];
  };

  const Ids order = joined(roles.batch, roles.rows, roles.columns);
  if (!piece)
    return in_own_order(out, sum, call(sum.extents_of(std::ranges::is_sorted(order) ? sum.kept() : order)), order);
  const Refs shape = out.compute(joined(std::span(sizes).first(5)), [](const Scalars& in) {
    return Scalars{in[0], max((in[3] + in[4] - 1) / in[4], 1), in[1] * in[2]};
  });
  const ir::Fold add_pieces{{Rewriter::basic_operator(Op::add, std::array{sum.type()}), 1, 2}};
  return in_own_order(
      out, sum, out.add(add_pieces, {sum.type()}, {.inputs = Refs{call(shape)}, .shape = Refs{shape[0], shape[2]}})[0],
      order);
}

}  // namespace keel::detail::transform
