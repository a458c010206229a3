#include "plan/schedule/schedule.hpp"

#include <map>

#include "ir/verify.hpp"
#include "plan/fusion/build_kernel.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ref;

class Scheduler {
 public:
  explicit Scheduler(const Decisions& decisions)
      : decisions_(decisions), graph_(decisions.graph), placement_(decisions.placement), steps_(graph_.regions.size()) {
    plan_.blocks.resize(graph_.regions.size());
    plan_.initial_scalars.resize(placement_.numbering().count());
  }

  Plan run() && {
    for (const FusionGroup& group : decisions_.grouping.groups()) {
      const Kernel& kernel = plan_.kernels.emplace_back(build_kernel(decisions_, group));
      for (const ir::Function* function : kernel.functions()) ir::verify(*function);
      add_step(group.first, Turn::device, Launch{plan_.kernels.size() - 1});
    }
    for (Id id = 0; id < graph_.nodes.size(); ++id) {
      if (const auto* result = graph_.nodes[id].as<ir::Result>())
        result_nodes_[{graph_.nodes[id].inputs()[0].node, result->index}] = id;
    }
    for (Id id = 0; id < graph_.nodes.size(); ++id) add_node(id);

    const ir::Graph::Region& program = graph_.regions[0];
    plan_.blocks[0].parameters = collect(program.parameters, [&](Ref ref) { return home_of(ref); });
    for (const Ref result : program.results) {
      plan_.blocks[0].results.push_back({decisions_.slot(result), placement_.is_known(result)});
      plan_.results.push_back({graph_.type_of(result), decisions_.slots(graph_[result].shape())});
    }
    for (std::size_t region = 0; region < steps_.size(); ++region) {
      for (auto& [place, step] : steps_[region]) plan_.blocks[region].steps.push_back(std::move(step));
    }
    return std::move(plan_);
  }

 private:
  /// The order of the steps at one place.
  enum class Turn : std::uint8_t { upload, device, read_back, host };

  template <class Action>
  void add_step(Id node, Turn turn, Action action) {
    steps_[graph_.nodes[node].home].emplace(std::pair{decisions_.grouping.ready(node), turn}, Step{std::move(action)});
  }

  [[nodiscard]] Variable home_of(Ref ref) const { return {decisions_.slot(ref), placement_.is_host(ref)}; }

  Slot new_slot() {
    plan_.initial_scalars.push_back(0);
    return static_cast<Slot>(plan_.initial_scalars.size() - 1);
  }

  /// Where a value is on the wanted side. If it must be uploaded, that is done at `place` in `region`.
  Variable place_on(bool host, Ref ref, Id region, Id place) {
    if (host || !placement_.is_host(ref)) return {decisions_.slot(ref), host};
    const Slot copy = new_slot();
    steps_[region].emplace(std::pair{place, Turn::upload},
                           Step{Transfer{decisions_.slot(ref), copy, graph_.type_of(ref), false}});
    return {copy, false};
  }

  void add_node(Id id) {
    const ir::Node& node = graph_.nodes[id];
    if (decisions_.inlining.is_inlined(id)) return;
    const ir::Refs results = graph_.results_of(id);
    if (const auto* constant = node.as<ir::Constant>()) {
      plan_.initial_scalars[decisions_.slot(results[0])] = constant->word;
      plan_.constants.push_back(decisions_.slot(results[0]));
    } else if (node.as<ir::Precomputed>() != nullptr) {
      plan_.precomputed.push_back(decisions_.slot(results[0]));
    } else if (const auto* map = node.as<ir::Map>(); map != nullptr && placement_.is_host(results[0])) {
      add_step(id, Turn::host,
               Compute{map->function, decisions_.slots(node.captures()), decisions_.slots(results), node.source});
    } else if (node.as<ir::Reshape>() != nullptr ||
               (node.as<ir::Result>() != nullptr && graph_[node.inputs()[0]].as<ir::Call>() != nullptr)) {
      for (const Ref result : results) {
        add_step(id, Turn::device, Alias{decisions_.slot(node.inputs()[result.result]), decisions_.slot(result)});
      }
    } else if (const auto* control = node.as<ir::Control>()) {
      add_control(id, *control);
    } else if (const auto* exchange = node.as<ir::Exchange>()) {
      add_step(id, Turn::device,
               Exchange{*exchange, decisions_.slots(node.inputs()), decisions_.slots(results),
                        decisions_.slots(node.shape()), node.types, decisions_.slots(node.extras()), node.source});
    }
    for (const Ref result : results) {
      const Slot slot = decisions_.slot(result);
      if (placement_.is_read_back(result))
        add_step(id, Turn::read_back, Transfer{slot, slot, graph_.type_of(result), true});
    }
  }

  void add_control(Id id, const ir::Control& control) {
    const ir::Node& node = graph_.nodes[id];
    Control step{control.op, control.regions, decisions_.slots(node.extras())};
    step.has_round_offset = control.index_on_device && decisions_.target.replays_loops;
    step.source = node.source;
    for (Id k = 0; k < graph_.regions[control.body()].results.size(); ++k) {
      const bool host = placement_.carries_on_host(id, k);
      const auto result = result_nodes_.find({id, k});
      step.results.push_back({result != result_nodes_.end() ? decisions_.slot({result->second, 0}) : new_slot(), host});
      if (control.op != Op::branch) step.initial.push_back(place_on(host, node.inputs()[k], node.home, id + 1));
    }
    for (const Id region : control.regions) {
      if (region == ir::none) continue;
      Block& block = plan_.blocks[region];
      const bool is_test = control.op == Op::while_loop && region != control.body();
      block.parameters = collect(graph_.regions[region].parameters, [&](Ref ref) { return home_of(ref); });
      for (const Ref result : graph_.regions[region].results) {
        block.results.push_back(
            place_on(is_test || step.results[block.results.size()].on_host, result, region, ir::none));
      }
    }
    add_step(id, Turn::device, std::move(step));
  }

  const Decisions& decisions_;
  const ir::Graph& graph_;
  const Placement& placement_;
  Plan plan_;
  std::vector<std::multimap<std::pair<Id, Turn>, Step>> steps_;  // Equal keys keep their order.
  std::map<std::pair<Id, Id>, Id> result_nodes_;
};

}  // namespace

Plan schedule(const Decisions& decisions) { return Scheduler(decisions).run(); }

}  // namespace keel::detail::plan
