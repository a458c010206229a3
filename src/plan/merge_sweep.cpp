// Merges stencils and maps that read each other's results at fixed distances, and the rounds of a loop around them.
//
// Each member becomes a phase. What phases pass to each other becomes a field of the tile, and so does each input that
// they read only at fixed distances. Cells at a tile's rim hold garbage, so nothing in a phase may fail or loop.
#include <algorithm>
#include <cstdlib>
#include <set>

#include "plan/merge.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

/// The distance from `from` to `to`, if it is a constant.
std::optional<std::int64_t> fixed_distance(const ir::Builder& b, Id from, Id to) {
  if (to == from) return 0;
  if (b[to].op != Op::add || b[to].operands[0] != from || !b.constant_of(b[to].operands[1])) return std::nullopt;
  return ir::from_word<std::int64_t>(b[b[to].operands[1]].immediate);
}

/// Near an edge, a read lies at one of several distances. It is the last whose condition holds.
struct Candidate {
  std::int64_t distance = 0;
  Id condition = ir::none;
};

/// `to` is `from` and an offset, under some boundary's rule. No rule makes the distance more than the offset.
std::vector<Candidate> candidates_for(ir::Builder& b, Id from, Id to) {
  if (const auto fixed = fixed_distance(b, from, to)) return {{*fixed}};
  const Op rule = b[to].op;
  Ids operands = b[to].operands;
  if (!fixed_distance(b, from, operands[0])) std::swap(operands[0], operands[1]);
  const std::int64_t offset = fixed_distance(b, from, operands[0]).value();
  std::vector<Candidate> candidates{{offset}};
  if (rule == Op::wrap_index) return candidates;  // A tile lies on a torus already.
  for (std::int64_t distance = -std::abs(offset); distance <= std::abs(offset); ++distance) {
    if (distance == offset || (rule != Op::mirror_index && distance * offset < 0)) continue;
    const Id place = rule == Op::mirror_index ? to : operands[1];
    candidates.push_back({distance, b.apply(Op::equal, {b.add(from, b.integer(distance)), place})});
  }
  return candidates;
}

/// Loads only at constant distances, since a tile may be in registers. `distances` has those of the first axes.
Id load_near(ir::Builder& b, Id field, const Ids& centre, const Ids& index, const Ids& distances = {}) {
  const std::size_t axis = distances.size();
  if (axis == index.size()) return b.load(field, distances);
  Id value = ir::none;
  for (const auto& [distance, condition] : candidates_for(b, centre[axis], index[axis])) {
    const Id there = load_near(b, field, centre, index, joined(distances, Ids{b.integer(distance)}));
    value = condition == ir::none ? there : b.select(condition, there, value);
  }
  return value;
}

class SweepMerger {
 public:
  explicit SweepMerger(const Run& run) : run_(run), decisions_(run.decisions), graph_(run.decisions.graph) {
    sweep_.reach = sweep_.margin = std::vector<std::int64_t>(run.space().size());
  }

  std::optional<Merger> merge() && {
    if (!find_fields() || (run_.loop != nullptr && !carry_state())) return std::nullopt;
    for (const Run::Member& member : run_.members) {
      const Ids fields = collect(outputs_of(*member.group), [&](Ref output) { return field_of_.at(output); });
      sweep_.phases.push_back({write_phase(*member.group, false), write_phase(*member.group, true), fields});
    }
    Fuser code(decisions_, merger_.kernel);
    code.enter(run_.space());
    for (const auto& [array, field] : field_of_) {
      if (reads_.contains(array) && !made_.contains(array)) {
        sweep_.fields[field].from = code.argument(Argument::Role::read, array);
        merger_.how.shapes.push_back(decisions_.slots(graph_[array].shape()));
      } else if (run_.loop == nullptr && run_.is_needed_outside(array)) {
        sweep_.fields[field].to = code.allocate(array, run_.space());
      }
    }
    merger_.kernel.produce = std::move(code).finish({});
    merger_.kernel.skeleton = std::move(sweep_);
    return std::move(merger_);
  }

 private:
  /// How the phases read an array.
  struct Reads {
    bool are_fixed = true;
    std::vector<std::int64_t> reach{};
  };

  [[nodiscard]] ir::Refs outputs_of(const Group& group) const {
    ir::Refs outputs;
    for (const Id member : group.producers) extend(outputs, graph_.results_of(member));
    std::erase_if(outputs, [&](Ref output) { return !decisions_.grouping.is_output(output); });
    return outputs;
  }

  /// Whether the group loads the array from memory.
  [[nodiscard]] bool is_loaded(const Group& group, Ref array) const {
    return graph_[array].rank() > 0 && !decisions_.inlining.is_inlined(array.node) &&
           std::ranges::count(group.producers, array.node) == 0;
  }

  static Ids coordinates_of(const Fuser& code, const Position& position) {
    return position.flat == code.position().flat ? *code.position().coordinates : position.coordinates.value_or(Ids{});
  }

  void watch_reads(const Group& group) {
    Kernel unused;
    Fuser code(decisions_, unused);
    code.assume_interior();
    code.enter(group.space);
    const Ids centre = *code.position().coordinates;
    code.intercept([&](Ref array, const Position& position) {
      if (!is_loaded(group, array)) return std::nullopt;
      Reads& reads = reads_[array];
      const Ids index = coordinates_of(code, position);
      reads.reach.resize(centre.size());
      reads.are_fixed = reads.are_fixed && index.size() == centre.size() && graph_[array].rank() == centre.size();
      for (std::size_t k = 0; reads.are_fixed && k < centre.size(); ++k) {
        const std::optional<std::int64_t> distance = fixed_distance(code.builder(), centre[k], index[k]);
        reads.are_fixed = distance && *distance >= -most_reach && *distance <= most_reach;
        if (reads.are_fixed) reads.reach[k] = std::max(reads.reach[k], std::abs(*distance));
      }
      return std::nullopt;
    });
    for (const Id member : group.producers) code.compute(member);
    for (std::size_t k = 0; code.reach() && k < centre.size(); ++k)
      sweep_.margin[k] = std::max({sweep_.margin[k], code.reach()->before[k], code.reach()->after[k]});
  }

  Id add_field(Ref array) {
    const auto [known, is_new] = field_of_.try_emplace(array, sweep_.fields.size());
    if (is_new) sweep_.fields.push_back({graph_.type_of(array)});
    return known->second;
  }

  /// False if they cannot be merged, or if that would save nothing.
  bool find_fields() {
    for (const Run::Member& member : run_.members) {
      watch_reads(*member.group);
      for (const Ref output : outputs_of(*member.group)) {
        if (decisions_.equalities(graph_[output].shape()) != run_.space()) return false;
        made_.insert(output);
        add_field(output);
      }
    }
    bool passes_to_neighbours = false;
    for (const auto& [array, reads] : reads_) {
      if (!reads.are_fixed && made_.contains(array)) return false;
      if (!reads.are_fixed) continue;
      const bool spreads = std::ranges::max(reads.reach) > 0;
      sweep_.fields[add_field(array)].spreads = spreads;
      passes_to_neighbours = passes_to_neighbours || (spreads && (made_.contains(array) || run_.loop != nullptr));
      std::ranges::transform(sweep_.reach, reads.reach, sweep_.reach.begin(), std::ranges::max);
    }
    std::ranges::transform(sweep_.margin, sweep_.reach, sweep_.margin.begin(), std::ranges::max);
    return passes_to_neighbours;
  }

  /// A new array replaces one of the state, which may replace another, as in a leapfrog. False unless all of the state
  /// that changes does so in this way.
  bool carry_state() {
    std::map<Ref, Ref> replaces;
    for (std::size_t k = 0; k < run_.loop->results.size(); ++k) {
      const Ref parameter = run_.loop->parameters[k + 1];
      const Ref result = run_.loop->results[k];
      const bool is_read = reads_.contains(parameter);
      if (decisions_.placement.is_host(parameter)) continue;
      if (graph_[parameter].rank() == 0 || (is_read && !reads_[parameter].are_fixed)) return false;
      const bool never_changes = !is_read && graph_[result].home != graph_[parameter].home;
      if (!never_changes && !replaces.emplace(result, parameter).second) return false;
    }
    for (const Ref output : made_) {
      for (Ref source = output; replaces.contains(source);) {
        if (source != output && !reads_.contains(source)) return false;
        const Ref parameter = replaces.extract(source).mapped();
        const Id field = add_field(parameter);
        sweep_.swaps.emplace_back(field, field_of_.at(output));
        sweep_.fields[field].to = store_as(source, source != output);
        source = parameter;
      }
    }
    return replaces.empty();
  }

  /// The argument for a result of the loop's body. One that is also an input is made under another name.
  Id store_as(Ref result, bool is_input) {
    const Slot slot = is_input ? run_.new_slot() : decisions_.slot(result);
    if (is_input) merger_.how.renames.emplace_back(slot, decisions_.slot(result));
    Kernel& kernel = merger_.kernel;
    kernel.allocations.push_back({slot, graph_.type_of(result), decisions_.slots(run_.space()), graph_[result].source});
    kernel.arguments.push_back({Argument::Role::write, graph_.type_of(result), slot});
    return static_cast<Id>(kernel.arguments.size() - 1);
  }

  Stage write_phase(const Group& group, bool is_interior) {
    Fuser code(decisions_, merger_.kernel);
    ir::Builder& b = code.builder();
    if (is_interior) code.assume_interior();
    code.enter(group.space);
    code.store_only([](Ref /*value*/) { return false; });
    const Id round = b.parameter(Type::i64);
    code.intercept([&](Ref value, const Position& position) -> std::optional<Id> {
      if (run_.loop != nullptr && value == run_.loop->parameters[0]) return round;
      if (!is_loaded(group, value) || !field_of_.contains(value)) return std::nullopt;
      return load_near(b, b.argument(graph_.type_of(value), SweepSkeleton::first_field + field_of_.at(value)),
                       *code.position().coordinates, coordinates_of(code, position));
    });
    for (const Id member : group.producers) code.compute(member);
    const Ids yields = collect(outputs_of(group), [&](Ref output) { return code.aligned(output); });
    return std::move(code).finish(yields);
  }

  /// Beyond this a tile would be mostly rim.
  static constexpr std::int64_t most_reach = 4;

  const Run& run_;
  const Decisions& decisions_;
  const ir::Graph& graph_;
  std::map<Ref, Reads> reads_;
  std::set<Ref> made_;
  std::map<Ref, Id> field_of_;
  SweepSkeleton sweep_;
  Merger merger_;
};

}  // namespace

bool joins_sweep(const Kernel& kernel) {
  const bool has_form =
      std::holds_alternative<StencilSkeleton>(kernel.skeleton) || std::holds_alternative<MapSkeleton>(kernel.skeleton);
  const std::size_t rank = kernel.produce.space.size();
  return has_form && rank >= 1 && rank <= 3 && !kernel.may_fail() && !kernel.has_loop();
}

std::optional<Merger> merge_sweep(const Run& run) {
  const auto is_stencil = [](const Run::Member& member) { return member.group->has_stencil; };
  if (run.loop != nullptr && std::ranges::any_of(run.members, is_stencil)) {
    if (std::optional<Merger> merger = SweepMerger(run).merge()) return merger;
  }
  if (run.members.size() < 2 || !is_stencil(run.members.back())) return std::nullopt;
  Run once = run;
  once.loop = nullptr;
  return SweepMerger(once).merge();
}

}  // namespace keel::detail::plan
