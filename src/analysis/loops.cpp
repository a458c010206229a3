#include "analysis/loops.hpp"

#include <algorithm>
#include <set>

#include "analysis/accesses.hpp"
#include "analysis/uses.hpp"
#include "ir/operands.hpp"

namespace keel::detail::analysis {

using ir::Id;
using ir::Ref;

std::optional<CountedLoop> CountedLoop::of(const ir::Graph& graph, const ir::Node& node) {
  const auto* control = node.as<ir::Control>();
  if (control == nullptr || control->op != Op::for_loop) return std::nullopt;
  const ir::Graph::Region& body = graph.regions[control->body()];
  return CountedLoop{control->body(), body.parameters[0], std::span(body.parameters).subspan(1), body.results};
}

// Starts with every scalar of the state as a clock, and removes those whose next value depends on anything but the
// index, the clocks and values from outside.
TimeScalars::TimeScalars(const ir::Graph& graph, const CountedLoop& counted, const ir::Ids& body) : loop(counted) {
  for (Id k = 0; k < loop.state.size(); ++k) {
    if (graph[loop.state[k]].rank() == 0) clocks.push_back(k);
  }
  const auto is_known = [&](Ref value) { return graph[value].home != loop.body || contains(value.node); };
  do {
    nodes = {loop.index.node};
    for (const Id k : clocks) nodes.insert(loop.state[k].node);
    for (const Id id : body) {
      if (is_total_scalar(graph.nodes[id]) && std::ranges::all_of(graph.nodes[id].all, is_known)) nodes.insert(id);
    }
  } while (std::erase_if(clocks, [&](Id k) { return !is_known(loop.results[k]); }) > 0);
}

bool counts_rounds(const ir::Graph& graph, const CountedLoop& loop, Ref scalar) {
  constexpr int max_steps = 8;
  for (int steps = 0; scalar != loop.index; ++steps) {
    const ir::Node& node = graph[scalar];
    const auto changes = [&](Ref operand) { return graph[operand].home == loop.body; };
    if (steps == max_steps || node.as<ir::Map>() == nullptr || std::ranges::count_if(node.captures(), changes) != 1)
      return false;
    const ir::Function& function = *node.as<ir::Map>()->function;
    const auto k = std::ranges::find_if(node.captures(), changes) - node.captures().begin();
    const std::optional<Polynomial> stride =
        Accesses(function).stride(function.results()[scalar.result], {&function.parameters()[k], 1});
    if (!stride || stride->is(0) || !stride->is(stride->constant_term())) return false;
    scalar = node.captures()[k];
  }
  return true;
}

std::optional<ir::Scalar> round_count(const ir::Graph& graph, const ir::Node& loop, Assumptions& assumptions,
                                      double limit) {
  const std::optional<ir::Scalar> begin = assumptions.value_of(graph, ir::first_round(loop));
  const std::optional<ir::Scalar> end = assumptions.value_of(graph, ir::end_round(loop));
  if (!begin || !end) return std::nullopt;
  const ir::Scalar count = *end - *begin;
  const bool fits = assumptions.holds((*begin < *end) & (0 < count) & (count.as(Type::f64) <= assumptions.real(limit)));
  return fits ? std::optional(count) : std::nullopt;
}

bool is_time_loop(const ir::Graph& graph, const CountedLoop& loop, const ir::Ids& nodes) {
  std::set<Id> from_folds;
  bool moves = false;
  for (const Id id : nodes) {
    const ir::Node& node = graph.nodes[id];
    const auto* permute = node.as<ir::Permute>();
    const bool is_fold = node.as<ir::Fold>() != nullptr;
    if (!is_producer(node) && !is_fold && node.as<ir::Parameter>() == nullptr &&
        (permute == nullptr || !permute->writes_once))
      return false;
    if (permute == nullptr &&
        (is_fold || std::ranges::any_of(node.all, [&](Ref ref) { return from_folds.contains(ref.node); })))
      from_folds.insert(id);
    const auto is_grid = [&](Ref ref) { return graph[ref].home == loop.body && graph[ref].rank() == node.rank(); };
    moves = moves || (node.rank() > 0 && std::ranges::any_of(is_view(node) ? node.inputs() : node.captures(), is_grid));
  }
  return moves && std::ranges::none_of(loop.results, [&](Ref result) {
           return graph[result].rank() > 0 && from_folds.contains(result.node);
         });
}

bool is_total_scalar(const ir::Node& node) {
  const auto* map = node.as<ir::Map>();
  return map != nullptr && node.rank() == 0 && node.checks().empty() && !map->function->may_fail() &&
         !map->function->has_loop();
}

}  // namespace keel::detail::analysis
