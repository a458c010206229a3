// Works out the scalars that follow from the program's arguments, as code among the assumptions. The checks on them
// that hold become assumptions too, and extents that meet in a node and are equal become one value.
//
//   t = check(n == m); z = map(x[n], y[m]) after t   →   z = map(x[n], y[n]), assuming that n == m
#include <algorithm>
#include <set>

#include "analysis/accesses.hpp"
#include "analysis/operators.hpp"
#include "ir/splice.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

/// The value among the assumptions of each scalar that has one.
class KnownScalars {
 public:
  KnownScalars(const ir::Graph& graph, Assumptions& assumptions, std::span<const Ref> parameters)
      : graph_(graph),
        assumptions_(assumptions),
        number_(graph),
        bodies_(graph.nodes_by_region()),
        values_(number_.count(), ir::none) {
    for (std::size_t k = 0; const Ref parameter : parameters) {
      if (const Id id = assumptions.parameter(k++).id(); graph[parameter].as<ir::Parameter>()->on_host)
        value(parameter) = id;
    }
    evaluate(0);
    for (const ir::Node& node : graph.nodes) unify_extents(node);
  }

  [[nodiscard]] std::optional<Scalar> operator()(Ref ref) const {
    Id id = values_[number_(ref)];
    while (equal_to_.contains(id)) id = equal_to_.at(id);
    return id != ir::none ? std::optional(Scalar(assumptions_.builder(), id)) : std::nullopt;
  }

  std::unordered_map<Id, Id> taken_sides;  // By static branch whose condition is known.

 private:
  Id& value(Ref ref) { return values_[number_(ref)]; }

  bool are_equal(Ref a, Ref b) {
    const std::optional<Scalar> first = (*this)(a), second = (*this)(b);
    return first && second && assumptions_.holds(equal(*first, *second));
  }

  void evaluate(Id region) {
    for (const Id id : bodies_[region]) {
      const ir::Node& node = graph_.nodes[id];
      const auto* control = node.as<ir::Control>();
      if (const auto* constant = node.as<ir::Constant>())
        value({id, 0}) = assumptions_.builder().constant(node.types[0], constant->word);
      if (const auto* known = node.as<ir::Precomputed>()) value({id, 0}) = known->value;
      if (node.as<ir::Map>() != nullptr && node.rank() == 0) evaluate_map(id, node);
      if (node.as<ir::Fold>() != nullptr) evaluate_extreme(id, node);
      if (ir::is_nest(node)) {
        evaluate(control->body());
      } else if (control != nullptr) {
        control->op == Op::branch ? evaluate_branch(id, *control) : evaluate_loop(id, node, *control);
      }
      if (const auto* result = node.as<ir::Result>(); result != nullptr && carried_.contains(ir::source_of(node).node))
        value({id, 0}) = carried_.at(ir::source_of(node).node)[result->index];
    }
  }

  /// Code that would fail stays in the graph, to fail in its turn.
  void evaluate_map(Id id, const ir::Node& node) {
    const ir::Function& function = *node.as<ir::Map>()->function;
    ir::Builder& b = assumptions_.builder();
    bool is_known = function.regions.size() == 1 &&
                    std::ranges::all_of(node.all, [&](Ref operand) { return value(operand) != ir::none; });
    const auto assume = [&](Id instruction, const Ids& operands) -> std::optional<Id> {
      if (function[instruction].op != Op::check) return std::nullopt;
      is_known = is_known && assumptions_.holds({b, operands[0]});
      return b.boolean(true);
    };
    const Ids arguments = collect(node.captures(), [&](Ref capture) { return value(capture); });
    const Ids results = is_known ? ir::splice(b, function, arguments, function.results(), assume) : Ids{};
    for (const Ref result : graph_.results_of(id)) value(result) = is_known ? results[result.result] : ir::none;
  }

  /// The least or greatest of a nest's results is known if they are all one known value. Stacking asks this of extents.
  void evaluate_extreme(Id id, const ir::Node& fold) {
    const ir::Node& stack = graph_[fold.inputs()[0]];
    if (fold.rank() > 0 || fold.types != std::vector{Type::i64} || ir::initial(fold).empty() ||
        !fold.checks().empty() || stack.as<ir::Result>() == nullptr || !ir::is_nest(graph_[ir::source_of(stack)]))
      return;
    const ir::Graph::Region& body = graph_.regions[graph_[ir::source_of(stack)].as<ir::Control>()->body()];
    const std::optional<Scalar> each = (*this)(body.results[stack.as<ir::Result>()->index]);
    std::optional<Scalar> extreme = (*this)(ir::initial(fold)[0]);
    const std::vector<Op> basic = analysis::OperatorTraits(fold.as<ir::Fold>()->combine.get(), 1).basic;
    value({id, 0}) = ir::none;
    if (!each || !extreme || (basic != std::vector{Op::min} && basic != std::vector{Op::max})) return;
    Scalar has_any(assumptions_.builder(), assumptions_.builder().boolean(true));
    for (const Ref extent : stack.shape()) {
      if (!(*this)(extent)) return;
      has_any = (0 < *(*this)(extent)) & has_any;
    }
    value({id, 0}) = (assumptions_.holds(has_any) ? apply(basic[0], *extreme, *each) : *extreme).id();
  }

  void evaluate_branch(Id id, const ir::Control& branch) {
    taken_sides.erase(id);
    if (const std::optional<Scalar> condition =
            branch.is_static ? (*this)(ir::condition(graph_.nodes[id])) : std::nullopt) {
      const Id side = taken_sides[id] = branch.regions[assumptions_.holds(*condition) ? 0 : 1];
      evaluate(side);
      carried_[id] = collect(graph_.regions[side].results, [&](Ref result) { return value(result); });
      return;
    }
    for (const Id side : branch.regions) evaluate(side);
    const Refs &first = graph_.regions[branch.regions[0]].results, &second = graph_.regions[branch.regions[1]].results;
    Ids& carried = carried_[id] = {};
    for (std::size_t k = 0; k < first.size(); ++k)
      carried.push_back(is_extent(first[k], first) && are_equal(first[k], second[k]) ? value(first[k]) : ir::none);
  }

  /// Supposes that no extent of the state changes, and gives up on those that then do.
  void evaluate_loop(Id id, const ir::Node& node, const ir::Control& loop) {
    const auto state_of = [&](Id region) {
      return std::span(graph_.regions[region].parameters).last(node.inputs().size());
    };
    const std::span state = state_of(loop.body());
    Ids carried(state.size());
    for (bool is_settled = false; !std::exchange(is_settled, true);) {
      for (std::size_t k = 0; k < state.size(); ++k) {
        const bool may_stay = is_extent(state[k], state) && !changing_.contains(state[k]);
        value(state[k]) = value(state_of(loop.regions[0])[k]) = carried[k] =
            may_stay ? value(node.inputs()[k]) : ir::none;
      }
      evaluate(loop.body());
      for (std::size_t k = 0; k < state.size(); ++k) {
        if (carried[k] != ir::none && !are_equal(state[k], graph_.regions[loop.body()].results[k]))
          is_settled = !changing_.insert(state[k]).second;
      }
    }
    if (loop.op == Op::while_loop) evaluate(loop.regions[0]);
    carried_[id] = carried;
  }

  [[nodiscard]] bool is_extent(Ref scalar, std::span<const Ref> arrays) const {
    return std::ranges::any_of(arrays,
                               [&](Ref array) { return std::ranges::count(graph_[array].shape(), scalar) > 0; });
  }

  /// Merges two extents that are equal in this call. It keeps a constant if there is one, and else the older value.
  void unify(Ref a, Ref b) {
    if (!are_equal(a, b)) return;
    const auto key = [&](Id id) { return std::pair{!assumptions_.builder().constant_of(id), id}; };
    const auto [first, second] = std::ranges::minmax({(*this)(a)->id(), (*this)(b)->id()}, {}, key);
    if (first != second) equal_to_[second] = first;
  }

  void unify_extents(const ir::Node& node) {
    if (node.as<ir::Control>() != nullptr || node.as<ir::Result>() != nullptr || node.as<ir::Call>() != nullptr) return;
    const auto unify_shapes = [&](std::span<const Ref> arrays, std::span<const Ref> shape) {
      for (const Ref array : arrays) {
        for (std::size_t k = 0; k < shape.size(); ++k) unify(graph_[array].shape()[k], shape[k]);
      }
    };
    if (!node.inputs().empty())
      unify_shapes(node.inputs(), node.as<ir::Map>() != nullptr ? node.shape() : graph_[node.inputs()[0]].shape());
    if (node.as<ir::Reshape>() != nullptr && graph_[node.inputs()[0]].rank() == node.rank())
      unify_shapes(node.inputs(), node.shape());
    if (const auto* view = node.as<ir::Reindex>()) {
      for (std::size_t k = 0; k < view->axes.size(); ++k) {
        if (view->axes[k] != ir::none) unify(graph_[node.inputs()[0]].shape()[k], node.shape()[view->axes[k]]);
      }
    }
    const auto is_array = [&](Ref capture) { return graph_[capture].rank() > 0; };
    if (node.as<ir::Map>() != nullptr && std::ranges::any_of(node.captures(), is_array)) unify_loaded(node);
  }

  /// An axis that a map walks along with one of its own, or with a nested fold, is likely to have that one's extent.
  void unify_loaded(const ir::Node& node) {
    const ir::Function& function = *node.as<ir::Map>()->function;
    std::map<Id, Ref> extents;  // By variable.
    for (std::size_t axis = 0; axis < node.rank(); ++axis) extents[function.parameters()[axis]] = node.shape()[axis];
    for (const ir::Instruction& fold : function.values) {
      const std::optional<Ref> length =
          fold.op == Op::reduce ? ir::operand_of(node, function.unguarded(fold.operands[0])) : std::nullopt;
      if (length) extents[function.regions[fold.regions[0]].parameters[0]] = *length;
    }
    if (extents.empty()) return;
    const analysis::Accesses accesses(function);
    for (const ir::Instruction& load : function.values) {
      for (std::size_t k = 1; load.op == Op::load && k < load.operands.size(); ++k) {
        for (const auto& [variable, extent] : extents) {
          if (!accesses.is_gathered(load.operands[k]) && accesses.depends(load.operands[k], variable))
            unify(graph_[*ir::operand_of(node, load.operands[0])].shape()[k - 1], extent);
        }
      }
    }
  }

  const ir::Graph& graph_;
  Assumptions& assumptions_;
  ir::Numbering number_;
  std::vector<Ids> bodies_;
  Ids values_;
  std::unordered_map<Id, Ids> carried_;  // By branch or loop.
  std::set<Ref> changing_;
  std::unordered_map<Id, Id> equal_to_;
};

/// A step of 1 becomes a constant. One of 0, as `broadcast_to` makes, becomes an axis that is not walked.
ir::Node with_plain_steps(Rewriter& out, ir::Node node, Assumptions& assumptions) {
  auto* view = std::get_if<ir::Reindex>(&node.operation);
  Refs extras = joined(node.extras());
  const std::span placement = std::span(extras).last(ir::placement(node).size());
  for (std::size_t k = 0; 2 * k < placement.size(); ++k) {
    Ref& step = placement[2 * k + 1];
    if (assumptions.are_equal(out.graph, step, out.integer(1))) {
      step = out.integer(1);
    } else if (view != nullptr && assumptions.are_equal(out.graph, step, out.integer(0))) {
      view->axes[k] = ir::none;
    }
  }
  node.set({node.inputs(), extras, node.captures(), node.shape(), node.checks()});
  return node;
}

ir::Graph specialised(const ir::Graph& graph, Assumptions& assumptions, std::span<const Ref> parameters) {
  const KnownScalars known(graph, assumptions, parameters);
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& node) -> std::optional<Refs> {
    if (const auto taken = known.taken_sides.find(id); taken != known.taken_sides.end())
      return out.write_region(taken->second);
    if (const auto* result = node.as<ir::Result>();
        result != nullptr && known.taken_sides.contains(ir::source_of(node).node))
      return Refs{out(Ref{ir::source_of(node).node, result->index})};
    if (node.as<ir::Reindex>() != nullptr || node.as<ir::Update>() != nullptr)
      return out.put(with_plain_steps(out, out.translated(node), assumptions));
    if (node.types.empty() || !known({id, 0})) return std::nullopt;
    if (node.as<ir::Parameter>() != nullptr) out.keep(id);
    return collect(graph.results_of(id), [&](Ref result) { return assumptions.add_node(out, *known(result)); });
  });
}

}  // namespace

ir::Graph specialise(const ir::Graph& graph, Assumptions& assumptions) {
  return specialised(graph, assumptions, graph.regions[0].parameters);
}

ir::Graph specialise_part(const ir::Graph& graph, Assumptions& assumptions) {
  return specialised(graph, assumptions, {});
}

}  // namespace keel::detail::transform
