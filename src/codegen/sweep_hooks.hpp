// The generated part of a sweep, for any target. It is all macros, so that the skeleton decides where cells are kept.
//
//   FOR_EACH_FIELD(X)      X(field, type), and FOR_EACH_SPREAD(X) likewise for those that neighbours read
//   FOR_EACH_LOADED(X)     X(field, type, array), and FOR_EACH_STORED(X) likewise
//   FOR_EACH_SWAP(X)       X(field, field, type), to be done in turn after each round
//   STEP_INTERIOR(phase)   computes one cell, from `args`, `this_round`, its `flat` index and its coordinates `c[3]`
//   STEP_EDGE(phase)       the same for a cell that may lie near an edge
//
// A step reads with the skeleton's AT(field, dz, dy, dx), and writes with SET(field, value).
// Skeletons have three axes. A space of rank 1 has only x, and one of rank 2 has z and x.
#pragma once

#include <array>
#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

std::string sweep_hooks(const plan::SweepSkeleton& sweep);

/// Three values from one for each axis of a space.
template <class T>
std::array<T, 3> on_three_axes(std::span<const T> values, const T& filler) {
  return {values.size() > 1 ? values[0] : filler, values.size() > 2 ? values[1] : filler, values.back()};
}

}  // namespace keel::detail::codegen
