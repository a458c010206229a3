// Lets the next value of a loop's state overwrite the last, where each element is read only to compute its successor.
//
//   loop (x) { y = x + alpha * p; results: y }   →   y takes the buffer of x
//
// A round then touches less memory, and ends with its state where it began, so a replay has nothing to copy back.
#include <algorithm>

#include "plan/passes.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;

/// The producer's one load from a buffer, if that is of each element's own position.
std::optional<Id> only_load(const Kernel& kernel, Slot buffer) {
  const ir::Function& producer = *kernel.produce.function;
  const auto reads = [&](const ir::Function& function, const ir::Instruction& value) {
    return value.op == Op::load && kernel.arguments[function[value.operands[0]].immediate].slot == buffer;
  };
  for (const ir::Function* other : {kernel.combine.get(), kernel.consume ? kernel.consume->function.get() : nullptr}) {
    if (other != nullptr && std::ranges::any_of(other->values, std::bind_front(reads, std::cref(*other))))
      return std::nullopt;
  }
  std::optional<Id> found;
  for (Id id = 0; id < producer.values.size(); ++id) {
    if (!reads(producer, producer[id])) continue;
    if (found || producer[id].home != 0 || producer[id].operands[1] != producer.parameters()[0]) return std::nullopt;
    found = id;
  }
  return found;
}

bool may_overwrite(const Kernel& kernel, Slot input, const Kernel::Allocation& output) {
  // Other skeletons, and the search for a failed element, run a producer twice.
  const bool runs_once =
      std::holds_alternative<MapSkeleton>(kernel.skeleton) || std::holds_alternative<FoldSkeleton>(kernel.skeleton);
  const Stage& stage = kernel.produce;
  if (!runs_once || kernel.may_fail() || stage.displaced || !kernel.crops.empty()) return false;
  const auto stored = std::ranges::find(stage.outputs, output.slot, [&](Id k) { return kernel.arguments[k].slot; });
  const std::optional<Id> load = only_load(kernel, input);
  if (!load || stored == stage.outputs.end() || (*stage.function)[*load].type != output.type) return false;

  // A compiler may move a read-only load after any store that does not need its value.
  const Id value = stage.function->results()[stage.yields() + (stored - stage.outputs.begin())];
  return ir::needed_by(*stage.function, {&value, 1})[*load];
}

void reuse_in(Plan& plan, const Block& body) {
  const std::span state = std::span(body.parameters).last(body.results.size());
  for (const Step& step : body.steps) {
    const auto* launch = std::get_if<Launch>(&step.action);
    for (std::size_t k = 0; launch != nullptr && k < state.size(); ++k) {
      Kernel& kernel = plan.kernels[launch->kernel];
      const auto output = std::ranges::find(kernel.allocations, body.results[k].slot, &Kernel::Allocation::slot);
      if (output != kernel.allocations.end() && std::ranges::count(step.last_uses, state[k].slot) > 0 &&
          may_overwrite(kernel, state[k].slot, *output))
        output->overwrites = state[k].slot;
    }
  }
}

}  // namespace

void reuse_state(Plan& plan) {
  for (const Block& block : plan.blocks) {
    for (const Step& step : block.steps) {
      const auto* loop = std::get_if<Control>(&step.action);
      if (loop != nullptr && loop->op != Op::branch)
        reuse_in(plan, plan.blocks[loop->blocks[loop->op == Op::while_loop ? 1 : 0]]);
    }
  }
}

}  // namespace keel::detail::plan
