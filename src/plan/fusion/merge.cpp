#include "plan/fusion/merge.hpp"

#include <algorithm>

#include "ir/verify.hpp"
#include "plan/schedule/effects.hpp"

namespace keel::detail::plan {
namespace {

constexpr std::size_t max_members = 8;

/// How many steps ahead it looks for them. A loop's body may have this many.
constexpr std::size_t horizon = 2 * max_members;

using Positions = std::vector<std::size_t>;

class Search {
 public:
  Search(Plan& plan, const Decisions& decisions)
      : plan_(plan), decisions_(decisions), groups_(decisions.grouping.groups()), uses_(plan.initial_scalars.size()) {
    for (const Block& block : plan.blocks) {
      for (const Slot slot : buffers_of(block.results)) ++uses_[slot];
      for (const Step& step : block.steps) {
        for (const Slot slot : effects_of(plan, step).used) ++uses_[slot];
      }
    }
  }

  void merge_block(ir::Id block) {
    for (std::size_t first = 0; first < plan_.blocks[block].steps.size();) first = merge_from(block, first);
    for (Step& step : plan_.blocks[block].steps) {
      auto* control = std::get_if<Control>(&step.action);
      if (control == nullptr || tile_in_time(*control)) continue;
      for (const ir::Id inner : control->blocks) {
        if (inner != ir::none) merge_block(inner);
      }
    }
  }

 private:
  /// False if the loop is not tiled. It then says why, if it carries a grid.
  bool tile_in_time(Control& loop) {
    if (loop.op == Op::branch) return false;
    const ir::Id body = loop.blocks[loop.op == Op::while_loop ? 1 : 0];
    const auto is_array = [&](ir::Ref item) { return decisions_.graph[item].rank() > 0; };
    if (std::ranges::none_of(decisions_.graph.regions[body].results, is_array)) return false;

    Positions launches;
    std::optional<Remark> refusal = find_launches(loop, plan_.blocks[body], launches);
    if (!refusal) {
      std::variant<Merger, Remark> outcome = merge_rounds(chain_of(body, launches), decisions_.graph.regions[body]);
      if (auto* merger = std::get_if<Merger>(&outcome))
        return install(plan_.blocks[body], launches, std::move(*merger)), true;
      refusal = std::get<Remark>(outcome);
    }
    loop.remarks.push_back(
        {"not tiled in time: " + refusal->text, refusal->source.file != nullptr ? refusal->source : loop.source});
    return false;
  }

  /// The body must be launches, after host code that is the same in each round.
  std::optional<Remark> find_launches(const Control& loop, const Block& body, Positions& launches) const {
    if (decisions_.options.forces("time_tiles", "off")) return Remark{"time_tiles is off", {}};
    if (loop.op == Op::while_loop) return Remark{"a while_loop tests each round before the next", {}};
    Bulk bulk;
    for (std::size_t k = 0; k < body.steps.size(); ++k) {
      const auto& action = body.steps[k].action;
      if (const auto* launch = std::get_if<Launch>(&action)) {
        launches.push_back(k);
        bulk = bulk + groups_[launch->kernel].bulk;
      } else if (const auto* compute = std::get_if<Compute>(&action)) {
        if (std::ranges::count(compute->arguments, body.parameters[0].slot) == 0) continue;
        if (compute->function->may_fail())
          return Remark{"a check on the loop's index cannot be proved from the sizes",
                        compute->function->sites[0].source};
        return Remark{"the host needs the loop's index, for an extent, a condition or a check", compute->source};
      } else if (const auto* control = std::get_if<Control>(&action)) {
        return Remark{"its body has a branch or loop on arrays", control->source};
      } else {
        return Remark{std::holds_alternative<Alias>(action) ? "its body stores a reshaped array"
                                                            : "each round moves data to or from the host",
                      launches.empty()
                          ? Location{}
                          : plan_.kernels[std::get<Launch>(body.steps[launches.back()].action).kernel].source};
      }
    }
    if (launches.empty()) return Remark{"it launches nothing", {}};
    if (launches.size() > horizon || !Bulk{bulk.code, bulk.arguments / 2}.fits())
      return Remark{"its body has more code or arguments than a kernel may", {}};
    return std::nullopt;
  }

  /// Gives the position at which to go on.
  std::size_t merge_from(ir::Id block, std::size_t first) {
    if (decisions_.options.forces("stencil_chains", "off")) return first + 1;
    for (Positions positions = candidates(plan_.blocks[block], first); positions.size() > 1; positions.pop_back()) {
      const Chain chain = chain_of(block, positions);
      if (std::optional<Merger> merger = merge_sweep(chain)) {
        install(plan_.blocks[block], positions, std::move(*merger));
        return positions.back() + 1;
      }
      if (positions.size() == 2) explain_pair(plan_.blocks[block], positions);
    }
    return first + 1;
  }

  /// Says why a kernel is not merged with one whose result it reads.
  void explain_pair(const Block& block, const Positions& pair) {
    const auto kernel_at = [&](std::size_t k) -> Kernel& {
      return plan_.kernels[std::get<Launch>(block.steps[pair[k]].action).kernel];
    };
    const Slots made = effects_of(plan_, block.steps[pair[0]]).made,
                used = effects_of(plan_, block.steps[pair[1]]).used;
    if (std::ranges::find_first_of(used, made) == used.end()) return;
    std::optional<Remark> why = needs_real_values(kernel_at(0));
    if (!why) why = needs_real_values(kernel_at(1));
    if (!why) return;
    why->text.insert(0, "not merged with the kernel before it: ");
    if (std::ranges::count(kernel_at(1).remarks, why->text, &Remark::text) == 0) kernel_at(1).remarks.push_back(*why);
  }

  [[nodiscard]] bool has_near_space(const FusionGroup& group, const ir::Refs& space) const {
    return std::ranges::equal(group.space, space,
                              [&](ir::Ref a, ir::Ref b) { return decisions_.equalities.excess(a, b).has_value(); });
  }

  /// The steps from `first` on that could be merged. Other launches may lie between, if they can go before them all.
  [[nodiscard]] Positions candidates(const Block& block, std::size_t first) const {
    Positions positions;
    Slots made;
    Bulk bulk;
    for (std::size_t k = first; k < std::min(first + horizon, block.steps.size()); ++k) {
      const auto* launch = std::get_if<Launch>(&block.steps[k].action);
      if (launch == nullptr || positions.size() == max_members) break;
      const Kernel& kernel = plan_.kernels[launch->kernel];
      const Effects effects = effects_of(plan_, block.steps[k]);
      const FusionGroup& group = groups_[launch->kernel];
      if (kernel.crops.empty() && (bulk + group.bulk).fits() && joins_sweep(kernel) &&
          has_near_space(group, groups_[std::get<Launch>(block.steps[first].action).kernel].space)) {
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

  Chain chain_of(ir::Id block, const Positions& positions) {
    Chain chain{decisions_, {}, {}, {}};
    Slots used;
    for (const std::size_t position : positions) {
      const Step& step = plan_.blocks[block].steps[position];
      const std::size_t kernel = std::get<Launch>(step.action).kernel;
      chain.members.push_back({&groups_[kernel], &plan_.kernels[kernel]});
      extend(used, effects_of(plan_, step).used);
    }
    chain.is_needed_outside = [this, used](ir::Ref value) {
      return uses_[decisions_.slot(value)] > std::ranges::count(used, decisions_.slot(value));
    };
    chain.new_slot = [this] {
      plan_.initial_scalars.push_back(0);
      return static_cast<Slot>(plan_.initial_scalars.size() - 1);
    };
    return chain;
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
  const std::vector<FusionGroup>& groups_;
  std::vector<int> uses_;  // By slot.
};

}  // namespace

std::optional<Remark> needs_real_values(const Kernel& kernel) {
  for (const ir::Function* function : kernel.functions()) {
    if (function->may_fail())
      return Remark{"a check may fail, and cannot be proved from the sizes", function->sites[0].source};
  }
  return kernel.has_loop() ? std::optional(Remark{"an element's code has a loop", kernel.source}) : std::nullopt;
}

void merge_launches(Plan& plan, const Decisions& decisions) { Search(plan, decisions).merge_block(0); }

}  // namespace keel::detail::plan
