#include "plan/merge.hpp"

#include <algorithm>
#include <set>

#include "ir/verify.hpp"
#include "plan/effects.hpp"

namespace keel::detail::plan {
namespace {

constexpr std::size_t most_members = 8;

/// How many steps ahead it looks for them.
constexpr std::size_t horizon = 2 * most_members;

struct Kind {
  bool (*joins)(const Kernel&);
  std::optional<Merger> (*merge)(const Run&);
  std::size_t most_members;
};

using Positions = std::vector<std::size_t>;

class Search {
 public:
  Search(Plan& plan, const Decisions& decisions, std::vector<Kind> kinds)
      : plan_(plan), decisions_(decisions), kinds_(std::move(kinds)), uses_(plan.initial_scalars.size()) {
    for (const Block& block : plan.blocks) {
      for (const Slot slot : buffers_of(block.results)) ++uses_[slot];
      for (const Step& step : block.steps) {
        for (const Slot slot : effects_of(plan, step).used) ++uses_[slot];
        const auto* control = std::get_if<Control>(&step.action);
        if (control != nullptr && control->op == Op::for_loop) counted_bodies_.insert(control->blocks[0]);
      }
    }
  }

  void merge_block(ir::Id block) {
    for (std::size_t first = 0; first < plan_.blocks[block].steps.size();) first = merge_from(block, first);
  }

 private:
  /// Gives the position at which to go on.
  std::size_t merge_from(ir::Id block, std::size_t first) {
    for (const Kind& kind : kinds_) {
      for (Positions positions = candidates(plan_.blocks[block], first, kind); !positions.empty();
           positions.pop_back()) {
        if (std::optional<Merger> merger = kind.merge(run_of(block, positions))) {
          install(plan_.blocks[block], positions, std::move(*merger));
          return positions.back() + 1;
        }
      }
    }
    return first + 1;
  }

  /// The steps from `first` on that could be merged. Other launches may lie between, if they can go before them all.
  [[nodiscard]] Positions candidates(const Block& block, std::size_t first, const Kind& kind) const {
    Positions positions;
    Slots made;
    Bulk bulk;
    const auto& groups = decisions_.grouping.groups();
    for (std::size_t k = first; k < std::min(first + horizon, block.steps.size()); ++k) {
      const auto* launch = std::get_if<Launch>(&block.steps[k].action);
      if (launch == nullptr || positions.size() == kind.most_members) break;
      const Kernel& kernel = plan_.kernels[launch->kernel];
      const Effects effects = effects_of(plan_, block.steps[k]);
      const Group& group = groups[launch->kernel];
      if (group.space == groups[std::get<Launch>(block.steps[first].action).kernel].space && kernel.crops.empty() &&
          (bulk + group.bulk).fits() && kind.joins(kernel)) {
        positions.push_back(k);
        extend(made, effects.made);
        bulk = bulk + group.bulk;
      } else if (k == first || std::holds_alternative<PermuteSkeleton>(kernel.skeleton) ||
                 std::ranges::find_first_of(effects.used, made) != effects.used.end()) {
        break;
      }
    }
    return positions;
  }

  /// Whether the steps are all that the body of a counted loop does, but for host code that ignores the index.
  [[nodiscard]] bool is_whole_loop(ir::Id number, const Positions& positions) const {
    if (!counted_bodies_.contains(number) || decisions_.options.forces("time_tiles", "off")) return false;
    const Block& block = plan_.blocks[number];
    const Slot index = block.parameters[0].slot;
    const auto ignores_index = [&](const Step& step) {
      const auto* compute = std::get_if<Compute>(&step.action);
      return compute != nullptr && std::ranges::count(compute->arguments, index) == 0;
    };
    return positions[0] + positions.size() == block.steps.size() &&
           std::ranges::all_of(std::span(block.steps).first(positions[0]), ignores_index) &&
           std::ranges::count(block.results, index, &Place::slot) == 0;
  }

  Run run_of(ir::Id block, const Positions& positions) {
    Run run{decisions_, {}, {}, {}, is_whole_loop(block, positions) ? &decisions_.graph.regions[block] : nullptr};
    Slots used;
    for (const std::size_t position : positions) {
      const Step& step = plan_.blocks[block].steps[position];
      const std::size_t kernel = std::get<Launch>(step.action).kernel;
      run.members.push_back({&decisions_.grouping.groups()[kernel], &plan_.kernels[kernel]});
      extend(used, effects_of(plan_, step).used);
    }
    run.is_needed_outside = [this, used](ir::Ref value) {
      return uses_[decisions_.slot(value)] > std::ranges::count(used, decisions_.slot(value));
    };
    run.new_slot = [this] {
      plan_.initial_scalars.push_back(0);
      return static_cast<Slot>(plan_.initial_scalars.size() - 1);
    };
    return run;
  }

  void install(Block& block, const Positions& positions, Merger merger) {
    std::vector<Step> others;
    std::vector<Step> members;
    for (std::size_t k = positions.front(); k <= positions.back(); ++k)
      (std::ranges::binary_search(positions, k) ? members : others).push_back(std::move(block.steps[k]));

    for (const Step& step : members) {
      const Kernel& part = plan_.kernels[std::get<Launch>(step.action).kernel];
      extend(merger.kernel.origins, part.origins);
      merger.kernel.source = part.source;
    }
    for (const ir::Function* function : merger.kernel.functions()) ir::verify(*function);
    merger.how.kernel = plan_.kernels.size();
    merger.how.steps = members.size();
    plan_.kernels.push_back(std::move(merger.kernel));
    std::get<Launch>(members[0].action).merged = std::move(merger.how);
    std::ranges::move(joined(others, members), &block.steps[positions.front()]);
  }

  Plan& plan_;
  const Decisions& decisions_;
  std::vector<Kind> kinds_;
  std::vector<int> uses_;  // By slot.
  std::set<ir::Id> counted_bodies_;
};

}  // namespace

void merge_launches(Plan& plan, const Decisions& decisions, const Target& target) {
  const auto is_on = [&](std::string_view name) { return !decisions.options.forces(name, "off"); };
  std::vector<Kind> kinds{{joins_sweep, merge_sweep, is_on("stencil_chains") ? most_members : 1}};
  if (is_on("row_fusion")) kinds.push_back({joins_rows, merge_rows, most_members});
  if (is_on("sibling_fusion") && target.permutes_with_atomics)
    kinds.push_back({joins_siblings, merge_siblings, most_members});

  Search search(plan, decisions, std::move(kinds));
  for (ir::Id block = 0; block < plan.blocks.size(); ++block) search.merge_block(block);
}

}  // namespace keel::detail::plan
