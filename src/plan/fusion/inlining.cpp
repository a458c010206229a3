#include "plan/fusion/inlining.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "analysis/uses.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ref;

/// What one element costs if everything below it is inlined that can be.
struct Cost {
  int operations = 0;
  int loads = 0;
};

/// What an element may cost, and why.
struct Limit {
  static constexpr int endless = 1 << 20;

  int operations = endless, loads = endless;
  int generated = operations;  // The operations of one that loads nothing.
  std::string_view reason{};

  [[nodiscard]] bool allows(Cost cost) const {
    return cost.operations <= (cost.loads == 0 ? generated : operations) && cost.loads <= loads;
  }

  void tighten(const Limit& other) {
    const bool is_stricter = other.operations < operations || other.loads < loads;
    *this = {std::min(operations, other.operations), std::min(loads, other.loads), std::min(generated, other.generated),
             is_stricter ? other.reason : reason};
  }
};

constexpr int cheap = analysis::max_repeated_cost;
constexpr Limit single_read_limit{200, 8, 200, "a scalar reads one element, and that would take one thread too long"};
constexpr Limit repeat_limit{cheap, 2, cheap,
                             "its elements are read more than once, and cost too much to compute again"};
constexpr Limit free_limit{64, 4, 64, repeat_limit.reason};
constexpr Limit scatter_limit{cheap, 1, cheap, "it is read at computed indices, and costs too much to compute at each"};
constexpr Limit loop_limit{cheap, 1, analysis::max_generated_cost,
                           "a loop reads it, and it costs too much to compute in each round"};
constexpr Limit table_limit{cheap, 1, cheap,
                            "a loop reads one element in each round, and that costs too much to compute"};
constexpr int max_view_chain = 32;

/// A kernel, by the node it computes, and the chain of views on the way to it.
struct Reader {
  Id root = ir::none;
  Id path = 0;
  friend bool operator==(const Reader&, const Reader&) = default;
};

struct Demand {
  std::optional<Reader> reader;
  Limit limit{};
  bool stored = false;
  Id latest = 0;  // Of the kernels that want it.
};

/// Whether a node would compute an operand again in each round of a loop, and not another part of it each time.
bool crosses_into_loop(const ir::Graph& graph, const Uses& uses, const std::vector<bool>& is_loop, Id id, Ref operand) {
  for (Id region = graph.nodes[id].home; region != graph[operand].home; region = graph.regions[region].parent) {
    if (is_loop[region] && region != uses.steps_through(id, operand)) return true;
  }
  return false;
}

/// The limit on an array from outside a loop that a node reads in each round.
const Limit& limit_in_loop(const ir::Node& reader) { return reader.rank() == 0 ? table_limit : loop_limit; }

std::vector<Cost> costs_of(const ir::Graph& graph, const Placement& placement, const Uses& uses,
                           const std::vector<bool>& is_loop, const std::vector<Demand>& demands) {
  std::vector<Cost> costs(graph.nodes.size());
  for (Id id = 0; id < costs.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    Cost& cost = costs[id];
    if (placement.is_host({id, 0})) continue;
    if (!is_producer(node) || demands[id].stored) {
      cost.loads = node.rank() > 0 ? 1 : 0;
      continue;
    }
    cost.operations = uses.work(id).cost;
    const ir::Refs read = joined(node.inputs(), node.captures());
    for (const Ref operand : std::set(read.begin(), read.end())) {
      const int times = placement.is_known(operand) ? 0 : std::min(uses.reads(id, operand), 100);
      const bool is_stored =
          !limit_in_loop(node).allows(costs[operand.node]) && crosses_into_loop(graph, uses, is_loop, id, operand);
      const Cost each = is_stored ? Cost{.loads = 1} : costs[operand.node];
      cost = {std::min(cost.operations + times * each.operations, Limit::endless),
              std::min(cost.loads + times * each.loads, Limit::endless)};
    }
  }
  return costs;
}

}  // namespace

Inlining::Inlining(const ir::Graph& graph, const Placement& placement, const Uses& uses, const Updates& updates,
                   tuning::Target::Recomputing recomputes)
    : reasons_(graph.nodes.size()), inlined_(graph.nodes.size()), bulks_(graph.nodes.size()) {
  std::vector<Demand> demands(graph.nodes.size());
  std::vector<bool> is_loop(graph.regions.size());
  std::vector<int> view_chain(graph.nodes.size());
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (const auto* control = node.as<ir::Control>(); control != nullptr && ir::is_loop(control->op)) {
      is_loop[control->regions[0]] = is_loop[control->body()] = true;
    }
    demands[id].stored = node.as<ir::Map>() != nullptr && node.as<ir::Map>()->is_stored;
    if (!analysis::is_view(node)) continue;
    for (const Ref input : node.inputs()) view_chain[id] = std::max(view_chain[id], view_chain[input.node] + 1);
    demands[id].stored = view_chain[id] % max_view_chain == 0;
  }
  for (const ir::Graph::Region& region : graph.regions) {
    for (const Ref result : region.results) demands[result.node].stored = true;
  }
  const std::vector<Cost> costs = costs_of(graph, placement, uses, is_loop, demands);

  std::unordered_map<Id, std::set<Ref>> arguments;  // What each kernel would take, if nothing more were inlined.
  std::map<std::pair<Id, std::vector<ir::Word>>, Id> paths;
  for (auto id = static_cast<Id>(graph.nodes.size()); id-- > 0;) {
    const ir::Node& node = graph.nodes[id];
    if (placement.is_host({id, 0})) continue;
    Demand demand = demands[id];
    const ir::Refs results = graph.results_of(id);
    const int code = uses.work(id).instructions;
    ir::Refs taken = joined(node.inputs(), node.extras(), node.captures());
    std::erase_if(taken, [&](Ref operand) { return graph[operand].as<ir::Constant>() != nullptr; });

    // What a kernel would come to with this node in it.
    const auto bulk_with = [&](Id root) {
      const std::set<Ref>& so_far = arguments[root];
      const auto is_taken = [&](Ref ref) { return so_far.contains(ref); };
      const auto more =
          std::ssize(taken) - std::ranges::count_if(taken, is_taken) - std::ranges::count_if(results, is_taken);
      return Bulk{bulks_[root].code + code, more > 0 ? static_cast<int>(std::ssize(so_far) + more) : 0};
    };
    const auto obstacle = [&]() -> std::string_view {
      if (is_nesting(node) && !recomputes.nested_folds) return "it has a nested fold, which needs a kernel of its own";
      if (demand.latest >= updates.deadline(id)) return "it reads an array that is overwritten before its reader runs";
      if (!analysis::is_view(node) && !demand.limit.allows(costs[id])) return demand.limit.reason;
      return !demand.reader || bulk_with(demand.reader->root).fits()
                 ? ""
                 : "its reader has as much code or as many arguments as a kernel may";
    };
    const bool is_read_back = std::ranges::any_of(results, [&](Ref ref) { return placement.is_read_back(ref); });
    inlined_[id] = is_producer(node) && !demand.stored && !is_read_back && (reasons_[id] = obstacle()).empty();
    if (!inlined_[id]) demand = {.reader = Reader{id}, .latest = id};
    if (demand.reader) {
      std::set<Ref>& so_far = arguments[demand.reader->root];
      for (const Ref result : results) so_far.erase(result);
      so_far.insert(taken.begin(), taken.end());
      Bulk& bulk = bulks_[demand.reader->root];
      bulk = {bulk.code + code, static_cast<int>(so_far.size())};
    }

    uses.for_each(id, [&](Ref operand, Use use) {
      Demand& theirs = demands[operand.node];
      // A reshape that is stored shares its source's buffer.
      if (use == Use::buffer || (!inlined_[id] && node.as<ir::Reshape>() != nullptr)) theirs.stored = true;
      theirs.limit.tighten(demand.limit);
      theirs.latest = std::max({theirs.latest, demand.latest, updates.seen_from(graph[operand].home, id)});
      if (crosses_into_loop(graph, uses, is_loop, id, operand)) theirs.limit.tighten(limit_in_loop(node));
      if (use == Use::scattered && node.rank() == 0 && is_producer(node))
        return theirs.limit.tighten(single_read_limit);
      if (use == Use::repeated || use == Use::scattered)
        theirs.limit.tighten(use == Use::repeated ? repeat_limit : scatter_limit);
      if (!demand.reader) return;
      Reader reader = *demand.reader;
      if (use == Use::viewed) {
        std::vector<ir::Word> view;
        ir::encode(node.operation, view);
        for (const Ref scalar : joined(node.extras(), node.captures())) view.push_back(placement.numbering()(scalar));
        reader.path = paths.try_emplace({reader.path, std::move(view)}, paths.size() + 1).first->second;
      }
      if (theirs.reader && theirs.reader != reader) theirs.limit.tighten(recomputes.freely ? free_limit : repeat_limit);
      theirs.reader = reader;
    });
  }
}

}  // namespace keel::detail::plan
