#include "plan/fusion/library_folds.hpp"

#include "analysis/operators.hpp"
#include "ir/operands.hpp"

namespace keel::detail::plan {
namespace {

using ir::Ref;

/// The stored array whose elements `array` has, in any shape and after at most one cast.
std::optional<Ref> stored_source(const Decisions& decisions, Ref array, bool may_cast = true) {
  if (!decisions.inlining.is_inlined(array.node))
    return decisions.graph[array].rank() > 0 ? std::optional(array) : std::nullopt;
  const ir::Node& node = decisions.graph[array];
  if (node.as<ir::Reshape>() != nullptr) return stored_source(decisions, node.inputs()[array.result], may_cast);
  const auto* map = node.as<ir::Map>();
  if (map == nullptr || !may_cast || node.inputs().size() != 1) return std::nullopt;
  const ir::Instruction& cast = (*map->function)[map->function->results()[array.result]];
  const bool only_casts = cast.op == Op::cast && cast.operands[0] == map->function->parameters()[node.rank()];
  return only_casts ? stored_source(decisions, node.inputs()[0], false) : std::nullopt;
}

/// The operation of a group that is one fold of a whole array, from no initial value or as a sum from 0.
std::optional<Op> lone_operation(const ir::Graph& graph, const FusionGroup& group) {
  if (group.collectives.size() != 1 || !group.producers.empty() || !group.consumers.empty()) return std::nullopt;
  const ir::Node& node = graph.nodes[group.collectives[0]];
  if (!is_basic_total(node) || node.types.size() != 1) return std::nullopt;
  const Op op = analysis::OperatorTraits(ir::function_of(node.operation), 1).basic[0];
  const bool has_initial = node.as<ir::Fold>()->has_initial;
  return (op == Op::add ? has_initial && graph.is_constant(ir::initial(node)[0], 0) : !has_initial) ? std::optional(op)
                                                                                                    : std::nullopt;
}

/// At middling sizes the library loses, since it takes two launches where the skeleton takes one.
bool suits_library(const ir::Scalar& size, const Options& options, analysis::Assumptions& assumptions) {
  const auto limit = [&](std::string_view name, std::int64_t usual) {
    return assumptions.real(static_cast<double>(options.sizes.get(name, usual)));
  };
  const ir::Scalar is_faster =
      (size <= limit("fold_cub.small_up_to", 1 << 14)) | (limit("fold_cub.large_from", 1 << 23) <= size);
  return assumptions.holds(assumptions.real(0) < size) &&
         (options.forces("fold", "cub") || assumptions.holds(is_faster));
}

}  // namespace

void call_library_folds(Plan& plan, const Decisions& decisions, analysis::Assumptions& assumptions) {
  const ir::Graph& graph = decisions.graph;
  if (decisions.options.forces("fold", "skeleton")) return;
  for (std::size_t k = 0; k < decisions.grouping.groups().size(); ++k) {
    const FusionGroup& group = decisions.grouping.groups()[k];
    const std::optional<Op> op = lone_operation(graph, group);
    if (!op) continue;
    const Ref total{group.collectives[0], 0};
    const std::optional<Ref> input = stored_source(decisions, graph[total].inputs()[0]);
    const std::optional<ir::Scalar> size = assumptions.size_of(graph, group.space);
    if (!input || !size) continue;
    ir::Reduce routine{*op, graph.type_of(*input), graph.type_of(total)};
    if (!decisions.target.offers(routine) || !suits_library(*size, decisions.options, assumptions)) continue;
    routine.is_huge = assumptions.holds(assumptions.real(0x1p30) < *size);
    if (!decisions.target.offers(routine)) continue;

    Kernel call;
    Fuser code(decisions, call);
    code.enter(group.space);
    call.skeleton = LibraryCall{routine, {code.argument(Argument::Role::read, *input)}, {code.allocate(total, {})}, {}};
    call.produce = std::move(code).finish({});
    call.origins = std::move(plan.kernels[k].origins);
    call.remarks = std::move(plan.kernels[k].remarks);
    call.source = plan.kernels[k].source;
    plan.kernels[k] = std::move(call);
  }
}

}  // namespace keel::detail::plan
