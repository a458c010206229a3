// The plan: steps over numbered scalars and buffers. Extents are scalars like any other, so it serves every size.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/graph.hpp"
#include "plan/kernel.hpp"
#include "plan/options.hpp"

namespace keel::detail::plan {

struct Place {
  Slot slot = 0;
  bool on_host = false;
};

using Places = std::vector<Place>;

/// One kernel that does the work of several launches in a row. Whether it runs in their place depends on the sizes.
struct Merged {
  std::size_t kernel = 0;
  std::size_t steps = 0;
  std::vector<Slots> shapes{};                   // That must equal the kernel's space.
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
  Places initial{};
  Places results{};
  Slots handed_over{};  // Initial buffers that nothing else needs, and that the first round may update in place.

  /// Whether a loop's rounds need nothing from the device but a test's verdict, and do not use their index. Once they
  /// leave the host's state as it was, each then queues the same work.
  bool is_steady = false;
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
  Places parameters{};
  std::vector<Step> steps{};
  Places results{};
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
  std::vector<ir::Site> sites;

  /// Whether garbage from a failed run could keep it running for ever.
  bool has_loops = false;
};

/// What the planner needs to know of a device.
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
};

/// What can be dumped: the graph as it was traced, and what each pass leaves.
inline constexpr std::array<std::string_view, 10> pass_names{
    "trace",          "simplify",          "lower",          "prune",        "delay_updates", "schedule",
    "merge_launches", "find_steady_loops", "find_last_uses", "assign_safety"};

/// Is called after each pass, with a way to print the program.
using Observer = std::function<void(std::string_view pass, const std::function<std::string()>& print)>;

/// Runs the passes, in the order that passes.cpp lists them.
Plan make_plan(const ir::Graph& graph, const Target& target, const Options& options, const Observer& observer);

/// The plan for people. `strategy` says how the device runs each kernel.
std::string to_string(const Plan& plan, const std::function<std::string(std::size_t kernel)>& strategy);

}  // namespace keel::detail::plan
