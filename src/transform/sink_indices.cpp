// Lets kernels, and not the host, work out the scalars that follow from a counted loop's index. Clocks, and what is
// expensive, are tabulated before the loop.
//
//   for_loop(u, time) { (f(u, sin(time)), time + dt) }   →   table = generate(rounds); for_loop(u) { f(u, table(t)) }
#include <algorithm>

#include "analysis/loops.hpp"
#include "analysis/placement.hpp"
#include "analysis/uses.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

// Fewer rounds would not repay a table.
constexpr std::int64_t min_tiled_rounds = 4, min_replayed_rounds = 32;

class Sinker {
 public:
  Sinker(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target)
      : graph_(graph), assumptions_(assumptions), replays_(target.replays_loops), placement_(graph, false) {}

  std::optional<Refs> operator()(Rewriter& out, Id id, const ir::Node& node) {
    if (const auto* result = node.as<ir::Result>();
        result != nullptr && final_.contains({ir::source_of(node).node, result->index}))
      return Refs{final_.at({ir::source_of(node).node, result->index})};
    if (const auto table = tables_.find(id); table != tables_.end()) {
      if (node.as<ir::Parameter>() != nullptr) out.keep(id);
      const auto& [index, first, columns] = table->second;
      return out.map({}, [&](ir::FunctionWriter& f) {
        return collect(columns, [&](Ref column) { return f.load(column, {f.capture(out(index)) - f.capture(first)}); });
      });
    }
    const std::optional<analysis::CountedLoop> loop = analysis::CountedLoop::of(graph_, node);
    if (!loop || !sink(out, id, node, *loop)) return std::nullopt;
    Refs made = out.keep(id);
    std::get<ir::Control>(out.graph.nodes[made[0].node].operation).index_on_device = true;
    return made;
  }

 private:
  /// What stands for an old node: an element of each column, for each round from the first.
  struct Table {
    Ref index, first;
    Refs columns;
  };

  bool sink(Rewriter& out, Id id, const ir::Node& node, const analysis::CountedLoop& loop) {
    const bool is_tiled = analysis::is_time_loop(graph_, loop, out.nodes_of(loop.body));
    if (!is_tiled && !replays_) return false;
    const analysis::TimeScalars times(graph_, loop, out.nodes_of(loop.body));
    if (!is_free_of_host(out, loop.body, times) || placement_.is_wanted(loop.index)) return false;

    const Ids expensive = find_expensive(times, out.nodes_of(loop.body));
    if (times.clocks.empty() && expensive.empty()) return true;
    const std::optional<Scalar> count =
        analysis::round_count(graph_, node, assumptions_, analysis::max_tabulated_rounds);
    if (!count || assumptions_.holds(*count < (is_tiled ? min_tiled_rounds : min_replayed_rounds))) return false;

    const Ref first = out(ir::first_round(node)), rounds = assumptions_.add_node(out, *count);
    const Refs clocks = tabulate_clocks(out, node, times, *count);
    for (std::size_t k = 0; k < clocks.size(); ++k) {
      tables_[loop.state[times.clocks[k]].node] = {loop.index, first, {clocks[k]}};
      final_[{id, times.clocks[k]}] =
          out.map({}, [&](ir::FunctionWriter& f) { return Scalars{f.load(clocks[k], {f.capture(rounds)})}; })[0];
    }
    for (const Id scalar : expensive) {
      const Refs columns = out.map({rounds}, [&](ir::FunctionWriter& f) {
        const Scalars now = collect(clocks, [&](Ref column) { return f.load(column, f.leading()); });
        return evaluate(out, f, times, f.capture(first) + f.leading()[0], now, graph_.results_of(scalar));
      });
      tables_[scalar] = {loop.index, first, columns};
    }
    return true;
  }

  /// Whether the host computes nothing else from the index or the clocks, and needs none of them.
  [[nodiscard]] bool is_free_of_host(const Rewriter& out, Id region, const analysis::TimeScalars& times) const {
    return std::ranges::all_of(out.nodes_of(region), [&](Id id) {
      const ir::Node& node = graph_.nodes[id];
      if (const auto* control = node.as<ir::Control>())
        return std::ranges::all_of(control->regions,
                                   [&](Id inner) { return inner == ir::none || is_free_of_host(out, inner, times); });
      if (times.contains(id))
        return std::ranges::none_of(graph_.results_of(id), [&](Ref value) { return placement_.is_wanted(value); });
      return !placement_.is_host({id, 0}) ||
             std::ranges::none_of(node.all, [&](Ref operand) { return times.contains(operand.node); });
    });
  }

  /// The scalars that other work uses, and that cost too much for each thread to compute.
  [[nodiscard]] Ids find_expensive(const analysis::TimeScalars& times, const Ids& nodes) const {
    std::map<Id, int> costs;
    std::set<Id> expensive;
    for (const Id id : nodes) {
      const ir::Node& node = graph_.nodes[id];
      if (times.contains(id) && node.as<ir::Map>() != nullptr)
        costs[id] = ir::cost_of(*node.as<ir::Map>()->function) + 1;
      for (const Ref operand : node.all) {
        if (!costs.contains(operand.node)) continue;
        if (costs.contains(id)) costs[id] = std::min(costs[id] + costs[operand.node], analysis::max_repeated_cost + 1);
        if (!costs.contains(id) && costs[operand.node] > analysis::max_repeated_cost) expensive.insert(operand.node);
      }
    }
    return joined(expensive);
  }

  /// Old values of the loop's body, in one round.
  Scalars evaluate(const Rewriter& out, ir::FunctionWriter& f, const analysis::TimeScalars& times, const Scalar& index,
                   const Scalars& clocks, const Refs& wanted) const {
    std::map<Id, Scalars> values{{times.loop.index.node, {index}}};
    for (std::size_t k = 0; k < clocks.size(); ++k) values[times.loop.state[times.clocks[k]].node] = {clocks[k]};
    const auto value_of = [&](Ref ref) {
      return values.contains(ref.node) ? values.at(ref.node)[ref.result] : f.capture(out(ref));
    };
    for (const Id id : times.nodes) {
      if (const auto* map = graph_.nodes[id].as<ir::Map>())
        values[id] = ir::call(f.builder(), *map->function, collect(graph_.nodes[id].captures(), value_of));
    }
    return collect(wanted, value_of);
  }

  /// The clocks before each round, and after the last. A clock must tick in order, to round as it would in the loop.
  /// So each entry ticks on from the one before it in a coarser table.
  Refs tabulate_clocks(Rewriter& out, const ir::Node& node, const analysis::TimeScalars& times, const Scalar& count) {
    constexpr std::int64_t finer = 64, max_ticks = 256;
    if (times.clocks.empty()) return {};
    const Refs next = collect(times.clocks, [&](Id k) { return times.loop.results[k]; });
    std::int64_t stride = 1;
    while (assumptions_.holds(max_ticks * stride < count)) stride *= finer;
    Refs table = collect(times.clocks, [&](Id k) { return out(node.inputs()[k]); });
    for (; stride > 0; stride /= finer) {
      table = out.map({assumptions_.add_node(out, count / stride + 1)}, [&](ir::FunctionWriter& f) {
        const Scalars coarse = out[table[0]].rank() > 0 ? Scalars{f.leading()[0] / finer} : Scalars{};
        const Scalar first = f.capture(out(ir::first_round(node)));
        return ir::for_loop(
            coarse.empty() ? first : first + coarse[0] * (finer * stride), first + f.leading()[0] * stride,
            collect(table, [&](Ref column) { return f.load(column, coarse); }),
            [&](const Scalar& index, const Scalars& now) { return evaluate(out, f, times, index, now, next); });
      });
    }
    return table;
  }

  const ir::Graph& graph_;
  Assumptions& assumptions_;
  bool replays_;
  analysis::Placement placement_;
  std::unordered_map<Id, Table> tables_;
  std::map<std::pair<Id, Id>, Ref> final_;  // Of a clock, by its loop and item.
};

}  // namespace

ir::Graph sink_indices(const ir::Graph& graph, Assumptions& assumptions, const tuning::Target& target) {
  return Rewriter::run(graph, Sinker(graph, assumptions, target));
}

}  // namespace keel::detail::transform
