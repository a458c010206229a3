// Choosing the team of a tile program, and where its locals live.
#pragma once

#include "analysis/assumptions.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::plan {

/// A result of a tile program.
struct Output {
  Slot slot = 0;
  ir::Id local = ir::none;  // Unless it is a scalar.
  Slots shape;
};

/// What is known of the number of rows, and of the last extent of their space.
struct Rows {
  std::function<bool(std::int64_t)> are_at_least, last_extent_is_at_least;
};

/// Gives the reason if no team suits the program, or if it is better batched.
std::optional<std::string_view> choose_team(TileProgram& program, std::span<const Output> outputs, const Rows& rows,
                                            const tuning::Target& target, const tuning::Options& options);

/// Gives a program a team of that size. Its results that are arrays become whole outputs. False if a local does not
/// fit the chip.
bool take_team(TileProgram& program, std::span<const Output> outputs, int team, const tuning::Target& target);

}  // namespace keel::detail::plan
