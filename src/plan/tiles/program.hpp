// A tile program: the plan of a nest's region, which one *team* runs from start to end for one index, its *row*.
//
// It is made as any plan is. Each kernel of it is a *step*, which the team runs as a loop. Each scalar is a variable
// that every thread has, and each buffer a *local*: an array in registers, on the chip, or in memory.
#pragma once

#include <map>

#include "plan/plan.hpp"

namespace keel::detail::plan {

struct Local {
  enum class Home : std::uint8_t {
    registers,  // Element e * team + rank is in register e of the thread with that rank, which alone uses it.
    chip,       // Shared memory, or for a team of one its own.
    scratch,
    input,
    output,
    whole_output,  // An output as one array, in which each row writes places of its own choice.
  };

  Type type = Type::boolean;
  std::int64_t capacity = 0;
  Home home = Home::chip;
  std::int64_t place = 0;  // The number of an input or an output, or the offset in a row's scratch.
};

/// What is known of an extent, or of a product of them.
struct Bounds {
  /// Stands for any number from itself on. Only a fold of one axis can go through so many.
  static constexpr std::int64_t endless = std::int64_t{1} << 31;

  std::int64_t least = 1, most = 1;
};

struct TileProgram {
  /// Its steps are maps, folds, scans, permutes in place, and sorts. Its results are in the outputs.
  Plan plan;

  struct Scalar {
    Type type = Type::boolean;
    bool is_per_lane = true;  // Whether the rows that a core runs side by side may differ in it.
  };

  std::map<Slot, Scalar> scalars;
  std::map<Slot, Bounds> extents;
  std::vector<Local> locals;
  std::map<Slot, ir::Id> local_of;

  Slots indices;  // Of the row.
  Slots given;    // The scalars that the kernel's producer gives.

  /// For each output: whether the rows are its last axes. Neighbouring rows then write neighbouring elements.
  std::vector<bool> has_rows_last;

  int team = 1;             // Threads.
  int threads = 1;          // Of a group, which may have several teams.
  int resident_groups = 1;  // That a processor must have registers for.
  int chunk_items = 8;      // The elements that a thread takes at once, where it cannot take all of its own.
  int lanes = 1;            // Rows that a core runs side by side.
  bool has_warps = false;   // Whether some threads can trade values without a barrier.
  bool diverges = false;    // Whether rows may differ in their extents, branches or rounds.
  std::int64_t large_shared_bytes = 0;  // If a group needs more shared memory than it gets without asking.
  std::int64_t scratch_bytes = 0;       // For each row.

  /// Whether elements that are loaded at the same time belong to one row, and not to neighbouring rows.
  [[nodiscard]] bool reads_along_rows() const { return team >= 16 || (threads == 1 && lanes == 1); }

  [[nodiscard]] const Local& local(Slot slot) const { return locals[local_of.at(slot)]; }
  [[nodiscard]] Bounds size_of(std::span<const Slot> space) const;

  /// The elements of a space that each thread takes at once. If they do not cover it, the team goes chunk by chunk.
  [[nodiscard]] int items_for(std::span<const Slot> space) const;
  [[nodiscard]] bool is_one_chunk(std::span<const Slot> space) const {
    return size_of(space).most <= std::int64_t{team} * items_for(space);
  }

  /// The same for a sort, which takes a power of two and one chunk.
  [[nodiscard]] int items_to_sort(std::span<const Slot> space) const;

  /// Whether each of so many threads or lanes can fold any of a step's elements into a total of its own: from a neutral
  /// value, or from its first element if the operator commutes.
  [[nodiscard]] bool folds_in_any_order(const Kernel& step, std::int64_t totals) const;

  /// The words of shared memory through which a team's threads trade values.
  [[nodiscard]] std::int64_t trading_words() const;
};

/// A core that runs one row folds it into so many totals.
inline constexpr int vector_parts = 16;

/// The most elements of a local that a thread keeps in registers.
inline constexpr int max_items = 32;

/// The axes of a step's space that it goes along in order, from the first below the second. None unless it is a fold or
/// a scan.
std::pair<std::size_t, std::size_t> ordered_axes(const Kernel& step);

/// Whether it folds or scans its whole space, which takes the team together. Otherwise a thread takes a whole line.
bool is_of_whole_space(const Kernel& step);

/// The space whose elements the threads of a team share out.
Slots shared_space(const Kernel& step);

}  // namespace keel::detail::plan
