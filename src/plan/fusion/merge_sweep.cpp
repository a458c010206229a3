// Merges maps that read each other's results nearby, and the rounds of a loop around them.
//
// The maps of each member become a part of a phase. What phases pass to each other becomes a field of the tile, and so
// does each input that they read nearby. Cells of a tile's halo hold garbage, so nothing in a phase may fail or loop.
#include <fmt/format.h>
#include <algorithm>

#include "analysis/operators.hpp"
#include "ir/operands.hpp"
#include "ir/scalar.hpp"
#include "plan/fusion/build_kernel.hpp"
#include "plan/fusion/idle_tests.hpp"
#include "plan/fusion/interior.hpp"
#include "plan/fusion/merge.hpp"
#include "plan/fusion/sweep_fields.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;
using ir::Refs;

std::string why_no_tile(const ir::Node& collective, const Kernel& kernel) {
  if (collective.as<ir::Permute>() != nullptr) {
    return "an update or scatter needs a kernel of its own. On a tile, up to 16 updates may write at places that come "
           "from no array, and read the array only where they write it";
  }
  return collective.as<ir::Fold>() != nullptr ? "a fold is not a plain sum, product, minimum or maximum of a whole grid"
                                              : fmt::format("a {} needs whole rows or arrays", kernel.name());
}

class SweepMerger {
 public:
  /// `loop` is the body that the chain is, if its rounds are to be merged.
  SweepMerger(const Chain& chain, const ir::Graph::Region* loop)
      : chain_(chain),
        loop_(loop),
        decisions_(chain.decisions),
        graph_(chain.decisions.graph),
        fields_(decisions_, domain_, kernel_, sweep_) {}

  std::variant<Merger, Remark> merge() && {
    for (const auto step : {&SweepMerger::sort_members, &SweepMerger::write_phases, &SweepMerger::write_folds,
                            &SweepMerger::write_records, &SweepMerger::connect_fields}) {
      (this->*step)();
      if (refusal_) return *refusal_;
    }
    Fuser code(decisions_, kernel_);
    code.enter(domain_);
    const Ids yields = neutral_value(code.builder(), folds_);
    kernel_.produce = std::move(code).finish(yields);
    kernel_.skeleton = std::move(sweep_);
    return Merger{std::move(kernel_), std::move(how_)};
  }

 private:
  void refuse(std::string text, Location source) {
    if (!refusal_) refusal_ = {std::move(text), source};
  }

  [[nodiscard]] Refs outputs_of(const Ids& nodes) const {
    Refs outputs;
    for (const Id member : nodes) extend(outputs, graph_.results_of(member));
    std::erase_if(outputs, [&](Ref output) { return !decisions_.grouping.is_output(output); });
    return outputs;
  }

  /// Whether an array is made anew in each round, or by the chain.
  [[nodiscard]] bool changes(Ref array) const {
    return made_.contains(array) || (loop_ != nullptr && std::ranges::count(loop_->parameters, array) > 0);
  }

  /// Finds the domain, and the members that go through it.
  void sort_members() {
    for (const auto& [group, kernel] : chain_.members) {
      const ir::Node* collective = group->collectives.empty() ? nullptr : &graph_.nodes[group->collectives[0]];
      const auto* permute = collective != nullptr ? collective->as<ir::Permute>() : nullptr;
      if (permute != nullptr && permute->writes_once && outputs_of(group->producers).empty()) {
        records_.push_back(group);
        continue;
      }
      if (collective != nullptr &&
          !std::ranges::all_of(group->collectives, [&](Id id) { return is_basic_total(graph_.nodes[id]); }))
        refuse(why_no_tile(*collective, *kernel), kernel->source);
      if (group->space.empty()) refuse("a scalar is computed by a kernel of its own", kernel->source);
      if (group->space.size() > 3) refuse("an array has more than three axes", kernel->source);
      if (const std::optional<Remark> why = needs_real_values(*kernel)) refuse(why->text, why->source);
      grids_.push_back(group);
      extend(folds_, group->collectives);
      for (const Id id : joined(group->collectives, group->consumers)) totals_.insert(id);
      if (domain_.empty()) domain_ = group->space;
      for (std::size_t k = 0; k < domain_.size() && k < group->space.size(); ++k) {
        if (decisions_.equalities.excess(group->space[k], domain_[k]) > 0) domain_[k] = group->space[k];
      }
    }
    if (grids_.empty()) refuse("no round reads a neighbour", {});
    for (const FusionGroup* group : grids_) {
      const auto fits = [&](Ref output) {
        return decisions_.equalities(graph_[output].shape()) == group->space &&
               fields_.shortfall_of(graph_[output].shape()) == fields_.shortfall_of(group->space);
      };
      if (!fields_.shortfall_of(group->space) || !std::ranges::all_of(outputs_of(group->producers), fits))
        refuse("its arrays differ in shape by more than a few elements", graph_.nodes[group->first].source);
    }
    sweep_.margin = sweep_.min_extents = std::vector<std::int64_t>(domain_.size());
  }

  /// Starts a stage, in which `read` supplies the elements of stored arrays.
  void enter(Fuser& code, const Refs& space, Fuser::Walk walk, const Fuser::Interceptor& read) {
    code.enter(space, walk);
    code.store_nothing();
    const Id done = code.builder().parameter(Type::i64);
    code.intercept([this, &code, done, read](Ref value, const Position& position) {
      const bool is_index = loop_ != nullptr && value == loop_->parameters[0];
      return is_index ? code.builder().add(code.known(value), done) : read(value, position);
    });
  }

  /// The stages that give what `write` does, for the cells of a group's space, and `otherwise` for the other cells.
  SweepSkeleton::Part write_part(const FusionGroup& group, const std::function<Ids(Fuser&)>& write,
                                 const std::function<Ids(ir::Builder&)>& otherwise) {
    const Location source = graph_.nodes[group.first].source;
    Fuser code(decisions_, kernel_);
    ir::Builder& b = code.builder();
    enter(
        code, group.space, Fuser::Walk::by_coordinates, [&](Ref array, const Position& position) -> std::optional<Id> {
          if (totals_.contains(array.node)) refuse("a fold's result feeds back into the arrays", graph_[array].source);
          const bool is_own = std::ranges::count(group.producers, array.node) > 0 && !made_.contains(array);
          if (graph_[array].rank() == 0 || decisions_.inlining.is_inlined(array.node) || is_own) return std::nullopt;
          const std::optional<Id> near =
              position.coordinates ? fields_.load_near(code, group.space, array, *position.coordinates) : std::nullopt;
          if (!near && changes(array))
            refuse("an array that changes is read at an index that is not the element's own plus a small constant",
                   source);
          return near;
        });
    const std::vector<std::int64_t> shortfall = fields_.shortfall_of(group.space).value();
    Id exists = b.boolean(true);
    for (std::size_t k = 0; k < domain_.size(); ++k) {
      code.known(domain_[k]);  // The interior may be written in terms of it.
      if (shortfall[k] > 0)
        exists = b.apply(Op::bit_and,
                         {b.apply(Op::less, {(*code.position().coordinates)[k], code.known(group.space[k])}), exists});
    }
    const Ids yields = b.branch(
        exists, [&] { return write(code); }, [&] { return otherwise(b); });
    const Stage written = std::move(code).finish(yields);
    const Stage edge = without_idle_tests({written, domain_, decisions_, kernel_}, sweep_.min_extents);
    if (indexes_by_field(*edge.function)) refuse("an array is read at an index that depends on the grid", source);

    const std::optional<Interior> interior = interior_of(edge, domain_, decisions_, kernel_);
    for (std::size_t k = 0; interior && k < domain_.size(); ++k)
      sweep_.margin[k] = std::max(sweep_.margin[k], interior->margins[k].widest());
    return {edge, interior ? interior->stage : edge, {}};
  }

  static void add_part(SweepSkeleton::Phase& phase, SweepSkeleton::Part part) {
    add_reads(*part.edge.function, phase.reads);
    phase.parts.push_back(std::move(part));
  }

  void write_phases() {
    for (const FusionGroup* group : grids_) {
      const Refs outputs = outputs_of(group->producers);
      if (outputs.empty()) continue;
      const auto compute = [&](Fuser& code) {
        for (const Id member : group->producers) code.compute(member);
        return collect(outputs, [&](Ref output) { return code.aligned(output); });
      };
      const auto zeros = [&](ir::Builder& b) {
        return collect(outputs, [&](Ref output) { return b.constant(graph_.type_of(output), 0); });
      };
      SweepSkeleton::Part part = write_part(*group, compute, zeros);
      part.fields = collect(outputs, [&](Ref output) { return made_.insert(output), fields_(output); });

      SweepSkeleton::Phase alone;
      add_part(alone, part);
      const auto is_read = [&](const SweepSkeleton::Part& earlier) {
        return std::ranges::any_of(earlier.fields, [&](Id field) { return alone.reads.contains(field); });
      };
      if (sweep_.phases.empty() || std::ranges::any_of(sweep_.phases.back().parts, is_read))
        sweep_.phases.emplace_back();
      add_part(sweep_.phases.back(), std::move(part));
    }
  }

  [[nodiscard]] Ids neutral_value(ir::Builder& b, const Ids& folds) const {
    Ids fields;
    for (const Id id : folds) {
      const ir::Node& node = graph_.nodes[id];
      const std::vector<Op> basic = analysis::OperatorTraits(ir::function_of(node.operation), node.types.size()).basic;
      for (std::size_t k = 0; k < basic.size(); ++k)
        fields.push_back(b.constant(node.types[k], analysis::neutral(basic[k], node.types[k])));
    }
    return fields;
  }

  void write_folds() {
    if (folds_.empty()) return;
    SweepSkeleton::Phase phase;
    for (const FusionGroup* group : grids_) {
      if (group->collectives.empty()) continue;
      const auto elements = [&](Fuser& code) {
        for (const Id member : group->producers) code.compute(member);
        Ids fields;
        for (const Id fold : group->collectives)
          extend(fields, collect(graph_.nodes[fold].inputs(), [&](Ref input) { return code.aligned(input); }));
        return fields;
      };
      SweepSkeleton::Part part =
          write_part(*group, elements, [&](ir::Builder& b) { return neutral_value(b, group->collectives); });
      for (const Type type : ir::types_of(*part.edge.function, part.edge.function->results())) {
        part.fields.push_back(static_cast<Id>(kernel_.value_types.size()));
        kernel_.value_types.push_back(type);
      }
      add_part(phase, std::move(part));
    }
    sweep_.phases.push_back(std::move(phase));
    kernel_.combine = side_by_side(decisions_, kernel_, folds_);
  }

  void write_records() {
    for (const FusionGroup* group : records_) sweep_.records.push_back(write_record(*group, group->collectives[0]));
  }

  SweepSkeleton::Record write_record(const FusionGroup& group, Id id) {
    const ir::Node& node = graph_.nodes[id];
    Fuser code(decisions_, kernel_);
    ir::Builder& b = code.builder();
    std::optional<Ids> place;
    bool reads_totals = false, is_writing = false;
    enter(code, group.space, Fuser::Walk::by_flat_index, [&](Ref array, const Position& position) -> std::optional<Id> {
      reads_totals = reads_totals || (is_writing && totals_.contains(array.node));
      if (graph_[array].rank() == 0 || !changes(array) || !fields_.shortfall_of(graph_[array].shape()))
        return std::nullopt;
      const Ids index = code.coordinates(position, graph_[array].shape());
      if (!is_writing || place.value_or(index) != index ||
          std::ranges::any_of(index, [&](Id i) { return b[i].home != 0; }))
        refuse("a recorded value reads the grid at several places, or under a branch", node.source);
      place = index;
      return fields_.load(b, array, std::vector<std::int64_t>(index.size()));
    });
    const Id done = b.function().parameters().back();
    const Ids given = b.parameters(kernel_.value_types);
    std::span<const Id> totals = given;
    for (const Id fold : folds_) code.define_fold(fold, b.boolean(true), take(totals, graph_.nodes[fold].types.size()));
    for (const FusionGroup* grid : grids_) {
      for (const Id member : grid->consumers) code.compute(member);
    }

    is_writing = true;
    Ids yields{b.integer(1)};
    for (const Ref extent : group.space) yields[0] = b.multiply(yields[0], code.known(extent));
    for (const Id member : group.producers) code.compute(member);
    for (const Ref input : node.inputs()) yields.push_back(code.aligned(input));
    if (place && reads_totals) refuse("a recorded value needs both a fold and an element of the grid", node.source);
    const std::vector<bool> moves = ir::dependents(b.function(), {&done, 1});
    if (place && std::ranges::any_of(*place, [&](Id i) { return bool{moves[i]}; }))
      refuse("a probe moves from round to round", node.source);
    if (!reads_totals) extend(yields, place.value_or(Ids(domain_.size(), b.integer(0))));

    const Ids targets =
        collect(graph_.results_of(id), [&](Ref field) { return code.argument(Argument::Role::write, field); });
    return {{targets, decisions_.slots(ir::into(node)), decisions_.slots(node.shape()), false},
            std::move(code).finish(yields),
            decisions_.slots(group.space),
            !reads_totals};
  }

  /// Finds where the fields come from and go to.
  void connect_fields() {
    const auto is_passed_on = [&](Ref array) {
      return changes(array) &&
             std::ranges::any_of(sweep_.phases, [&, field = fields_(array)](const SweepSkeleton::Phase& phase) {
               return phase.reads.contains(field) &&
                      std::ranges::any_of(phase.reads.at(field), [](Margins reach) { return reach.widest() > 0; });
             });
    };
    if (std::ranges::none_of(fields_.loaded(), is_passed_on)) refuse("no round reads a neighbour", {});

    Fuser code(decisions_, kernel_);
    for (const Ref array : fields_.loaded()) {
      if (!made_.contains(array)) sweep_.fields[fields_(array)].from = code.argument(Argument::Role::read, array);
    }
    if (loop_ != nullptr) return carry_state();
    for (const Ref array : made_) {
      if (chain_.is_needed_outside(array))
        sweep_.fields[fields_(array)].to = code.allocate(array, graph_[array].shape());
    }
  }

  /// A new array replaces one of the state, which may replace another, as in a leapfrog.
  void carry_state() {
    std::map<Ref, Ref> replaces;
    for (std::size_t k = 0; k < loop_->results.size(); ++k) {
      const Ref parameter = loop_->parameters[k + 1], result = loop_->results[k];
      const bool is_recorded =
          std::ranges::any_of(records_, [&](const FusionGroup* group) { return group->collectives[0] == result.node; });
      const auto is_read = [&](const Argument& argument) { return argument.slot == decisions_.slot(parameter); };
      if (graph_[parameter].rank() == 0)
        refuse("the arrays depend on a scalar that the loop carries, or their extents change", graph_[result].source);
      if (is_recorded ||
          (graph_[result].home != graph_[parameter].home && std::ranges::none_of(kernel_.arguments, is_read)))
        continue;
      if (!fields_.shortfall_of(graph_[parameter].shape()) || !replaces.emplace(result, parameter).second)
        return refuse(irregular_state, graph_[result].source);
    }
    for (const Ref output : made_) {
      for (Ref source = output; replaces.contains(source) && !refusal_;) {
        if (source != output && !fields_.loaded().contains(source)) refuse(irregular_state, graph_[output].source);
        const Ref parameter = replaces.extract(source).mapped();
        const Id field = fields_(parameter);
        sweep_.swaps.emplace_back(field, fields_(output));
        sweep_.fields[field].to = store_as(source, source != output);
        source = parameter;
      }
    }
    if (!replaces.empty() || sweep_.swaps.empty()) refuse(irregular_state, {});
  }

  /// The argument for a result of the loop's body. One that is also an input is made under another name.
  Id store_as(Ref result, bool is_input) {
    const Slot slot = is_input ? chain_.new_slot() : decisions_.slot(result);
    if (is_input) how_.renames.emplace_back(slot, decisions_.slot(result));
    kernel_.allocations.push_back(
        {slot, graph_.type_of(result), decisions_.slots(graph_[result].shape()), graph_[result].source});
    kernel_.arguments.push_back({Argument::Role::write, graph_.type_of(result), slot});
    return static_cast<Id>(kernel_.arguments.size() - 1);
  }

  static constexpr const char* irregular_state =
      "its arrays do not each replace one older array, as those of a leapfrog do";

  const Chain& chain_;
  const ir::Graph::Region* loop_;
  const Decisions& decisions_;
  const ir::Graph& graph_;
  std::vector<const FusionGroup*> grids_, records_;
  Ids folds_;
  std::set<Id> totals_;  // The folds, and the scalars that their kernels compute from them.
  Refs domain_;
  std::set<Ref> made_;
  Kernel kernel_;
  Merged how_;
  SweepSkeleton sweep_;
  SweepFields fields_;
  std::optional<Remark> refusal_;
};

}  // namespace

bool joins_sweep(const Kernel& kernel) {
  return std::holds_alternative<MapSkeleton>(kernel.skeleton) && !kernel.produce.space.empty();
}

std::optional<Merger> merge_sweep(const Chain& chain) {
  // A last member that reads nothing of the others would gain nothing.
  const auto is_made = [&](const Argument& read) {
    return read.role == Argument::Role::read && std::ranges::any_of(chain.members, [&](const Chain::Member& member) {
             return std::ranges::count(member.kernel->allocations, read.slot, &Kernel::Allocation::slot) > 0;
           });
  };
  if (std::ranges::none_of(chain.members.back().kernel->arguments, is_made)) return std::nullopt;
  std::variant<Merger, Remark> outcome = SweepMerger(chain, nullptr).merge();
  return std::holds_alternative<Merger>(outcome) ? std::optional(std::get<Merger>(std::move(outcome))) : std::nullopt;
}

std::variant<Merger, Remark> merge_rounds(const Chain& chain, const ir::Graph::Region& body) {
  return SweepMerger(chain, &body).merge();
}

}  // namespace keel::detail::plan
