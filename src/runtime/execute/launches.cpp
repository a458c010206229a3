// Queuing a kernel: finding room for its results, and gathering its arguments.
#include <algorithm>
#include <set>

#include "runtime/execute/frame.hpp"
#include "runtime/execute/replay.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::runtime {

using plan::Slot;

bool Executor::Frame::is_sole_holder(Slot slot) const {
  const int own_holds = replay_ != nullptr && replay_->holds(buffers_[slot]) ? 2 : 1;
  return buffers_[slot].use_count() == own_holds;
}

/// Gives a permute its targets: the very buffers it starts from if nothing else can see them, and else copies.
void Executor::Frame::prepare_targets(const plan::Kernel& kernel, const plan::Permute& permute,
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
    if (!is_read && is_sole_holder(into) && std::ranges::count(last_uses, into) > 0) {
      buffers_[target.slot] = buffers_[into];
      continue;
    }
    buffers_[target.slot] = destinations_.allocate(target.slot, bytes, kernel.source);
    if (bytes > 0 && !runtime_.is_dry_run())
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
  const Invocation accepted = executor_.offer(merged, scalars_, rounds_.offered);
  if (accepted.rounds == 0) return false;
  rounds_ = {rounds_.offered, accepted.rounds, accepted.probes};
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
    const Slot input = allocation.overwrites;
    const bool is_reused = input != ir::none && is_sole_holder(input) && buffers_[input]->capacity() > 0 &&
                           buffers_[input]->bytes() >= bytes;
    buffers_[allocation.slot] =
        is_reused ? buffers_[input] : destinations_.allocate(allocation.slot, bytes, allocation.source);
  }
  read_extents(kernel.produce.space, space_);
  for (const plan::Permute* permute : kernel.permutes()) prepare_targets(kernel, *permute, last_uses);
  if (const auto* filter = std::get_if<plan::FilterSkeleton>(&kernel.skeleton)) prepare_sides(number, *filter);
  if (kernel.consume) read_extents(kernel.consume->space, result_space_);
  const auto* call = std::get_if<plan::LibraryCall>(&kernel.skeleton);
  call != nullptr && call->destroys_input() ? queue_destroying(number, kernel.arguments[call->from[0]].slot, last_uses)
                                            : queue(number);
}

void Executor::Frame::queue_destroying(std::size_t number, Slot input, const plan::Slots& last_uses) {
  if (buffers_[input].use_count() == 1 && std::ranges::count(last_uses, input) > 0) return queue(number);
  const BufferPtr kept = buffers_[input];
  buffers_[input] = runtime_.pool().allocate(kept->bytes(), plan_.kernels[number].source);
  if (kept->bytes() > 0 && !runtime_.is_dry_run())
    runtime_.device().copy(buffers_[input]->address(), kept->address(), kept->bytes());
  queue(number);
  buffers_[input] = kept;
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
  Invocation invocation{parameters_, space_, result_space_, rounds_.taken, rounds_.probes};
  if (kernel.safety != plan::Safety::cannot_fail) {
    launches_ = std::max(launches_ + 1, 1U);
    invocation.records = runtime_.error_records().records();
    invocation.record_key = ErrorRecords::record_key(*status_, kernel.first_site, launches_);
  }
  const Prepared& prepared = executor_.kernels_[number];
  auto& [label, runs] = *prepared.runs;
  if (Monitor* const monitor = runtime_.monitor(); monitor != nullptr && !runtime_.is_dry_run())
    monitor->begin_kernel(label, bytes_touched(kernel));
  prepared.launcher->run(invocation);
  if (!runtime_.is_dry_run()) ++runs;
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
