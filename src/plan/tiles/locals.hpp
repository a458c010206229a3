// Giving each buffer of a tile program a local.
#pragma once

#include "plan/fusion/fuser.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::plan {

/// Does once what the executor does in each run: a permute or a loop takes over the buffer that it starts from if
/// nothing else holds that, and otherwise a step copies it. Gives the local of each result. The parameters after the
/// first `supplied` are arrays with any elements.
ir::Ids assign_locals(TileProgram& program, const Decisions& decisions, std::size_t supplied);

/// Adds a step that copies one local to another, at the end of a block. Both have that shape.
void append_copy(TileProgram& program, std::vector<Step>& steps, ir::Id from, ir::Id to, const Slots& shape);

}  // namespace keel::detail::plan
