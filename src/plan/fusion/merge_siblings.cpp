// Merges histograms, folds of everything and maps over one space, so that what they share is loaded or computed once.
#include <algorithm>
#include <set>

#include "analysis/operators.hpp"
#include "plan/fusion/build_kernel.hpp"
#include "plan/fusion/merge.hpp"
#include "plan/permutes.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

bool is_permute(const Chain::Member& member) {
  return std::holds_alternative<PermuteSkeleton>(member.kernel->skeleton);
}

class SiblingMerger {
 public:
  explicit SiblingMerger(const Chain& chain) : chain_(chain), graph_(chain.decisions.graph) {}

  std::optional<Merger> merge() && {
    for (const Chain::Member& member : chain_.members) {
      extend(is_permute(member) ? permutes_ : folds_, member.group->collectives);
      for (const Id id : member.group->producers) producers_.insert(id);
      for (const Id id : joined(member.group->collectives, member.group->consumers)) results_.insert(id);
    }
    for (const Id id : joined(permutes_, folds_)) extend(kernel_.value_types, graph_.nodes[id].types);
    write_producer();
    if (is_local_ && !folds_.empty()) write_consumer();
    if (!is_local_ || reads_a_target()) return std::nullopt;
    kernel_.combine = side_by_side(chain_.decisions, kernel_, joined(permutes_, folds_));
    kernel_.skeleton = std::move(skeleton_);
    return Merger{std::move(kernel_)};
  }

 private:
  [[nodiscard]] bool is_member(Ref value) const {
    return producers_.contains(value.node) || results_.contains(value.node);
  }

  /// That target could then not be updated in place.
  [[nodiscard]] bool reads_a_target() const {
    return std::ranges::any_of(kernel_.arguments, [&](const Argument& argument) {
      return argument.role == Argument::Role::read &&
             std::ranges::any_of(skeleton_.parts, [&](const SiblingSkeleton::Part& part) {
               return std::ranges::count(part.permute.into, argument.slot) > 0;
             });
    });
  }

  void write_producer() {
    Fuser code(chain_.decisions, kernel_);
    code.enter(chain_.space());
    code.store_only(chain_.is_needed_outside);
    code.intercept([&](Ref array, const Position& position) {
      if (is_member(array)) is_local_ = is_local_ && producers_.contains(array.node) && code.is_here(array, position);
      return std::nullopt;
    });
    for (const Chain::Member& member : chain_.members) {
      for (const Id id : member.group->producers) code.compute(id);
      if (is_permute(member)) add_part(code, member);
    }
    Ids targets;
    Ids values;
    for (const Id id : joined(permutes_, folds_)) {
      const ir::Node& node = graph_.nodes[id];
      for (const Ref& input : node.inputs()) {
        const bool is_target = node.as<ir::Permute>() != nullptr && &input == node.inputs().data();
        (is_target ? targets : values).push_back(code.aligned(input));
      }
      // An operator, and what it starts from, must be there before the kernel runs.
      if (std::ranges::any_of(joined(node.extras(), node.captures()), [&](Ref value) { return is_member(value); }))
        is_local_ = false;
    }
    kernel_.produce = std::move(code).finish(joined(targets, values));
  }

  void add_part(Fuser& code, const Chain::Member& member) {
    const Id id = member.group->collectives[0];
    const UpdateRule rule = update_rule(*member.kernel);
    PermuteSkeleton permute = std::get<PermuteSkeleton>(member.kernel->skeleton);
    permute.targets =
        collect(graph_.results_of(id), [&](Ref field) { return code.argument(Argument::Role::write, field); });
    const Ids extents =
        collect(graph_.nodes[id].shape(), [&](Ref extent) { return code.argument(Argument::Role::scalar, extent); });
    skeleton_.parts.push_back({std::move(permute), extents, rule.basic, rule.counts});
  }

  void write_consumer() {
    Fuser code(chain_.decisions, kernel_);
    code.enter({});
    code.store_only(chain_.is_needed_outside);
    code.intercept([&](Ref array, const Position& /*position*/) {
      if (is_member(array)) is_local_ = is_local_ && results_.contains(array.node) && graph_[array].rank() == 0;
      return std::nullopt;
    });
    const Id any = code.builder().parameter(Type::boolean);
    const Ids given = code.builder().parameters(kernel_.value_types);
    std::span<const Id> totals = given;
    for (const Id id : permutes_) take(totals, graph_.nodes[id].types.size());
    for (const Id id : folds_) code.define_fold(id, any, take(totals, graph_.nodes[id].types.size()));
    for (const Chain::Member& member : chain_.members) {
      for (const Id id : member.group->consumers) code.compute(id);
    }
    kernel_.consume = std::move(code).finish({});
  }

  const Chain& chain_;
  const ir::Graph& graph_;
  Ids permutes_, folds_;
  std::set<Id> producers_, results_;
  Kernel kernel_;
  SiblingSkeleton skeleton_;
  bool is_local_ = true;
};

}  // namespace

bool joins_siblings(const Kernel& kernel) {
  if (kernel.produce.space.empty() || kernel.has_loop()) return false;
  if (std::holds_alternative<PermuteSkeleton>(kernel.skeleton)) return !update_rule(kernel).basic.empty();
  if (!std::holds_alternative<FoldSkeleton>(kernel.skeleton))
    return std::holds_alternative<MapSkeleton>(kernel.skeleton) && !kernel.interior;
  // The operators run side by side, so a fold's also sees values that are only meant for a permute's.
  return kernel.consume->space.empty() && !kernel.combine->may_fail() &&
         analysis::OperatorTraits(kernel.combine.get(), kernel.value_types.size()).commutes;
}

std::optional<Merger> merge_siblings(const Chain& chain) {
  if (chain.members.size() < 2 || std::ranges::none_of(chain.members, is_permute)) return std::nullopt;
  const auto needs_locks = [&](const Chain::Member& member) {
    return is_permute(member) &&
           !analysis::suits_atomics(member.kernel->combine.get(), member.kernel->value_types, chain.decisions.options);
  };
  if (std::ranges::any_of(chain.members, needs_locks)) return std::nullopt;
  return SiblingMerger(chain).merge();
}

}  // namespace keel::detail::plan
