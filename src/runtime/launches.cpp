// Queuing a kernel: finding room for its results, and gathering its arguments.
#include <algorithm>
#include <set>

#include "runtime/frame.hpp"
#include "runtime/replay.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {

using plan::Slot;

/// Gives a permute its targets: the very buffers it starts from if nothing else can see them, and else copies.
void Executor::Frame::prepare_targets(const plan::Kernel& kernel, const plan::PermuteSkeleton& permute,
                                      const plan::Slots& last_uses) {
  read_extents(permute.shape, result_space_);
  for (std::size_t k = 0; k < permute.targets.size(); ++k) {
    const plan::Argument& target = kernel.arguments[permute.targets[k]];
    const std::int64_t bytes = element_count(result_space_, kernel.source) * size_of(target.type);
    if (permute.into.empty()) {
      buffers_[target.slot] = runtime_.pool().allocate(bytes, kernel.source);
      continue;
    }
    const Slot into = permute.into[k];
    const bool is_read = std::ranges::any_of(kernel.arguments, [&](const plan::Argument& argument) {
      return argument.role == plan::Argument::Role::read && argument.slot == into;
    });
    const int own_holds = replay_ != nullptr && replay_->holds(buffers_[into]) ? 2 : 1;
    if (!is_read && buffers_[into].use_count() == own_holds && std::ranges::count(last_uses, into) > 0) {
      buffers_[target.slot] = buffers_[into];
      continue;
    }
    buffers_[target.slot] = destinations_.allocate(target.slot, bytes, kernel.source);
    if (bytes > 0 && !runtime_.is_rehearsing())
      runtime_.device().copy(buffers_[target.slot]->address(), buffers_[into]->address(), bytes);
  }
}

/// If the kernel would only copy whole buffers, its outputs share them instead.
bool Executor::Frame::share_whole_crops(const plan::Kernel& kernel) {
  read_extents(kernel.produce.space, space_);
  for (const plan::Kernel::Crop& crop : kernel.crops) {
    read_extents(crop.shape, result_space_);
    if (result_space_ != space_) return false;
  }
  for (const plan::Kernel::Crop& crop : kernel.crops) buffers_[crop.to] = buffers_[crop.from];
  return true;
}

void Executor::Frame::perform(const plan::Launch& launch, const plan::Step& step) {
  this->launch(launch.kernel, step.last_uses);
}

bool Executor::Frame::launch_merged(const plan::Merged& merged) {
  const plan::Kernel& kernel = plan_.kernels[merged.kernel];
  read_extents(kernel.produce.space, space_);
  for (const plan::Slots& shape : merged.shapes) {
    read_extents(shape, result_space_);
    if (result_space_ != space_) return false;
  }
  if (element_count(space_, kernel.source) == 0) return false;

  const auto* sweep = std::get_if<plan::SweepSkeleton>(&kernel.skeleton);
  const bool repeats = sweep != nullptr && !sweep->swaps.empty() && is_settled(*rounds_.body);
  const std::int64_t taken =
      executor_.kernels_[merged.kernel].launcher->rounds_to_take(space_, repeats ? rounds_.most : 1);
  if (taken == 0) return false;
  rounds_.taken = taken;
  launch(merged.kernel, merged.last_uses);
  for (const auto& [from, to] : merged.renames) buffers_[to] = std::move(buffers_[from]);
  return true;
}

void Executor::Frame::launch(std::size_t number, const plan::Slots& last_uses) {
  const plan::Kernel& kernel = plan_.kernels[number];
  if (!kernel.crops.empty() && share_whole_crops(kernel)) return;
  for (const plan::Kernel::Allocation& allocation : kernel.allocations) {
    read_extents(allocation.shape, space_);
    const std::int64_t bytes = element_count(space_, allocation.source) * size_of(allocation.type);
    buffers_[allocation.slot] = destinations_.allocate(allocation.slot, bytes, allocation.source);
  }
  read_extents(kernel.produce.space, space_);
  if (const auto* permute = std::get_if<plan::PermuteSkeleton>(&kernel.skeleton))
    prepare_targets(kernel, *permute, last_uses);
  if (const auto* siblings = std::get_if<plan::SiblingSkeleton>(&kernel.skeleton)) {
    for (const plan::SiblingSkeleton::Part& part : siblings->parts) prepare_targets(kernel, part.permute, last_uses);
  }
  if (const auto* filter = std::get_if<plan::FilterSkeleton>(&kernel.skeleton)) prepare_sides(number, *filter);
  if (kernel.consume) read_extents(kernel.consume->space, result_space_);
  queue(number);
}

void Executor::Frame::queue(std::size_t number) {
  const plan::Kernel& kernel = plan_.kernels[number];
  // A fold or filter of nothing still has results to write, and segments still have offsets to check.
  const bool has_work = element_count(space_, kernel.source) > 0 ||
                        (kernel.consume && element_count(result_space_, kernel.source) > 0) ||
                        std::holds_alternative<plan::SegmentedFoldSkeleton>(kernel.skeleton) ||
                        std::holds_alternative<plan::FilterSkeleton>(kernel.skeleton);
  if (!has_work) return;

  parameters_.clear();
  for (const plan::Argument& argument : kernel.arguments) {
    const bool is_scalar = argument.role == plan::Argument::Role::scalar;
    parameters_.push_back(is_scalar ? Parameter{scalars_[argument.slot]} : buffers_[argument.slot]->parameter());
  }
  Invocation invocation{parameters_, space_, result_space_, rounds_.first, rounds_.taken};
  if (kernel.safety != plan::Safety::cannot_fail) {
    launches_ = std::max(launches_ + 1, 1U);
    invocation.records = runtime_.ledger().records();
    invocation.ticket = Ledger::ticket(*outcome_, kernel.first_site, launches_);
  }
  const Prepared& prepared = executor_.kernels_[number];
  auto& [label, runs] = *prepared.runs;
  if (Monitor* const monitor = runtime_.monitor(); monitor != nullptr && !runtime_.is_rehearsing())
    monitor->begin_kernel(label, bytes_touched(kernel));
  prepared.launcher->run(invocation);
  if (!runtime_.is_rehearsing()) ++runs;
  if (replay_ != nullptr) replay_->count(runs);
}

std::int64_t Executor::Frame::bytes_touched(const plan::Kernel& kernel) const {
  std::set<std::pair<const Buffer*, plan::Argument::Role>> seen;
  std::int64_t bytes = 0;
  for (const plan::Argument& argument : kernel.arguments) {
    const Buffer* const buffer = buffers_[argument.slot].get();
    if (argument.role != plan::Argument::Role::scalar && seen.emplace(buffer, argument.role).second)
      bytes += buffer->bytes();
  }
  return bytes;
}

}  // namespace keel::detail::runtime
