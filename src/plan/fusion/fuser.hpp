// Writes the scalar code of one stage of a kernel: the element of an array at a position, with all that is inlined.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "ir/builder.hpp"
#include "plan/fusion/grouping.hpp"
#include "plan/kernel.hpp"
#include "tuning/options.hpp"
#include "tuning/target.hpp"

namespace keel::detail::plan {

/// A graph and all that was decided about it.
struct Decisions {
  const ir::Graph& graph;
  const Placement& placement;
  const Equalities& equalities;
  const Inlining& inlining;
  const Grouping& grouping;
  const tuning::Target& target;
  const Options& options;
  std::span<const std::shared_ptr<const TileProgram>> tiles;

  [[nodiscard]] Slot slot(ir::Ref ref) const { return placement.numbering()(ref); }
  [[nodiscard]] Slots slots(std::span<const ir::Ref> refs) const {
    return collect(refs, [this](ir::Ref ref) { return slot(ref); });
  }
};

/// An index into an array, in whichever forms are at hand. The flat form needs no division, and the planner keeps it
/// as long as it can.
struct Position {
  ir::Id flat = ir::none;
  std::optional<ir::Ids> coordinates{};
};

class Fuser {
 public:
  /// Adds to the kernel's arguments as it needs them.
  Fuser(const Decisions& decisions, Kernel& kernel) : decisions_(decisions), graph_(decisions.graph), kernel_(kernel) {}

  /// How a skeleton goes through a space.
  enum class Walk : std::uint8_t {
    forwards,
    backwards,
    by_coordinates,  // It has no flat index to give, unless the rank is 1.
    by_flat_index,   // It has no coordinates to give.
  };

  /// Declares the flat index and the coordinates in `space`.
  void enter(const ir::Refs& space, Walk walk = Walk::forwards);

  /// May supply an element in place of the one that the fuser would load or compute.
  using Interceptor = std::function<std::optional<ir::Id>(ir::Ref array, const Position& position)>;
  void intercept(Interceptor interceptor) { interceptor_ = std::move(interceptor); }

  /// The stage is then only to yield values, and stores none of its members.
  void store_nothing() { stores_ = false; }

  [[nodiscard]] ir::Builder& builder() { return builder_; }
  [[nodiscard]] const Position& position() const { return position_; }

  /// The element of an array at the stage's flat index.
  ir::Id aligned(ir::Ref array);
  ir::Id element(ir::Ref array, const Position& position);
  ir::Id scalar(ir::Ref value) { return element(value, {builder_.integer(0), ir::Ids{}}); }

  /// A scalar that the host has.
  ir::Id known(ir::Ref value);

  /// Calls a node's function, with its captures after `arguments`.
  ir::Ids call(const ir::Node& node, ir::Ids arguments);

  /// Gives a member of the kernel its values at the stage's position, and stores those that are outputs.
  void define(ir::Id member, const ir::Ids& values);
  void compute(ir::Id member);

  /// The same for a fold, from the `total` of its elements, if it had `any`.
  void define_fold(ir::Id member, ir::Id any, const ir::Ids& total);

  ir::Ids coordinates(const Position& position, std::span<const ir::Ref> shape);

  ir::Id argument(Argument::Role role, ir::Ref value);

  /// The argument for a new buffer of that shape, which is to hold `value`.
  ir::Id allocate(ir::Ref value, std::span<const ir::Ref> shape);
  Stage finish(ir::Ids yields) &&;

 private:
  /// Whether it is the stage's own position.
  [[nodiscard]] bool is_here(ir::Ref array, const Position& position) const;
  ir::Ids produce(ir::Id id, const Position& position);
  Position carry_over(const Position& position, std::span<const ir::Ref> from, std::span<const ir::Ref> to);
  ir::Id flat(const Position& position, std::span<const ir::Ref> shape);

  const Decisions& decisions_;
  const ir::Graph& graph_;
  Kernel& kernel_;
  Interceptor interceptor_;
  bool stores_ = true;
  ir::Builder builder_;

  ir::Refs space_;
  Position position_;
  bool mirrored_ = false;
  std::map<ir::Id, ir::Ids> members_;
  std::map<std::pair<ir::Id, ir::Ids>, ir::Ids> produced_;  // By node and position.
  ir::Ids outputs_, output_values_;
};

}  // namespace keel::detail::plan
