// The plan: steps over numbered scalars and buffers. Extents are scalars like any other, so it serves all sizes of
// which its assumptions hold.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/graph.hpp"
#include "plan/kernel.hpp"
#include "tuning/options.hpp"
#include "tuning/target.hpp"

namespace keel::detail::plan {

/// A scalar on the host, or a buffer on the device.
struct Variable {
  Slot slot = 0;
  bool on_host = false;
};

using Variables = std::vector<Variable>;

/// One kernel that does the work of one or more launches in a row. Whether it runs in their place depends on the sizes.
struct Merged {
  std::size_t kernel = 0;
  std::size_t steps = 0;
  std::vector<std::pair<Slot, Slot>> renames{};  // Afterwards the second of each has the buffer of the first.
  Slots last_uses{};                             // Of all the steps.
};

struct Launch {
  std::size_t kernel = 0;
  std::optional<Merged> merged{};  // Of this step and those after it.
};

/// Scalar code on the host.
struct Compute {
  ir::FunctionPtr function;
  Slots arguments;
  Slots results;
  Location source;
};

/// Copies a scalar between the host and a buffer. Reading back waits for the device.
struct Transfer {
  Slot from = 0;
  Slot to = 0;
  Type type = Type::boolean;
  bool to_host = false;
};

/// Two slots share one buffer.
struct Alias {
  Slot from = 0;
  Slot to = 0;
};

/// A branch or loop, as `ir::Control`. The extras are on the host, as is the result of a while loop's test.
struct Control {
  Op op = Op::branch;
  std::array<ir::Id, 2> blocks{};
  Slots extras{};
  Variables initial{};
  Variables results{};
  Slots handed_over{};  // Initial buffers that nothing else needs, and that the first round may update in place.

  /// Whether a loop's rounds need nothing from the device but a test's condition, and the host does nothing with their
  /// index. Once they leave the host's state as it was, each then queues the same work.
  bool is_replayable = false;
  /// Whether kernels add a word of the device's, in the index's buffer, to the index. A replay counts its rounds there.
  bool has_round_offset = false;
  Location source{};
  std::vector<Remark> remarks{};
};

/// Moves elements between ranks. It waits for the device, and for them.
struct Exchange {
  ir::Exchange how;
  Slots from, to, shape;
  std::vector<Type> types;
  Slots extras;  // Scalars on the host for a fetch, and a buffer for a route.
  Location source;
};

struct Step {
  std::variant<Launch, Compute, Transfer, Alias, Control, Exchange> action;
  Slots last_uses{};  // Buffers that go back to the pool after it.
};

struct Block {
  Variables parameters{};
  std::vector<Step> steps{};
  Variables results{};
  Slots held_for_results{};  // Buffers that it lets go of when it ends.
};

struct Plan {
  struct Result {
    Type type = Type::boolean;
    Slots shape;
  };

  std::vector<Block> blocks;  // The first is the program's own.
  std::vector<Result> results;
  std::vector<Kernel> kernels;

  /// What the scalars hold before the first step. There are as many buffers.
  std::vector<ir::Word> initial_scalars;
  Slots constants;  // Those of them that no step sets.

  /// From the program's parameters to whether the plan's assumptions hold, and to the `precomputed` scalars.
  ir::FunctionPtr entry;
  Slots precomputed;

  std::vector<ir::Site> sites;

  /// Whether garbage from a failed run could keep it running for ever.
  bool has_loops = false;
};

/// What can be dumped: the graph as it was traced, and what each pass leaves.
inline constexpr auto pass_names = std::to_array<std::string_view>({"trace",
                                                                    "expand_calls",
                                                                    "lower_stencils",
                                                                    "specialise",
                                                                    "simplify",
                                                                    "prune",
                                                                    "remove_checks",
                                                                    "split_nests",
                                                                    "plan_nests",
                                                                    "predicate_writes",
                                                                    "lower_updates",
                                                                    "hoist_folds",
                                                                    "lower_contractions",
                                                                    "plan_rows",
                                                                    "hoist_invariants",
                                                                    "defer_accumulators",
                                                                    "sink_indices",
                                                                    "lower",
                                                                    "delay_updates",
                                                                    "schedule",
                                                                    "merge_launches",
                                                                    "call_library_folds",
                                                                    "tile_nested_folds",
                                                                    "find_replayable_loops",
                                                                    "find_last_uses",
                                                                    "reuse_state",
                                                                    "alternate_directions",
                                                                    "assign_safety"});

/// Is called after each pass, with a way to print the program.
using Observer = std::function<void(std::string_view pass, const std::function<std::string()>& print)>;

/// Runs the passes, in the order that passes.cpp lists them. The plan suits a call with `arguments`, which has a word
/// for each parameter, and all calls like it.
Plan make_plan(const ir::Graph& graph, std::span<const ir::Word> arguments, const tuning::Target& target,
               const tuning::Options& options, const Observer& observer);

/// What a device makes of a plan, for `explain`.
struct Choices {
  std::function<std::string(std::size_t kernel)> strategy = [](std::size_t) { return "any strategy"; };
  /// How many rounds of `loop`, if there is one, a merged kernel takes at once. It is 0 if the kernel does not run, and
  /// nothing if that depends on sizes that only a run finds.
  std::function<std::optional<std::int64_t>(const Merged&, const Control* loop)> rounds =
      [](const Merged&, const Control*) { return std::nullopt; };
};

/// The plan for people.
std::string to_string(const Plan& plan, const Choices& choices = {});

}  // namespace keel::detail::plan
