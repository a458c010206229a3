// A scalar that a time loop only accumulates would make each round wait for the one before. So the loop records the
// terms, which merged rounds can do, and one thread accumulates them afterwards, in their order.
//
//   for_loop(u, e) { (f(u), e + sum(u)) }   →   for_loop(u, terms) { (f(u), update(terms, t, sum(u))) }; e = ...
#include <algorithm>
#include <set>

#include "analysis/loops.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

/// The scalars of a loop's state that are no clocks, and all that depends on them.
struct Accumulators {
  Ids items;
  std::set<Id> nodes;
  std::set<Ref> terms;  // What they take from the rest of the body.
};

std::optional<Accumulators> find_accumulators(const ir::Graph& graph, const analysis::CountedLoop& loop,
                                              const Ids& body) {
  const analysis::TimeScalars times(graph, loop, body);
  Accumulators found;
  for (Id k = 0; k < loop.state.size(); ++k) {
    if (graph[loop.state[k]].rank() > 0 || times.contains(loop.state[k].node)) continue;
    found.items.push_back(k);
    found.nodes.insert(loop.state[k].node);
  }
  const auto is_accumulated = [&](Ref value) { return found.nodes.contains(value.node); };
  Refs used = collect(found.items, [&](Id k) { return loop.results[k]; });
  for (const Id id : body) {
    const ir::Node& node = graph.nodes[id];
    if (std::ranges::none_of(node.all, is_accumulated)) continue;
    if (!analysis::is_total_scalar(node)) return std::nullopt;
    found.nodes.insert(id);
    extend(used, node.all);
  }
  for (const Ref value : used) {
    if (is_accumulated(value) || graph[value].home != loop.body) continue;
    if (graph[value].rank() > 0) return std::nullopt;
    found.terms.insert(value);
  }
  return found.terms.empty() ? std::nullopt : std::optional(found);
}

/// Writes the loop with a tape for each term, after its own state.
Ref record_terms(Rewriter& out, const ir::Node& node, const analysis::CountedLoop& loop, const Refs& terms,
                 Ref rounds) {
  const Refs tapes = collect(terms, [&](Ref term) { return out.fill({rounds}, out.old.type_of(term), 0); });
  const Id body = out.region([&] {
    Refs results = out.write_region(loop.body);
    for (const Ref term : terms) {
      out.source = out.old[term].source;
      const Refs tape{out.add_parameter(out.old.type_of(term), {rounds}, false)};
      const Refs entry = out.map({out.integer(1)}, {}, {out(loop.index), out(ir::first_round(node)), out(term)},
                                 [](ir::Builder& /*b*/, const Scalars& in) {
                                   return Scalars{in[1] - in[2], in[3]};
                                 });
      extend(results, out.add(ir::Permute{.collides = false, .writes_once = true}, out.types_of(tape),
                              {entry, tape, {}, {&rounds, 1}}));
    }
    return results;
  });
  return out.control(Op::for_loop, {body, ir::none}, joined(out(node.inputs()), tapes), out(ir::bounds(node)));
}

Refs accumulate(Rewriter& out, const ir::Node& node, const analysis::CountedLoop& loop, const Accumulators& found,
                std::span<const Ref> tapes, Ref rounds) {
  return out.map({}, [&](ir::FunctionWriter& f) {
    const auto step = [&](const Scalar& round, const Scalars& state) {
      std::map<Ref, Scalar> values;
      for (const Ref term : found.terms) values.emplace(term, f.load(tapes[values.size()], {round}));
      for (std::size_t k = 0; k < state.size(); ++k) values.emplace(loop.state[found.items[k]], state[k]);
      const auto value_of = [&](Ref ref) { return values.contains(ref) ? values.at(ref) : f.capture(out(ref)); };
      for (const Id id : found.nodes) {
        const auto* map = out.old.nodes[id].as<ir::Map>();
        if (map == nullptr) continue;
        const Scalars results = ir::call(f.builder(), *map->function, collect(out.old.nodes[id].captures(), value_of));
        for (Id k = 0; k < results.size(); ++k) values.emplace(Ref{id, k}, results[k]);
      }
      return collect(found.items, [&](Id k) { return value_of(loop.results[k]); });
    };
    return ir::for_loop(0, f.capture(rounds),
                        collect(found.items, [&](Id k) { return f.capture(out(node.inputs()[k])); }), step);
  });
}

}  // namespace

ir::Graph defer_accumulators(const ir::Graph& graph, Assumptions& assumptions) {
  std::map<std::pair<Id, Id>, Ref> totals;  // By loop and item.
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& node) -> std::optional<Refs> {
    if (const auto* result = node.as<ir::Result>();
        result != nullptr && totals.contains({ir::source_of(node).node, result->index}))
      return Refs{totals.at({ir::source_of(node).node, result->index})};
    const std::optional<analysis::CountedLoop> loop = analysis::CountedLoop::of(graph, node);
    if (!loop || !analysis::is_time_loop(graph, *loop, out.nodes_of(loop->body))) return std::nullopt;
    const std::optional<Accumulators> found = find_accumulators(graph, *loop, out.nodes_of(loop->body));
    const std::optional<Scalar> count =
        found ? analysis::round_count(graph, node, assumptions, analysis::max_tabulated_rounds) : std::nullopt;
    if (!count) return std::nullopt;

    const Ref rounds = assumptions.add_node(out, *count),
              recording = record_terms(out, node, *loop, joined(found->terms), rounds);
    const Refs state = out.state_after(recording);
    const Refs results = accumulate(out, node, *loop, *found, std::span(state).last(found->terms.size()), rounds);
    for (std::size_t k = 0; k < results.size(); ++k) totals[{id, found->items[k]}] = results[k];
    return Refs{recording};
  });
}

}  // namespace keel::detail::transform
