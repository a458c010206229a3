// Gives the spellings of a conditional write one form, which needs neither the condition on the host nor a copy.
//
//   select(c, update(x, i, v), x)          →   update(x, i, select(c, v, x(i)))
//   cond(c, scatter(x, targets, v), x)     →   scatter(x, select(c, targets, skip), v)
#include <algorithm>
#include <set>

#include "analysis/uses.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

/// To work on this many elements in vain takes about as long as to wait for a condition.
constexpr double max_speculated = 1 << 16;

bool is_write(const ir::Node& node) { return node.as<ir::Update>() != nullptr || node.as<ir::Permute>() != nullptr; }

/// The write, whose operands are new values, done only if `condition` is `wanted`.
Refs predicated(Rewriter& out, ir::Node write, Ref condition, bool wanted) {
  Refs inputs = joined(write.inputs());
  const Refs shape = out.shape_of(inputs[0]);
  const auto choose = [&](ir::FunctionWriter& f, const Scalar& written, const Scalar& otherwise) {
    return wanted ? select(f.capture(condition), written, otherwise) : select(f.capture(condition), otherwise, written);
  };
  if (const auto* update = write.as<ir::Update>()) {
    const Refs present = out.add(ir::Reindex{update->axes}, write.types,
                                 {ir::into(write), ir::placement(write), {}, shape, write.checks()});
    inputs = out.map(shape, [&](ir::FunctionWriter& f) {
      return collect(present, [&](Ref field) { return choose(f, f.element(inputs[field.result]), f.element(field)); });
    });
  } else {
    inputs[0] = out.map(shape, [&](ir::FunctionWriter& f) { return Scalars{choose(f, f.element(inputs[0]), -1)}; })[0];
  }
  write.set({inputs, write.extras(), write.captures(), write.shape(), write.checks()});
  return out.put(std::move(write));
}

class Predication {
 public:
  Predication(const ir::Graph& graph, Assumptions& assumptions)
      : graph_(graph), assumptions_(assumptions), users_(graph.user_counts()) {}

  std::optional<Refs> operator()(Rewriter& out, Id id, const ir::Node& node) {
    if (const auto side = speculated_.find(node.home); side != speculated_.end())
      return speculate(out, id, node, side->second);
    if (const auto* result = node.as<ir::Result>(); result != nullptr && chosen_.contains(ir::source_of(node).node))
      return Refs{chosen_.at(ir::source_of(node).node)[result->index]};
    const auto* control = node.as<ir::Control>();
    if (control != nullptr && control->op == Op::branch) return of_branch(out, id, node, *control);
    return node.as<ir::Map>() != nullptr && node.rank() > 0 ? of_select(out, node) : std::nullopt;
  }

 private:
  struct Side {
    Ref condition;
    bool wanted = true;
  };

  std::optional<Refs> of_select(Rewriter& out, const ir::Node& node) {
    const ir::Function& function = *node.as<ir::Map>()->function;
    const ir::Instruction& choice = function[function.results()[0]];
    if (node.types.size() > 1 || !node.checks().empty() || choice.op != Op::select) return std::nullopt;
    const auto operands = collect(choice.operands, [&](Id value) { return ir::operand_of(node, value); });
    if (!operands[0] || !operands[1] || !operands[2] || graph_[*operands[0]].rank() > 0) return std::nullopt;
    for (const bool wanted : {true, false}) {
      const Ref written = *operands[wanted ? 1 : 2];
      const ir::Node& write = graph_[written];
      if (is_write(write) && write.home == node.home && write.types.size() == 1 && users_[written.node] == 1 &&
          ir::into(write)[0] == operands[wanted ? 2 : 1])
        return predicated(out, out.translated(write), out(*operands[0]), wanted);
    }
    return std::nullopt;
  }

  /// Both sides run, one after the other. Each array that they give must be one from outside, after their writes.
  std::optional<Refs> of_branch(Rewriter& out, Id id, const ir::Node& node, const ir::Control& branch) {
    const std::array given{graph_.regions[branch.regions[0]].results, graph_.regions[branch.regions[1]].results};
    bool writes = false;
    for (std::size_t k = 0; k < given[0].size(); ++k) {
      if (graph_[given[0][k]].rank() == 0 || given[0][k] == given[1][k]) continue;
      writes = before_writes(given[0][k], branch.regions[0]) == given[1][k] ||
               before_writes(given[1][k], branch.regions[1]) == given[0][k];
      if (!writes) return std::nullopt;
    }
    if (!writes || !std::ranges::all_of(branch.regions, [&](Id side) { return can_speculate(out.nodes_of(side)); }))
      return std::nullopt;

    const Ref condition = out(ir::condition(node));
    for (const Id side : branch.regions) {
      speculated_[side] = {condition, side == branch.regions[0]};
      out.write_region(side);
    }
    Refs& results = chosen_[id];
    for (std::size_t k = 0; k < given[0].size(); ++k) {
      const Refs both{out(given[0][k]), out(given[1][k])};
      const auto choose = [](ir::Builder& /*b*/, const Scalars& in) { return Scalars{select(in[0], in[1], in[2])}; };
      results.push_back(out[both[0]].rank() == 0 ? out.map({}, {}, joined(Refs{condition}, both), choose)[0]
                                                 : both[graph_[given[0][k]].home == branch.regions[0] ? 0 : 1]);
    }
    return Refs{};
  }

  [[nodiscard]] Ref before_writes(Ref array, Id side) const {
    while (graph_[array].home == side && is_write(graph_[array])) array = ir::into(graph_[array])[array.result];
    return array;
  }

  /// Notes the maps that must not run in vain: those that may fail or loop, and those that would get their garbage.
  bool can_speculate(const Ids& nodes) {
    return std::ranges::all_of(nodes, [&](Id id) {
      const ir::Node& node = graph_.nodes[id];
      const auto any_guarded = [&](std::span<const Ref> refs) {
        return std::ranges::any_of(refs, [&](Ref ref) { return guarded_.contains(ref.node); });
      };
      const ir::Function* function = ir::function_of(node.operation);
      const bool is_risky = function != nullptr && (function->may_fail() || function->has_loop());
      if (graph_.is_given({id, 0})) return true;
      if ((!analysis::is_producer(node) && !is_write(node)) || !node.checks().empty() || any_guarded(node.extras()))
        return false;
      if (is_risky || any_guarded(node.all)) guarded_.insert(id);
      const std::optional<Scalar> size =
          assumptions_.size_of(graph_, is_write(node) ? graph_[node.inputs()[0]].shape() : node.shape());
      return size && assumptions_.holds(*size <= assumptions_.real(max_speculated));
    });
  }

  std::optional<Refs> speculate(Rewriter& out, Id id, const ir::Node& old, Side side) const {
    const ir::Node node = out.translated(old);
    if (is_write(node)) return predicated(out, node, side.condition, side.wanted);
    if (node.as<ir::Map>() == nullptr || !guarded_.contains(id)) return std::nullopt;
    return out.map(joined(node.shape()), [&](ir::FunctionWriter& f) {
      ir::Builder& b = f.builder();
      const Scalars arguments = f.arguments_of(node);
      return ir::branch(
          side.wanted ? f.capture(side.condition) : !f.capture(side.condition),
          [&] { return ir::call(b, *node.as<ir::Map>()->function, arguments); },
          [&] { return collect(node.types, [&](Type type) { return Scalar(b, b.constant(type, 0)); }); });
    });
  }

  const ir::Graph& graph_;
  Assumptions& assumptions_;
  std::vector<int> users_;
  std::unordered_map<Id, Side> speculated_;  // By region.
  std::unordered_map<Id, Refs> chosen_;      // By branch.
  std::set<Id> guarded_;
};

}  // namespace

ir::Graph predicate_writes(const ir::Graph& graph, Assumptions& assumptions) {
  return Rewriter::run(graph, Predication(graph, assumptions));
}

}  // namespace keel::detail::transform
