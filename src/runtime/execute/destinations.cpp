#include "runtime/execute/destinations.hpp"

#include <algorithm>
#include <bit>

namespace keel::detail::runtime {
namespace {

bool has(const plan::Slots& slots, plan::Slot slot) { return std::ranges::find(slots, slot) != slots.end(); }

/// Adds the slots whose buffers a block may pass on to those of `origins`. A loop makes a new state in each round,
/// and which is the last is not known in time.
void follow_back(const plan::Plan& plan, const plan::Block& block, plan::Slots& origins) {
  for (std::size_t position = block.steps.size(); position-- > 0;) {
    const plan::Step& step = block.steps[position];
    if (const auto* alias = std::get_if<plan::Alias>(&step.action)) {
      if (has(origins, alias->to)) origins.push_back(alias->from);
    } else if (const auto* launch = std::get_if<plan::Launch>(&step.action)) {
      const plan::Kernel& kernel = plan.kernels[launch->kernel];
      for (const plan::Permute* permute : kernel.permutes()) {
        for (std::size_t k = 0; k < permute->into.size(); ++k) {
          if (has(origins, kernel.arguments[permute->targets[k]].slot) && has(step.last_uses, permute->into[k]))
            origins.push_back(permute->into[k]);
        }
      }
    } else if (const auto* control = std::get_if<plan::Control>(&step.action);
               control != nullptr && control->op == Op::branch) {
      for (const ir::Id id : control->blocks) {
        const plan::Block& side = plan.blocks[id];
        for (std::size_t k = 0; k < control->results.size(); ++k) {
          if (has(origins, control->results[k].slot)) origins.push_back(side.results[k].slot);
        }
        follow_back(plan, side, origins);
      }
    }
  }
}

/// An atomic update of a small element rewrites the aligned word around it, which must not be the caller's other data.
bool atomics_may_reach_outside(const plan::Plan& plan, const Device& device, Destination destination) {
  constexpr int word = 4;
  if (destination.address % word == 0 && destination.bytes % word == 0) return false;
  return device.target().permutes_with_atomics && std::ranges::any_of(plan.kernels, [](const plan::Kernel& kernel) {
           return std::ranges::any_of(kernel.permutes(), &plan::Permute::collides);
         });
}

}  // namespace

void Destinations::find_origins(const plan::Plan& plan, std::span<const Destination> destinations) {
  for (std::size_t k = 0; k < destinations.size(); ++k) {
    Offer& offer = offers_.emplace_back(Offer{destinations[k]});
    if (offer.destination.bytes == 0 || atomics_may_reach_outside(plan, pool_.device(), offer.destination)) continue;
    offer.origins.push_back(plan.blocks[0].results[k].slot);
    follow_back(plan, plan.blocks[0], offer.origins);
  }
}

BufferPtr Destinations::allocate(plan::Slot slot, std::int64_t bytes, Location source) {
  for (Offer& offer : offers_) {
    if (offer.destination.bytes != bytes || !has(offer.origins, slot)) continue;
    offer.origins.clear();
    return pool_.borrow(std::bit_cast<const void*>(offer.destination.address), bytes, nullptr);
  }
  return pool_.allocate(bytes, source);
}

BufferPtr Destinations::keep(std::size_t result, const BufferPtr& buffer, std::int64_t bytes) const {
  constexpr std::int64_t page = 4096;
  const bool is_mostly_unused = buffer->bytes() > page && bytes < buffer->bytes() / 4;
  if (!buffer->is_live() && !is_mostly_unused) return buffer;
  if (!offers_.empty() && offers_[result].destination.address == buffer->address()) return buffer;
  BufferPtr copy = pool_.allocate(bytes, {});
  if (bytes > 0) pool_.device().copy(copy->address(), buffer->address(), bytes);
  return copy;
}

}  // namespace keel::detail::runtime
