// A buffer belongs to the block that makes it or takes it as a parameter, and goes after the last step there that
// uses it. A branch or loop uses whatever its blocks use from outside.
#include <algorithm>
#include <map>
#include <set>

#include "plan/schedule.hpp"

namespace keel::detail::plan {
namespace {

Slots buffers_of(const Places& places) {
  Slots buffers;
  for (const Place place : places) {
    if (!place.on_host) buffers.push_back(place.slot);
  }
  return buffers;
}

struct Effects {
  Slots made{};
  Slots used{};
};

Effects effects_of(const Kernel& kernel) {
  Effects effects;
  for (const Argument& argument : kernel.arguments) {
    if (argument.role == Argument::Role::read) effects.used.push_back(argument.slot);
    if (argument.role == Argument::Role::write) effects.made.push_back(argument.slot);
  }
  if (const auto* permute = std::get_if<PermuteSkeleton>(&kernel.skeleton)) extend(effects.used, permute->into);
  return effects;
}

/// Gives the buffers that the block uses from outside.
std::set<Slot> settle_block(Plan& plan, ir::Id number) {
  Block& block = plan.blocks[number];
  Slots own = buffers_of(block.parameters);
  std::map<Slot, std::size_t> last_use;
  std::map<std::size_t, std::set<Slot>> used_inside;
  for (std::size_t k = 0; k < block.steps.size(); ++k) {
    const auto of_control = [&](const Control& control) {
      for (const ir::Id inner : control.blocks) {
        if (inner != ir::none) used_inside[k].merge(settle_block(plan, inner));
      }
      return Effects{buffers_of(control.results), joined(buffers_of(control.initial), used_inside[k])};
    };
    const Effects effects =
        std::visit(Overloaded{[&](const Launch& launch) { return effects_of(plan.kernels[launch.kernel]); },
                              [](const Compute&) { return Effects{}; },
                              [](const Transfer& transfer) {
                                return transfer.to_host ? Effects{{}, {transfer.from}} : Effects{{transfer.to}};
                              },
                              [](const Alias& alias) {
                                return Effects{{alias.to}, {alias.from}};
                              },
                              of_control},
                   block.steps[k].action);
    extend(own, effects.made);
    for (const Slot slot : joined(effects.made, effects.used)) last_use[slot] = k;
  }

  const Slots result_list = buffers_of(block.results);
  const std::set<Slot> results(result_list.begin(), result_list.end());
  std::set<Slot> outside = results;
  for (const auto& [slot, step] : last_use) outside.insert(slot);
  for (const Slot slot : own) {
    outside.erase(slot);
    if (results.contains(slot) || !last_use.contains(slot)) {
      block.held_for_results.push_back(slot);
      continue;
    }
    Step& step = block.steps[last_use[slot]];
    auto* control = std::get_if<Control>(&step.action);
    const bool hand_over = control != nullptr && !used_inside[last_use[slot]].contains(slot) &&
                           std::ranges::count(control->initial, slot, &Place::slot) > 0;
    (hand_over ? control->handed_over : step.last_uses).push_back(slot);
  }
  return outside;
}

}  // namespace

void find_last_uses(Plan& plan) { ensure(settle_block(plan, 0).empty(), "a plan uses a buffer that nothing makes"); }

}  // namespace keel::detail::plan
