// Merges folds of the last axis with the folds and maps that use their results in the same row, as in softmax.
//
// The producer computes every member again from the kernel's inputs, and takes the totals of earlier passes as
// arguments. It runs before later totals are known, so nothing in it may fail or loop.
#include <algorithm>
#include <set>

#include "plan/fusion/build_kernel.hpp"
#include "plan/fusion/merge.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

class RowMerger {
 public:
  explicit RowMerger(const Chain& chain)
      : chain_(chain), graph_(chain.decisions.graph), rows_(chain.space().begin(), chain.space().end() - 1) {}

  std::optional<Merger> merge() && {
    for (const Chain::Member& member : chain_.members) {
      const FusionGroup& group = *member.group;
      extend(folds_, group.collectives);
      of_elements_.insert(group.producers.begin(), group.producers.end());
      for (const Id id : joined(group.collectives, group.consumers)) of_rows_.insert(id);
    }
    const auto has_shape = [&](const std::set<Id>& ids, const ir::Refs& shape) {
      return std::ranges::all_of(ids,
                                 [&](Id id) { return chain_.decisions.equalities(graph_.nodes[id].shape()) == shape; });
    };
    if (!has_shape(of_elements_, chain_.space()) || !has_shape(of_rows_, rows_)) return std::nullopt;

    write_producer();
    if (!is_local_ || !uses_totals_) return std::nullopt;
    kernel_.combine = side_by_side(chain_.decisions, kernel_, folds_);
    write_consumer();
    kernel_.skeleton = std::move(skeleton_);
    return Merger{std::move(kernel_)};
  }

 private:
  /// An argument that the skeleton sets. It has the slot of an array, whose scalar nothing else uses.
  Id own_argument(Type type, Ref array) {
    kernel_.arguments.push_back({Argument::Role::scalar, type, chain_.decisions.slot(array)});
    return static_cast<Id>(kernel_.arguments.size() - 1);
  }

  void write_producer() {
    Fuser code(chain_.decisions, kernel_);
    ir::Builder& b = code.builder();
    code.enter(chain_.space());
    code.store_only([&](Ref value) { return of_elements_.contains(value.node) && chain_.is_needed_outside(value); });
    const Position row{ir::none, joined(std::span(*code.position().coordinates).first(rows_.size()))};
    bool is_for_element = true;
    code.intercept([&](Ref array, const Position& position) {
      if (of_elements_.contains(array.node)) is_local_ = is_local_ && is_for_element && code.is_here(array, position);
      if (of_rows_.contains(array.node)) {
        is_local_ = is_local_ && position.coordinates == row.coordinates;
        uses_totals_ = uses_totals_ || is_for_element;
      }
      return std::nullopt;
    });

    skeleton_.pass = own_argument(Type::i32, graph_.nodes[folds_[0]].inputs()[0]);
    Ids yields;
    for (const Chain::Member& member : chain_.members) {
      const FusionGroup& group = *member.group;
      const Id pass = skeleton_.passes.empty() ? 0 : skeleton_.passes.back() + 1;
      const Id is_due = b.apply(Op::equal, {b.argument(Type::i32, skeleton_.pass), b.constant(Type::i32, pass)});
      is_for_element = true;
      for (const Id id : group.producers) code.compute(id);
      for (const Id fold : group.collectives) {
        for (const Ref input : graph_.nodes[fold].inputs())
          yields.push_back(b.select(is_due, code.aligned(input), b.constant(graph_.type_of(input), 0)));
      }

      is_for_element = false;
      for (const Id fold : group.collectives) {
        code.define_fold(fold, b.boolean(true), collect(graph_.results_of(fold), [&](Ref field) {
                           const Type type = kernel_.value_types.emplace_back(graph_.type_of(field));
                           skeleton_.passes.push_back(pass);
                           return b.argument(type, skeleton_.totals.emplace_back(own_argument(type, field)));
                         }));
      }
      for (const Id id : group.consumers) code.compute(id, row);
    }
    kernel_.produce = std::move(code).finish(yields);
  }

  void write_consumer() {
    Fuser code(chain_.decisions, kernel_);
    code.enter(rows_);
    code.store_only(chain_.is_needed_outside);
    const Id any = code.builder().parameter(Type::boolean);
    const Ids given = code.builder().parameters(kernel_.value_types);
    std::span<const Id> totals = given;
    for (const Chain::Member& member : chain_.members) {
      for (const Id fold : member.group->collectives)
        code.define_fold(fold, any, take(totals, graph_.nodes[fold].types.size()));
      for (const Id id : member.group->consumers) code.compute(id);
    }
    kernel_.consume = std::move(code).finish({});
  }

  const Chain& chain_;
  const ir::Graph& graph_;
  ir::Refs rows_;
  Ids folds_;
  std::set<Id> of_elements_, of_rows_;  // The members with a value for each element, and for each row.
  Kernel kernel_;
  RowSkeleton skeleton_;
  bool is_local_ = true;
  bool uses_totals_ = false;
};

}  // namespace

bool joins_rows(const Kernel& kernel) {
  const std::size_t rank = kernel.produce.space.size();
  const auto* fold = std::get_if<FoldSkeleton>(&kernel.skeleton);
  const bool has_form = fold != nullptr ? fold->first_axis + 1 == rank
                                        : std::holds_alternative<MapSkeleton>(kernel.skeleton) && !kernel.interior;
  return rank > 1 && has_form;
}

std::optional<Merger> merge_rows(const Chain& chain) {
  if (chain.members.size() < 2 || chain.members[0].group->collectives.empty()) return std::nullopt;
  if (std::ranges::any_of(chain.members,
                          [](const Chain::Member& member) { return needs_real_values(*member.kernel).has_value(); }))
    return std::nullopt;
  return RowMerger(chain).merge();
}

}  // namespace keel::detail::plan
