// The generated part of a sweep, for any target. It is nearly all macros, so that the skeleton decides where cells are
// kept.
//
//   FOR_EACH_TILE_FIELD(X) X(field, type), and FOR_EACH_SPREAD(X) likewise for those that neighbours read
//   FOR_EACH_LOADED(X)     X(field, type, array, shortfall in z, y and x), and FOR_EACH_STORED(X) likewise
//   FOR_EACH_SWAP(X)       X(field, field, type), to be done in turn after each round
//   REACH(phase, axis, side)    how far a phase reads, towards BEFORE or AFTER; REACH_field(...) for one field
//   SPOILED(phase, axis, side)  the sum of that over the phases up to this one
//   STEP_INTERIOR(phase)   computes one cell, from `args`, the rounds `done` and its coordinates `c[3]`
//   STEP_EDGE(phase)       the same for a cell that may lie near an edge
//   locate_probe           the coordinates at which a probe reads
//   RECORD_PROBE(probe)    stores what a probe reads, once a round's phases are over
//   record_totals          stores what is made of a round's folds
//
// A step reads with the skeleton's AT(field, dz, dy, dx), and writes with SET(field, value). With FOLDS, the last phase
// gives a `Value` to ADD(value). Skeletons have three axes. A space of rank 1 has only x, and one of rank 2 has z and
// x.
#pragma once

#include <array>
#include <span>
#include <string>

#include "plan/kernel.hpp"

namespace keel::detail::codegen {

std::string sweep_hooks(const plan::Kernel& kernel);

/// Three values from one for each axis of a space.
template <class T>
std::array<T, 3> on_three_axes(std::span<const T> values, const T& filler) {
  return {values.size() > 1 ? values[0] : filler, values.size() > 2 ? values[1] : filler, values.back()};
}

/// How far a phase reads any field, or one field.
std::array<plan::Margins, 3> reach_of(const plan::SweepSkeleton::Phase& phase,
                                      std::optional<ir::Id> field = std::nullopt);

/// Whether any phase reads a field at another cell than its own.
bool spreads(const plan::SweepSkeleton& sweep, ir::Id field);

}  // namespace keel::detail::codegen
