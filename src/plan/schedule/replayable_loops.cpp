// Finds the loops whose rounds a device could repeat by itself: see `Control::is_replayable`.
#include <algorithm>
#include <map>

#include "plan/passes.hpp"

namespace keel::detail::plan {
namespace {

/// What a block, with those inside it, asks of the host, and the first line that does.
struct Needs {
  std::vector<Location> transfers{};
  std::map<Slot, Location> scalars{}, arguments{};  // For the host's own use, and to pass to kernels.

  void add(const Slots& slots, Location source) {
    for (const Slot slot : slots) scalars.emplace(slot, source);
  }

  void add(const Variables& places, Location source) {
    for (const Variable place : places) add(place.on_host ? Slots{place.slot} : Slots{}, source);
  }

  void add(const Kernel& kernel) {
    for (const Argument& argument : kernel.arguments) {
      if (argument.role == Argument::Role::scalar) arguments.emplace(argument.slot, kernel.source);
    }
    add(kernel.produce.space, kernel.source);
    for (const Kernel::Allocation& allocation : kernel.allocations) add(allocation.shape, kernel.source);
  }

  void add(Needs more) {
    extend(transfers, more.transfers);
    scalars.merge(more.scalars);
    arguments.merge(more.arguments);
  }
};

std::optional<Remark> obstacle(const Control& loop, const Block& first, const Needs& inside) {
  const auto* last = first.steps.empty() ? nullptr : std::get_if<Transfer>(&first.steps.back().action);
  const bool reads_condition =
      loop.op == Op::while_loop && last != nullptr && last->to_host && last->to == first.results[0].slot;
  if (inside.transfers.size() > (reads_condition ? 1 : 0))
    return Remark{"each round moves data between the device and the host", inside.transfers.back()};
  if (loop.op == Op::while_loop)
    return reads_condition ? std::nullopt : std::optional(Remark{"the host decides when it ends", loop.source});
  const Slot index = first.parameters[0].slot;
  if (inside.scalars.contains(index)) return Remark{"the host needs the loop's index", inside.scalars.at(index)};
  if (inside.arguments.contains(index) && !loop.has_round_offset)
    return Remark{"a kernel takes the loop's index from the host", inside.arguments.at(index)};
  return std::nullopt;
}

void mark_kernels(Plan& plan, const Control& loop) {
  for (const ir::Id block : loop.blocks) {
    for (const Step& step : block != ir::none ? std::span(plan.blocks[block].steps) : std::span<Step>()) {
      const auto* launch = std::get_if<Launch>(&step.action);
      if (launch == nullptr) continue;
      plan.kernels[launch->kernel].is_replayable = true;
      if (launch->merged) plan.kernels[launch->merged->kernel].is_replayable = true;
    }
  }
}

Needs examine(Plan& plan, ir::Id number, Location source, bool explains) {
  Needs needs;
  const auto examine_control = [&](Control& control) {
    Needs inside;
    for (const ir::Id inner : control.blocks) {
      if (inner != ir::none) inside.add(examine(plan, inner, control.source, explains));
    }
    if (control.op != Op::branch) {
      const std::optional<Remark> why = obstacle(control, plan.blocks[control.blocks[0]], inside);
      control.is_replayable = !why;
      if (!why) mark_kernels(plan, control);
      if (why && explains) control.remarks.push_back({"not replayed: " + why->text, why->source});
    }
    needs.add(std::move(inside));
    needs.add(control.extras, control.source);
    needs.add(control.initial, control.source);
  };
  for (Step& step : plan.blocks[number].steps) {
    std::visit(Overloaded{[&](const Launch& launch) {
                            needs.add(plan.kernels[launch.kernel]), source = plan.kernels[launch.kernel].source;
                          },
                          [&](const Compute& compute) { needs.add(compute.arguments, compute.source); },
                          [&](const Transfer&) { needs.transfers.push_back(source); }, [](const Alias&) {},
                          [&](const Exchange& exchange) {
                            needs.transfers.resize(needs.transfers.size() + 2, exchange.source);
                          },
                          examine_control},
               step.action);
  }
  needs.add(plan.blocks[number].results, source);
  return needs;
}

}  // namespace

void find_replayable_loops(Plan& plan, const tuning::Target& target) { examine(plan, 0, {}, target.replays_loops); }

}  // namespace keel::detail::plan
