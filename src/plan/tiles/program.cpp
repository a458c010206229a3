#include "plan/tiles/program.hpp"

#include <algorithm>
#include <bit>

#include "analysis/operators.hpp"

namespace keel::detail::plan {

Bounds TileProgram::size_of(std::span<const Slot> space) const {
  Bounds size;
  for (const Slot extent : space)
    size = {std::min(size.least * extents.at(extent).least, Bounds::endless),
            std::min(size.most * extents.at(extent).most, Bounds::endless)};
  return size;
}

int TileProgram::items_for(std::span<const Slot> space) const {
  const std::int64_t wanted = std::max<std::int64_t>(ceil_div(size_of(space).most, team), 1);
  return wanted <= max_items ? static_cast<int>(wanted) : chunk_items;
}

int TileProgram::items_to_sort(std::span<const Slot> space) const {
  return static_cast<int>(
      std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(ceil_div(size_of(space).most, team), 1))));
}

bool TileProgram::folds_in_any_order(const Kernel& step, std::int64_t totals) const {
  if (!std::holds_alternative<FoldSkeleton>(step.skeleton)) return false;
  const analysis::OperatorTraits traits(step.combine.get(), step.value_types.size());
  const auto [first, end] = ordered_axes(step);
  return !traits.basic.empty() ||
         (traits.commutes && size_of(std::span(step.produce.space).first(end).subspan(first)).least >= totals);
}

std::int64_t TileProgram::trading_words() const {
  int items = 1;
  for (const Kernel& step : plan.kernels) {
    if (std::holds_alternative<LibraryCall>(step.skeleton)) items = std::max(items, items_to_sort(step.produce.space));
    if (is_of_whole_space(step) && !folds_in_any_order(step, team))
      items = std::max(items, items_for(step.produce.space));
  }
  return team > 1 ? std::int64_t{team} * (items | 1) + 1 : 0;
}

std::pair<std::size_t, std::size_t> ordered_axes(const Kernel& step) {
  if (const auto* fold = std::get_if<FoldSkeleton>(&step.skeleton)) return {fold->first_axis, fold->end_axis};
  const auto* scan = std::get_if<ScanSkeleton>(&step.skeleton);
  if (scan == nullptr) return {0, 0};
  return scan->axis ? std::pair{*scan->axis, *scan->axis + 1} : std::pair{std::size_t{0}, step.produce.space.size()};
}

bool is_of_whole_space(const Kernel& step) {
  return step.consume && ordered_axes(step) == std::pair{std::size_t{0}, step.produce.space.size()};
}

Slots shared_space(const Kernel& step) {
  const std::span space = step.produce.space;
  const auto [first, end] = ordered_axes(step);
  return is_of_whole_space(step) ? step.produce.space : joined(space.first(first), space.subspan(end));
}

}  // namespace keel::detail::plan
