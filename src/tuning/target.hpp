// What the planner needs to know of a device.
#pragma once

#include <cstdint>
#include <functional>

#include "ir/routines.hpp"

namespace keel::detail::tuning {

struct Target {
  /// Whether a scatter whose elements collide is done by atomic operations on single fields. If not, it handles any
  /// operator, in order.
  bool permutes_with_atomics = true;

  /// The room it has for the targets of a scatter that atomics do not suit. It handles any operator if they fit.
  std::int64_t locked_bytes = 0;

  /// Whether it has `double`s, and atomic operations on 64 bits.
  bool has_wide_numbers = true;

  /// Whether the device can repeat a loop's rounds, and run its test, without the host.
  bool replays_loops = false;

  /// Whether it can run one of the routines that only passes make, other than a sort. Asking may open a library.
  std::function<bool(const ir::Routine&)> offers = [](const ir::Routine&) { return false; };

  /// The matrix products that its routine does faster than fused code.
  struct Products {
    std::int64_t min_side = 5;          // Of the result.
    std::int64_t min_long_side = 4;     // If the sums are long, of each side of it.
    std::int64_t long_sum = 1024;       // The terms from which a sum is long.
    std::int64_t min_work = 1 << 25;    // Multiplications in all.
    std::int64_t min_unrolled_row = 1;  // A sum of few terms is written out, if the result's rows are this long.
    std::int64_t wanted_tiles = 512;    // Long sums are cut into pieces until there are this many tiles of results.
  } products{};

  /// Set for the plan of a tile program, which may have to compute what it has no room to keep.
  struct Recomputing {
    bool nested_folds = false;  // Whether a map with a nested fold is inlined as any other.
    bool freely = false;        // Whether a map that several operations read may be expensive.
  } recomputes{};

  /// What can run a tile program.
  struct Teams {
    static constexpr std::int64_t max_sorted = 1 << 14;  // Elements.

    int max_size = 1;             // Threads.
    int warp = 1;                 // Up to so many need no barrier of a whole group, so a group can have several teams.
    int lanes = 1;                // On the CPU, the most rows that a core runs side by side.
    std::int64_t chip_bytes = 0;  // Of a group's shared memory, or of a core's stack.
    std::int64_t max_chip_bytes = 0;  // Of a group that has a processor to itself, if that is more.
    std::int64_t threads = 0;         // That keep the device busy.
  } teams{};
};

}  // namespace keel::detail::tuning
