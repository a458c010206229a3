// The arrays of which a sweep keeps a tile, and the loads from them.
//
// A tile may lie in registers, so a field is loaded only at constant distances. Near an edge, where a neighbour lies at
// another distance, the coordinate chooses between such loads.
#pragma once

#include <set>

#include "plan/fusion/fuser.hpp"

namespace keel::detail::plan {

class SweepFields {
 public:
  /// All outlive it.
  SweepFields(const Decisions& decisions, const ir::Refs& domain, const Kernel& kernel, SweepSkeleton& sweep)
      : decisions_(decisions), domain_(domain), kernel_(kernel), sweep_(sweep) {}

  /// How much shorter than the domain a shape is on each axis, if that is known and small.
  [[nodiscard]] std::optional<std::vector<std::int64_t>> shortfall_of(std::span<const ir::Ref> shape) const;

  /// The field of an array that has a shortfall.
  ir::Id operator()(ir::Ref array);

  /// The element at `index`, for a stage over `space`. Nothing unless that is near the stage's own position.
  std::optional<ir::Id> load_near(Fuser& code, const ir::Refs& space, ir::Ref array, const ir::Ids& index);

  /// The element at some distances from the cell that a stage is at.
  ir::Id load(ir::Builder& b, ir::Ref array, const std::vector<std::int64_t>& distances);

  /// The arrays that have been loaded from.
  [[nodiscard]] const std::set<ir::Ref>& loaded() const { return loaded_; }

 private:
  ir::Id choose(Fuser& code, ir::Ref array, std::span<const analysis::Neighbour> axes,
                std::vector<std::int64_t> distances);

  const Decisions& decisions_;
  const ir::Refs& domain_;
  const Kernel& kernel_;
  SweepSkeleton& sweep_;
  std::map<ir::Ref, ir::Id> fields_;
  std::set<ir::Ref> loaded_;
};

bool is_field_load(const ir::Function& function, const ir::Instruction& value);

/// Adds how far a stage's function reads each field.
void add_reads(const ir::Function& function, std::map<ir::Id, SweepSkeleton::Reach>& reads);

/// Whether a stage's function takes the index of a load from a field. At a tile's border that would be garbage.
bool indexes_by_field(const ir::Function& function);

}  // namespace keel::detail::plan
