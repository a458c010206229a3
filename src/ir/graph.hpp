// The array graph: a program before fusion, as a flat list of nodes in which operands come first.
//
// Each result of a node is an array of one primitive type, and all results of a node share its shape. A scalar is an
// array of rank 0. Extents are such scalars, computed by the graph itself along with the checks on them, so nothing
// that runs a graph needs rules about shapes.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "ir/function.hpp"
#include "ir/routines.hpp"
#include "support/utility.hpp"

namespace keel::detail::ir {

/// One result of one node.
struct Ref {
  Id node = none;
  Id result = 0;
  friend auto operator<=>(const Ref&, const Ref&) = default;
};

using Refs = std::vector<Ref>;

/// The operands of a node, in groups by their role.
template <class Handle>
class Operands {
 public:
  struct Groups {
    std::span<const Handle> inputs{};    // Arrays whose elements the operation goes through.
    std::span<const Handle> extras{};    // Each operation says what these are, and ir/operands.hpp names them.
    std::span<const Handle> captures{};  // The last parameters of its function.
    std::span<const Handle> shape{};
    std::span<const Handle> checks{};  // Scalars that must have been computed without failure first.
  };

  Operands() = default;
  explicit Operands(const Groups& groups) {
    const std::array parts{groups.inputs, groups.extras, groups.captures, groups.shape, groups.checks};
    for (std::size_t k = 0; k < parts.size(); ++k) starts_[k + 1] = starts_[k] + static_cast<Id>(parts[k].size());
    all.reserve(starts_.back());
    for (const auto& part : parts) extend(all, part);
  }

  /// The same groups, of what `f` makes of each operand.
  template <class Other, class F>
  Operands(const Operands<Other>& other, F&& f) : all(collect(other.all, f)), starts_(other.starts()) {}

  /// The groups may lie in its present operands.
  void set(const Groups& groups) { *this = Operands(groups); }

  [[nodiscard]] std::span<const Handle> inputs() const { return group(0); }
  [[nodiscard]] std::span<const Handle> extras() const { return group(1); }
  [[nodiscard]] std::span<const Handle> captures() const { return group(2); }
  [[nodiscard]] std::span<const Handle> shape() const { return group(3); }
  [[nodiscard]] std::span<const Handle> checks() const { return group(4); }
  [[nodiscard]] Groups groups() const { return {inputs(), extras(), captures(), shape(), checks()}; }
  [[nodiscard]] const std::array<Id, 6>& starts() const { return starts_; }
  [[nodiscard]] std::size_t rank() const { return shape().size(); }

  std::vector<Handle> all;

 private:
  [[nodiscard]] std::span<const Handle> group(std::size_t k) const {
    return std::span(all).subspan(starts_[k], starts_[k + 1] - starts_[k]);
  }

  std::array<Id, 6> starts_{};
};

/// Of the program or of a loop's region. A program's scalar comes as a number if `on_host`, and else in a buffer.
struct Parameter {
  bool on_host = false;
};

struct Constant {
  Word word = 0;
};

/// function(index..., an element of each input..., captures...) at each index. With no inputs it is `generate`.
struct Map {
  FunctionPtr function;
  bool is_stencil = false;  // Whether the user wrote it as one. Only `explain` asks.
  bool is_stored = false;   // Set by the planner: its layout is its purpose, so it is never inlined.
};

/// The inputs' elements at coordinates offset + step * i, where i is the coordinate of result axis `axes[k]`, or 0
/// if that is `none`. The extras are an offset and a step for each source axis k.
struct Reindex {
  Ids axes;
};

/// The inputs' elements, in the same order.
struct Reshape {};

/// function(index..., each tap..., captures...) at each index. The extras hold the value beyond the edges of each
/// input whose rule is `constant`, in order.
struct Stencil {
  enum class Rule : std::uint8_t { clamp, mirror, wrap, constant };
  struct Tap {
    Id input = 0;
    std::vector<std::int64_t> offsets;
    friend bool operator==(const Tap&, const Tap&) = default;
  };

  FunctionPtr function;
  std::vector<Rule> rules;
  std::vector<Tap> taps;

  /// The place among the extras of the constant of `input`.
  [[nodiscard]] std::size_t constant_of(Id input) const;
};

/// What folds and scans share. combine(left..., right..., captures...) works along the axes from `first_axis` below
/// `end_axis`, taken as one. The extras are the initial value, if any, and then the offsets, if segmented. Offsets
/// are checked by the node.
struct Combining {
  FunctionPtr combine;
  Id first_axis = 0;
  Id end_axis = 0;
  bool has_initial = false;
  bool segmented = false;
};

struct Fold : Combining {};

struct Scan : Combining {
  bool exclusive = false;
  bool from_right = false;
};

/// The extras are the array to write into. The first input holds its flat indices, or -1 to skip, and the rest the
/// values. With no `combine` a value replaces the old one.
struct Permute {
  FunctionPtr combine{};
  bool collides = true;  // False if no two indices are equal.

  /// Whether each element goes to the row that it stands in, on the first axis. Ranks then exchange nothing.
  bool keeps_rows = false;

  /// Set by the planner: it writes into a loop's state, and no element of that is written twice in the whole loop.
  bool writes_once = false;

  /// Cleared by the planner if no index is -1.
  bool may_skip = true;
};

/// The inputs, with each row in stable ascending order of the first `keys` of them. NaN is greatest, and the two zeros
/// are equal.
struct Sort {
  Id keys = 1;
};

/// How many of its first input, of `bool`, are true. It also sorts out its n other inputs, for `Result` nodes to give:
/// 1 to n are the elements where it is true, and n + 1 to 2n those where it is not.
struct Filter {};

/// A branch (extra: the condition), a while loop (inputs: the state) or a counted loop (the same, and extras: begin and
/// end), as in a scalar function. It has no results itself: `Result` nodes give them their shapes.
///
/// A *nest* runs its one region at each index of the shape that its extras give. Each result has the elements that the
/// region gives, one index after another, in whatever shape its `Result` node says.
struct Control {
  Op op = Op::branch;
  std::array<Id, 2> regions{none, none};

  /// Set by the planner on a counted loop: kernels, and not the host, run the scalar code that depends on its index.
  bool index_on_device = false;

  /// Of a branch: its condition follows from sizes, so a plan that knows those has only one side.
  bool is_static = false;

  /// The region whose results are the node's.
  [[nodiscard]] Id body() const { return regions[op == Op::while_loop ? 1 : 0]; }
};

/// The message if a `Result` of a nest claims another number of elements, as only a forged file can.
inline constexpr const char* wrong_nest_result = "this saved program stacks arrays that do not fill their result";

struct Result {
  Id index = 0;
};

/// An array with a slice replaced by the inputs. The extras are that array, and then the slice's offsets and steps as
/// for a `Reindex` of it.
struct Update {
  Ids axes;
};

/// A named operation. Its inputs may differ in shape.
struct Call {
  Routine routine;
};

// Only passes make the nodes below, so no file has them, and the interpreter never meets them.

/// A scalar that is computed from the program's arguments before anything runs: that value of `analysis::Assumptions`.
struct Precomputed {
  Id value = 0;
};

/// A segmented scan whose last extra is an array of `bool`, true at each offset.
struct FlaggedScan : Scan {};

/// Moves elements between ranks, which all run it together.
///
/// A `fetch` gives each rank a window of rows of an array that is split. Its extras are the members of `Window`, and
/// `rule` says what lies beyond the array's ends. A `route` cuts the inputs at its one extra, an array of positions,
/// sends piece q to rank q, and gives what arrives in the order of the ranks.
struct Exchange {
  enum class Kind : std::uint8_t { fetch, route };

  template <class T>
  struct Window {
    T row;                  // Elements in a row.
    T total;                // Rows of the whole array.
    T held_first;           // The row at which the inputs start.
    T own_first, own_rows;  // Those of the inputs that are right. Either no other rank has them, or all have all.
    T first, rows;          // Those that are wanted.
  };

  Kind kind = Kind::fetch;
  Stencil::Rule rule = Stencil::Rule::clamp;
  std::string_view purpose{};  // A literal, for `explain`.
  /// Above 0 in the graph that ranks agree on. Each plans that by itself, and so must neither drop nor merge it.
  Id serial = 0;
};

using Operation = std::variant<Parameter, Constant, Map, Reindex, Reshape, Stencil, Fold, Scan, Permute, Sort, Filter,
                               Control, Result, Update, Call, Precomputed, FlaggedScan, Exchange>;

struct Node : Operands<Ref> {
  Operation operation;
  std::vector<Type> types;
  Location source;
  Id home = 0;  // The region it stands in. It may use the values of any region around that.

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&operation);
  }
};

struct Graph {
  struct Region {
    Refs parameters{};
    Refs results{};
    Id parent = none;
  };

  std::vector<Node> nodes;                // The nodes of a region come before the control node that owns it.
  std::vector<Region> regions{Region{}};  // The first is the program's own.

  [[nodiscard]] const Node& operator[](Ref ref) const { return nodes[ref.node]; }
  [[nodiscard]] Type type_of(Ref ref) const { return nodes[ref.node].types[ref.result]; }

  /// Whether a value is a constant with those bits.
  [[nodiscard]] bool is_constant(Ref ref, Word word) const;

  /// A value that the host has from the start, and that cannot have failed.
  [[nodiscard]] bool is_given(Ref ref) const {
    return (*this)[ref].as<Constant>() != nullptr || (*this)[ref].as<Precomputed>() != nullptr;
  }

  [[nodiscard]] bool has_nest() const;

  template <class T>
  [[nodiscard]] bool has() const {
    return std::ranges::any_of(nodes, [](const Node& node) { return node.as<T>() != nullptr; });
  }

  /// Whether `inner` is the region `outer`, or lies in it.
  [[nodiscard]] bool encloses(Id outer, Id inner) const;

  /// The nodes that stand directly in each region, in order.
  [[nodiscard]] std::vector<Ids> nodes_by_region() const;

  /// For each node, how many nodes and regions use any of its results.
  [[nodiscard]] std::vector<int> user_counts() const;

  /// Appends a node, and gives its results.
  Refs add(Node node);
  [[nodiscard]] Refs results_of(Id node) const;
};

inline bool is_nest(const Node& node) { return node.as<Control>() != nullptr && node.as<Control>()->op == Op::nest; }

/// Those of a branch, loop or nest. Any other node has none.
inline std::span<const Id> regions_of(const Node& node) {
  const auto* control = node.as<Control>();
  return control != nullptr ? std::span(control->regions).first(control->regions[1] != none ? 2 : 1)
                            : std::span<const Id>();
}

/// The scalar function of an operation, or null.
const Function* function_of(const Operation& operation);

/// The routine of a node that calls one of that kind, or null.
template <class R>
const R* routine_of(const Node& node) {
  return node.as<Call>() != nullptr ? std::get_if<R>(&node.as<Call>()->routine) : nullptr;
}

/// The scan, with flags or without, that an operation is, or null.
const Scan* scan_of(const Operation& operation);

/// The fold or scan that an operation is, or null.
const Combining* combining_of(const Operation& operation);

/// Appends words that are equal for equal operations.
void encode(const Operation& operation, std::vector<Word>& words);

/// Equal for graphs that differ at most in the values of their constants.
Digest structure_of(const Graph& graph);

/// A number for each value of a graph, for tables.
class Numbering {
 public:
  explicit Numbering(const Graph& graph);
  [[nodiscard]] Id operator()(Ref ref) const { return first_[ref.node] + ref.result; }
  [[nodiscard]] Id count() const { return first_.back(); }

  [[nodiscard]] Ref value(Id number) const {
    const auto node = static_cast<Id>(std::ranges::upper_bound(first_, number) - first_.begin() - 1);
    return {node, number - first_[node]};
  }

 private:
  Ids first_;
};

}  // namespace keel::detail::ir
