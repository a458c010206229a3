#include "runtime/execute/executor.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include "runtime/execute/frame.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {

Executor::Executor(plan::Plan plan, Runtime& runtime)
    : Executor(std::make_shared<const plan::Plan>(std::move(plan)), runtime) {}

Executor::Executor(std::shared_ptr<const plan::Plan> plan, Runtime& runtime)
    : plan_(std::move(plan)), runtime_(&runtime), scalars_(plan_->initial_scalars) {
  for (const plan::Kernel& kernel : plan_->kernels) {
    kernels_.push_back({runtime.device().make_launcher(kernel, runtime),
                        &runtime.runs_of({to_string(kernel.source), std::string(kernel.name())})});
  }
}

bool Executor::suits(std::span<const ir::Word> arguments) {
  if (arguments_ && std::ranges::equal(*arguments_, arguments)) return is_suited_;
  (arguments_ ? *arguments_ : arguments_.emplace()).assign(arguments.begin(), arguments.end());
  const std::span<const ir::Word> results = evaluate_(*plan_->entry, arguments);
  for (std::size_t k = 0; k < plan_->precomputed.size(); ++k) scalars_[plan_->precomputed[k]] = results[1 + k];
  return is_suited_ = results[0] != 0;
}

Invocation Executor::offer(const plan::Merged& merged, std::span<const ir::Word> scalars, std::int64_t rounds) const {
  const plan::Kernel& kernel = plan_->kernels[merged.kernel];
  const auto extents_of = [&](const plan::Slots& slots) {
    return collect(slots, [&](plan::Slot slot) { return ir::from_word<std::int64_t>(scalars[slot]); });
  };
  const std::vector<std::int64_t> space = extents_of(kernel.produce.space);
  const auto* sweep = std::get_if<plan::SweepSkeleton>(&kernel.skeleton);
  Invocation offered{.space = space, .rounds = sweep != nullptr && !sweep->swaps.empty() ? rounds : 1};
  bool fits = element_count(space, kernel.source) > 0;
  if (sweep != nullptr) {
    fits = fits && std::ranges::equal(space, sweep->min_extents, std::greater_equal<>{});
    for (const plan::SweepSkeleton::Record& record : sweep->records)
      offered.probes += record.is_probe ? element_count(extents_of(record.space), kernel.source) : 0;
  }
  return {.rounds = fits ? kernels_[merged.kernel].launcher->rounds_to_take(offered) : 0, .probes = offered.probes};
}

std::vector<Result> Executor::run(std::span<const Argument> arguments, std::span<const Destination> destinations) {
  if (!std::exchange(has_run_, true) && plan_->kernels.size() > 1 && !runtime_->options().forces("compile", "serial")) {
    Executor scratch(plan_, *runtime_);  // Its launchers are left holding no real code.
    scratch.scalars_ = scalars_;
    runtime_->compile_ahead([&] { Frame(scratch, {}).dry_run(arguments); });
  }
  return Frame(*this, destinations).run(arguments);
}

std::string Executor::explain() const {
  std::set<plan::Slot> known(plan_->constants.begin(), plan_->constants.end());
  known.insert(plan_->precomputed.begin(), plan_->precomputed.end());
  const auto rounds = [&](const plan::Merged& merged, const plan::Control* loop) -> std::optional<std::int64_t> {
    const plan::Kernel& kernel = plan_->kernels[merged.kernel];
    const auto is_possible = [&](const plan::Slots& space) {
      constexpr double max_elements = 0x1p44;
      double elements = 1;
      for (const plan::Slot extent : space)
        elements *= static_cast<double>(ir::from_word<std::int64_t>(scalars_[extent]));
      return std::abs(elements) <= max_elements;
    };
    if (!is_possible(kernel.produce.space)) return std::nullopt;
    plan::Slots needed = joined(kernel.produce.space, loop != nullptr ? loop->extras : plan::Slots{});
    if (const auto* sweep = std::get_if<plan::SweepSkeleton>(&kernel.skeleton)) {
      if (!std::ranges::all_of(sweep->records, is_possible, &plan::SweepSkeleton::Record::space)) return std::nullopt;
      for (const plan::SweepSkeleton::Record& record : sweep->records) extend(needed, record.space);
    }
    if (!std::ranges::all_of(needed, [&](plan::Slot slot) { return known.contains(slot); })) return std::nullopt;
    const auto bound = [&](std::size_t k) { return ir::from_word<std::int64_t>(scalars_[loop->extras[k]]); };
    return offer(merged, scalars_,
                 loop == nullptr       ? 1
                 : bound(0) < bound(1) ? rounds_between(bound(0), bound(1))
                                       : 0)
        .rounds;
  };
  return plan::to_string(*plan_, {[&](std::size_t kernel) { return kernels_[kernel].launcher->describe(); }, rounds});
}

}  // namespace keel::detail::runtime
