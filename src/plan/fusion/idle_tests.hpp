// Drops the tests of edges that change no result, from the stage that a sweep runs near the edges.
//
//   select(i + 1 < n, select(i == n - 1, u[0], u[1]), 0)   →   select(i + 1 < n, u[1], 0)
//   i + 1 >= 0                                             →   true
#pragma once

#include "plan/fusion/interior.hpp"

namespace keel::detail::plan {

/// The stage has no loop. `min_extents` grows to what the result needs.
Stage without_idle_tests(const StageAxes& of, std::vector<std::int64_t>& min_extents);

}  // namespace keel::detail::plan
