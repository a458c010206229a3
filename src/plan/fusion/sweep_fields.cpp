#include "plan/fusion/sweep_fields.hpp"

#include <algorithm>

#include "plan/fusion/interior.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

/// Beyond this a tile would be mostly halo.
constexpr std::int64_t max_reach = 16;

}  // namespace

std::optional<std::vector<std::int64_t>> SweepFields::shortfall_of(std::span<const Ref> shape) const {
  if (shape.size() != domain_.size()) return std::nullopt;
  std::vector<std::int64_t> shortfall;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const std::optional<std::int64_t> excess = decisions_.equalities.excess(shape[k], domain_[k]);
    if (!excess || *excess > 0) return std::nullopt;
    shortfall.push_back(-*excess);
  }
  return shortfall;
}

Id SweepFields::operator()(Ref array) {
  const auto [known, is_new] = fields_.try_emplace(array, sweep_.fields.size());
  if (!is_new) return known->second;
  sweep_.fields.push_back({decisions_.graph.type_of(array), shortfall_of(decisions_.graph[array].shape()).value()});
  std::ranges::transform(sweep_.margin, sweep_.fields.back().shortfall, sweep_.margin.begin(), std::ranges::max);
  return known->second;
}

std::optional<Id> SweepFields::load_near(Fuser& code, const ir::Refs& space, Ref array, const Ids& index) {
  if (!shortfall_of(decisions_.graph[array].shape())) return std::nullopt;
  const std::vector<std::int64_t> unused = shortfall_of(space).value();
  const ir::Function& function = code.builder().function();
  std::vector<analysis::Neighbour> axes;
  for (std::size_t k = 0; k < index.size(); ++k) {
    const std::optional<analysis::Neighbour> near =
        analysis::find_neighbour(function, index[k], (*code.position().coordinates)[k],
                                 excess_over(domain_[k], decisions_, kernel_, function), unused[k]);
    if (!near || near->reach().widest() > max_reach) return std::nullopt;
    axes.push_back(*near);
  }
  for (std::size_t k = 0; k < axes.size(); ++k)
    sweep_.min_extents[k] = std::max(sweep_.min_extents[k], axes[k].min_extent);
  return choose(code, array, axes, {});
}

Id SweepFields::load(ir::Builder& b, Ref array, const std::vector<std::int64_t>& distances) {
  loaded_.insert(array);
  const Id field = b.argument(decisions_.graph.type_of(array), SweepSkeleton::first_field + (*this)(array));
  return b.load(field, collect(distances, [&](std::int64_t distance) { return b.integer(distance); }));
}

/// `distances` has those of the first axes.
Id SweepFields::choose(Fuser& code, Ref array, std::span<const analysis::Neighbour> axes,
                       std::vector<std::int64_t> distances) {
  ir::Builder& b = code.builder();
  const std::size_t k = distances.size();
  if (k == axes.size()) return load(b, array, distances);
  distances.push_back(axes[k].distance);
  Id value = choose(code, array, axes, distances);
  for (const auto [position, distance] : axes[k].at_edges) {
    distances.back() = distance;
    const Id place = position >= 0 ? b.integer(position) : b.add(code.known(domain_[k]), b.integer(position));
    value = b.select(b.apply(Op::equal, {(*code.position().coordinates)[k], place}),
                     choose(code, array, axes, distances), value);
  }
  return value;
}

bool is_field_load(const ir::Function& function, const ir::Instruction& value) {
  return value.op == Op::load && function[value.operands[0]].immediate >= SweepSkeleton::first_field;
}

void add_reads(const ir::Function& function, std::map<Id, SweepSkeleton::Reach>& reads) {
  for (const ir::Instruction& value : function.values) {
    if (!is_field_load(function, value)) continue;
    SweepSkeleton::Reach& reach =
        reads[static_cast<Id>(function[value.operands[0]].immediate - SweepSkeleton::first_field)];
    reach.resize(value.operands.size() - 1);
    for (std::size_t k = 0; k < reach.size(); ++k) {
      const auto distance = ir::from_word<std::int64_t>(function[value.operands[1 + k]].immediate);
      reach[k].widen({-distance, distance});
    }
  }
}

bool indexes_by_field(const ir::Function& function) {
  Ids of_fields, others;
  for (Id id = 0; id < function.values.size(); ++id) {
    if (function[id].op == Op::load) (is_field_load(function, function[id]) ? of_fields : others).push_back(id);
  }
  const std::vector<bool> is_garbage = ir::dependents(function, of_fields);
  return std::ranges::any_of(others, [&](Id load) { return bool{is_garbage[load]}; });
}

}  // namespace keel::detail::plan
