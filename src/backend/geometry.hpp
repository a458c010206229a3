// An array seen as [outer, length, inner], where an operator runs along the middle.
#pragma once

#include <cstdint>
#include <span>

#include "support/host_memory.hpp"

namespace keel::detail::backend {

struct Geometry {
  Geometry(std::span<const std::int64_t> space, std::size_t first_axis, std::size_t end_axis)
      : outer(element_count(space.first(first_axis), {})),
        length(element_count(space.first(end_axis).subspan(first_axis), {})),
        inner(element_count(space.subspan(end_axis), {})) {}

  [[nodiscard]] std::int64_t size() const { return outer * length * inner; }

  std::int64_t outer, length, inner;
};

}  // namespace keel::detail::backend
