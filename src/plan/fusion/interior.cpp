#include "plan/fusion/interior.hpp"

#include <algorithm>

#include "analysis/accesses.hpp"
#include "ir/scalar.hpp"
#include "ir/splice.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;

/// Nothing if the kernel does not take it.
std::optional<Id> extent_in(ir::Builder& b, ir::Ref extent, const Decisions& decisions, const Kernel& kernel) {
  if (const auto* constant = decisions.graph[extent].as<ir::Constant>()) return b.constant(Type::i64, constant->word);
  const auto argument = std::ranges::find(kernel.arguments, decisions.slot(extent), &Argument::slot);
  if (argument == kernel.arguments.end()) return std::nullopt;
  return b.argument(Type::i64, static_cast<std::size_t>(argument - kernel.arguments.begin()));
}

/// The stage away from the edges of some axes.
Interior away_from_edges(const StageAxes& of, std::size_t first_axis, std::size_t end_axis) {
  const ir::Function& function = *of.stage.function;
  const analysis::Accesses accesses(function);
  std::vector<analysis::Edges> axes;
  for (std::size_t k = 0; k < of.space.size(); ++k) axes.push_back(of.edges(k));

  Interior interior{of.stage, {}};
  interior.stage.function =
      ir::rewritten(function, [&](ir::Builder& b, Id id, const ir::Ids& /*operands*/) -> std::optional<Id> {
        for (std::size_t k = first_axis; k < end_axis && is_edge_test(function, function[id]); ++k) {
          const std::optional<analysis::Edges::Linear> x =
              accesses.depends(id, of.coordinate(function, k)) ? axes[k].value(id) : std::nullopt;
          if (!x) continue;
          if (function[id].type == Type::boolean) return b.boolean(x->constant != 0);
          const ir::Scalar rest = ir::Scalar(b, of.coordinate(b.function(), k)) * x->coordinate + x->constant;
          if (x->extent == 0) return rest.id();
          if (const std::optional<Id> extent = extent_in(b, of.space[k], of.decisions, of.kernel))
            return (ir::Scalar(b, *extent) * x->extent + rest).id();
        }
        return std::nullopt;
      });
  interior.margins = collect(axes, &analysis::Edges::margins);
  return interior;
}

}  // namespace

bool is_edge_test(const ir::Function& function, const ir::Instruction& value) {
  const Op op = value.op;
  const bool may_test = op <= Op::max || op == Op::abs || op == Op::remainder || op == Op::floor_mod ||
                        (op >= Op::inside && op <= Op::mirror_index);
  return may_test && !value.may_fail && function[value.operands[0]].type == Type::i64;
}

Id StageAxes::coordinate(const ir::Function& function, std::size_t axis) const {
  return function.parameters()[space.size() == 1 ? 0 : 1 + axis];
}

analysis::Edges StageAxes::edges(std::size_t axis, std::optional<std::int64_t> position) const {
  const ir::Function& function = *stage.function;
  return {function, coordinate(function, axis), excess_over(space[axis], decisions, kernel, function), position};
}

analysis::Excess excess_over(ir::Ref extent, const Decisions& decisions, const Kernel& kernel,
                             const ir::Function& function) {
  return [extent, &decisions, &kernel, &function](Id id) -> std::optional<std::int64_t> {
    if (function[id].op == Op::constant) return decisions.equalities.excess(function[id], extent);
    if (function[id].op != Op::argument) return std::nullopt;
    return decisions.equalities.excess(
        decisions.placement.numbering().value(kernel.arguments[function[id].immediate].slot), extent);
  };
}

std::optional<Interior> interior_of(const Stage& stage, const ir::Refs& space, const Decisions& decisions,
                                    const Kernel& kernel) {
  const ir::Function& function = *stage.function;
  if (std::ranges::none_of(function.values, std::bind_front(is_edge_test, std::cref(function)))) return std::nullopt;
  const StageAxes axes{stage, space, decisions, kernel};
  Interior interior = away_from_edges(axes, 0, space.size());
  const std::vector<Margins>& margins = interior.margins;
  const auto is_wide = [](Margins each) { return each.widest() > 0; };
  if (std::ranges::none_of(margins, is_wide)) return std::nullopt;
  if (space.size() > 2 && std::any_of(margins.begin(), margins.end() - 1, is_wide)) {
    // Code that runs only near the edges of some axes may have further tests of the others.
    const auto in_part = [&](std::size_t first_axis, std::size_t end_axis) {
      const Interior part = away_from_edges(axes, first_axis, end_axis);
      for (std::size_t k = first_axis; k < end_axis; ++k) interior.margins[k].widen(part.margins[k]);
      return part.stage;
    };
    interior.mid_row = in_part(space.size() - 1, space.size());
    interior.row_ends = in_part(0, space.size() - 1);
  }
  return interior;
}

}  // namespace keel::detail::plan
