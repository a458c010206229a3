// Finds the loads of a stage that, over a run of consecutive elements, read consecutive addresses.
//
// Those can be done for the whole run at once, as wide loads, ahead of the arithmetic.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/accesses.hpp"
#include "plan/kernel.hpp"

namespace keel::detail::codegen {

/// The most elements in a run: the bytes of one wide load.
constexpr int longest_run = 16;

/// Element j of a run reads `base + shift + j` of a buffer, for some shifts from `least` to `most`.
struct Stream {
  ir::Id buffer = 0;  // An `argument` instruction.
  ir::Id base = 0;    // A value of the function, as it is for the run's first element.
  std::int64_t least = 0, most = 0;
  std::map<ir::Id, std::int64_t> shifts{};  // By load.
};

/// What remains of a stream's `base` without the multiples of a run, if runs and rows all start at such multiples.
/// Nothing unless that is a constant.
std::optional<std::int64_t> offset_in_run(const plan::Kernel& kernel, const plan::Stage& stage,
                                          const analysis::Accesses& accesses, const Stream& stream);

/// `within_row` promises that a run never crosses the end of the last axis. Loads whose shifts lie no more than
/// `max_span` apart share a stream.
std::vector<Stream> find_streams(const plan::Stage& stage, bool within_row, std::int64_t max_span);

/// A load at `position >> shift`, as of the word that holds an element's bit. A run touches at most two places.
struct SharedLoad {
  ir::Id load = 0;
  ir::Id position = 0;  // It grows by one from each element of a run to the next.
  ir::Word shift = 0;
};

std::vector<SharedLoad> find_shared_loads(const plan::Stage& stage, bool within_row);

/// The loads of a map whose addresses are consecutive down a column, and not along a row.
ir::Ids gathered_loads(const plan::Kernel& kernel);

/// What those load for one element.
int gathered_bytes(const plan::Kernel& kernel);

/// Whether the stage looks at coordinates that take a division to find.
bool needs_coordinates(const plan::Stage& stage);

}  // namespace keel::detail::codegen
