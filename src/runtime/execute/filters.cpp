// Room for the results of a filter, whose size only the device finds out.
#include "runtime/execute/frame.hpp"

namespace keel::detail::runtime {
namespace {

/// The argument of each buffer that a filter fills, and whether it is on the side that is kept.
std::vector<std::pair<ir::Id, bool>> sides_of(const plan::FilterSkeleton& filter) {
  std::vector<std::pair<ir::Id, bool>> sides;
  for (std::size_t k = 0; k < filter.kept.size(); ++k) {
    if (filter.kept[k] != ir::none) sides.emplace_back(filter.kept[k], true);
    if (filter.rest[k] != ir::none) sides.emplace_back(filter.rest[k], false);
  }
  return sides;
}

}  // namespace

/// Each side gets room for all elements, so that one pass does. If that would take most of the memory that is left, a
/// first pass only counts.
void Executor::Frame::prepare_sides(std::size_t number, const plan::FilterSkeleton& filter) {
  const plan::Kernel& kernel = plan_.kernels[number];
  const auto sides = sides_of(filter);
  const std::int64_t size = space_[0];
  const auto allocate = [&](std::int64_t kept, std::int64_t rest) {
    for (const auto& [id, is_kept] : sides) {
      const plan::Argument& side = kernel.arguments[id];
      buffers_[side.slot] =
          destinations_.allocate(side.slot, (is_kept ? kept : rest) * size_of(side.type), kernel.source);
    }
  };
  std::int64_t element_bytes = 0;
  for (const auto& side : sides) element_bytes += size_of(kernel.arguments[side.first].type);
  if (sides.empty() || runtime_.is_dry_run() || size <= runtime_.pool().bytes_left() / 2 / element_bytes) {
    try {
      return allocate(size, size);
    } catch (const OutOfMemory&) {
      // Other processes or contexts have the memory.
    }
  }

  allocate(0, 0);
  queue(number);
  check_failures();
  std::int64_t kept = 0;
  runtime_.device().download(&kept, buffers_[kernel.arguments[filter.count].slot]->address(), 0, sizeof kept);
  allocate(kept, size - kept);
}

}  // namespace keel::detail::runtime
