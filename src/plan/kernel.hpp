// A kernel: a skeleton, and the fused scalar code around it.
//
// A producer computes each element that goes into the skeleton, and a consumer does what is to be done with each that
// comes out. Either may store any number of arrays. Nothing here depends on the sizes of a run.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/edges.hpp"
#include "ir/function.hpp"
#include "ir/routines.hpp"

namespace keel::detail::plan {

/// A number that names both a scalar on the host and a buffer on the device.
using Slot = ir::Id;
using Slots = ir::Ids;

/// What an `argument` instruction of a kernel's functions stands for.
struct Argument {
  enum class Role : std::uint8_t { scalar, read, write };
  Role role = Role::scalar;
  Type type = Type::boolean;
  Slot slot = 0;
};

/// Scalar code that runs once for each index of a space.
struct Stage {
  /// Its parameters are the flat index, the coordinates, and what the skeleton gives it. Its results are what it
  /// gives the skeleton, a value for each of `outputs`, and the index to store them at if it is `displaced`. Its
  /// loads take flat indices.
  ir::FunctionPtr function;
  Slots space{};
  ir::Ids outputs{};  // Arguments.
  bool displaced = false;

  [[nodiscard]] std::size_t given() const { return function->parameters().size() - 1 - space.size(); }
  [[nodiscard]] std::size_t yields() const { return function->results().size() - outputs.size() - (displaced ? 1 : 0); }
};

using analysis::Margins;

/// What a stage comes to away from the edges of its space, where it need not test for them.
struct Interior {
  Stage stage;
  std::vector<Margins> margins;  // For each axis.

  /// A space of three axes or more has many elements near one edge. For those, the stage away from the ends of any row,
  /// and the stage for the ends of a row that is near no other edge.
  std::optional<Stage> mid_row{}, row_ends{};
};

/// Why something was not fused, merged or replayed, for `explain`.
struct Remark {
  std::string text;
  Location source;
};

/// The producer alone.
struct MapSkeleton {};

/// A map with nested folds, which are loops of each element's own thread.
struct NestedSkeleton {
  // The lengths of the outermost ones.
  ir::Ids length_arguments{};
  std::int64_t fixed_length = 0;
  bool lengths_vary = false;  // Some length is worked out in the kernel.
};

/// Combines along some axes of the producer's space. The consumer is given whether there was any element, and
/// their fold.
struct FoldSkeleton {
  std::size_t first_axis = 0;
  std::size_t end_axis = 0;
};

/// The same for each segment of the last axis. `check_offsets` runs over the k + 1 offsets, and may fail.
struct SegmentedFoldSkeleton {
  ir::Id offsets = 0;  // An argument.
  Stage check_offsets;
  bool allows_empty = false;
};

/// Combines along one axis, or else along the whole space in row-major order. The consumer is given the fold of the
/// elements before its own, which means nothing for the first, and the fold up to and including its own.
struct ScanSkeleton {
  std::optional<std::size_t> axis;
  bool restarts = false;  // Whether the last field of a value is a flag that makes `combine` ignore its left side.
};

/// A permute: each value is combined into the `targets` (arguments) at a flat index, unless that is -1.
struct Permute {
  ir::Ids targets;
  Slots into;   // What the targets hold at first. Empty if that does not matter.
  Slots shape;  // Of the targets.
  bool collides = true, may_skip = true;

  // Only if it collides, and has an operator:
  ir::Ids extents{};        // Arguments with the shape.
  std::vector<Op> basic{};  // As in `OperatorTraits`.
  bool counts = false;      // Whether each element adds 1 to one integer, so that a group's own counts fit 32 bits.
};

/// The producer gives an index for each part, and then a value with the fields of all parts. Further fields belong to
/// folds of everything, whose totals the consumer is given. Only a GPU has those, or several parts, which all collide.
struct PermuteSkeleton {
  std::vector<Permute> parts;
};

/// A routine on whole buffers, with no fused code. All are arguments: a `Call` node's inputs, results and extras.
struct LibraryCall {
  ir::Routine routine;
  ir::Ids from, to, sizes;

  [[nodiscard]] bool destroys_input() const;
};

/// The producer gives a `bool` and a value. The values where it is true go to `kept` in order, and the others to
/// `rest`. These have an argument for each field, or `none` where nothing needs it.
struct FilterSkeleton {
  ir::Ids kept, rest;
  ir::Id count = 0;  // The argument that gets the number of those kept.
};

/// Maps that read each other's results only nearby, so that they can all run on one tile. If they are the body of a
/// counted loop, so can several of its rounds, along with the folds and permutes that only record something.
///
/// The producer's space is the *domain*, which covers all the arrays. Its stages are given how many rounds the launch
/// has done, and load field k from the argument `first_field + k`, at a constant distance on each axis.
struct SweepSkeleton {
  using Reach = std::vector<Margins>;  // The greatest distances of loads, for each axis.

  /// An array of which a tile is kept.
  struct Field {
    Type type = Type::boolean;
    std::vector<std::int64_t> shortfall{};  // How much shorter than the domain it is, on each axis.
    ir::Id from = ir::none, to = ir::none;  // The arguments to load it from and to store it to.
  };

  /// Its stages yield the `fields`.
  struct Part {
    Stage edge, interior;
    ir::Ids fields;
  };

  /// Parts that do not read each other's fields.
  struct Phase {
    std::vector<Part> parts{};
    std::map<ir::Id, Reach> reads{};  // By field.
  };

  /// A permute that writes other places in each round. Its stage has one index, and yields the number of elements, a
  /// target and a value. One that is a *probe* then yields the place in the domain at which it reads the fields. Any
  /// other is also given the round's totals.
  struct Record {
    Permute permute;
    Stage stage;
    Slots space;
    bool is_probe = true;
  };

  static constexpr ir::Id first_field = 1 << 20;

  std::vector<Field> fields{};
  /// If the kernel has a value, the last phase yields the fields of that, to be folded over the domain in each round.
  std::vector<Phase> phases{};
  std::vector<Record> records{};
  std::vector<std::pair<ir::Id, ir::Id>> swaps{};  // Of fields, in turn after each round. Only a loop has any.
  std::vector<std::int64_t> margin{};              // How far from the edges `interior` may be used.
  std::vector<std::int64_t> min_extents{};         // Below which the loads are not at those distances.
};

struct TileProgram;

/// A team runs a tile program at each index of the space. The producer gives it its scalars. All else are arguments.
struct TileSkeleton {
  std::shared_ptr<const TileProgram> program;
  ir::Ids extents;  // Of the space.
  ir::Ids inputs, outputs;
  ir::Ids sizes;  // Of each output, for one index.

  /// If it has neither `extents` nor `sizes`, its one index counts blocks: of the flat space if they have one row, and
  /// else of the last two axes.
  std::int64_t block_rows = 1, block_columns = 1;
  std::string_view purpose{};  // A literal, for `explain`.
  std::int64_t max_size =
      std::numeric_limits<std::int64_t>::max();  // Of the spaces for which it runs in place of another kernel.
};

using Skeleton = std::variant<MapSkeleton, NestedSkeleton, FoldSkeleton, SegmentedFoldSkeleton, ScanSkeleton,
                              PermuteSkeleton, LibraryCall, FilterSkeleton, SweepSkeleton, TileSkeleton>;

/// What a kernel does about failures.
enum class Safety : std::uint8_t {
  cannot_fail,
  may_fail,
  checks_first,  // It trusts what earlier kernels wrote, so it does nothing once one has failed. It may fail too.
};

struct Kernel {
  struct Allocation {
    Slot slot = 0;
    Type type = Type::boolean;
    Slots shape;
    Location source;
    Slot overwrites = ir::none;  // An input whose buffer may serve, if nothing else holds that.
  };

  /// An output that is the front part of a buffer of `shape`.
  struct Crop {
    Slot from = 0, to = 0;
    Slots shape;
  };

  /// An operation of the user's that is part of it.
  struct Origin {
    std::string_view name;
    Location source;
  };

  Skeleton skeleton;
  Stage produce;
  std::optional<Interior> interior;  // Of the producer, if it tests for edges.
  std::optional<Stage> consume;
  std::vector<Type> value_types;  // Of what the skeleton works on.
  ir::FunctionPtr combine;        // Of two such values. Null if the skeleton has no operator.

  std::vector<Argument> arguments;
  std::vector<Allocation> allocations;

  std::vector<Crop> crops;      // If they are all it does. When nothing is cut off, it need not run.
  bool is_replayable = false;   // Whether it stands in a loop that can be replayed.
  bool goes_backwards = false;  // Whether a GPU should start at the end of its space.
  Safety safety = Safety::cannot_fail;
  std::size_t first_site = 0;  // Where the sites of `functions()` start among the plan's.

  std::vector<Origin> origins;
  std::vector<Remark> remarks;
  Location source;

  /// All its scalar functions, in the order in which their sites are numbered.
  [[nodiscard]] std::vector<const ir::Function*> functions() const;
  /// Those of its permutes, in order.
  [[nodiscard]] std::vector<const Permute*> permutes() const;

  [[nodiscard]] bool may_fail() const;
  [[nodiscard]] bool has_loop() const;
  [[nodiscard]] std::string_view name() const;
};

}  // namespace keel::detail::plan
