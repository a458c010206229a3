#include "plan/fusion/build_kernel.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "analysis/operators.hpp"
#include "analysis/uses.hpp"
#include "ir/operands.hpp"
#include "ir/print.hpp"
#include "ir/segments.hpp"
#include "plan/fusion/interior.hpp"
#include "plan/fusion/nested_folds.hpp"
#include "plan/tiles/program.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

class KernelBuilder {
 public:
  KernelBuilder(const Decisions& decisions, const FusionGroup& group)
      : decisions_(decisions), graph_(decisions.graph), group_(group) {}

  Kernel build() && {
    const Id main = group_.collectives.empty() ? group_.producers[0] : group_.collectives[0];
    const ir::Node& node = graph_.nodes[main];
    kernel_.source = node.source;
    if (is_producer(node)) build_map();
    if (node.as<ir::Fold>() != nullptr) build_folds(node);
    if (ir::scan_of(node.operation) != nullptr) build_scan(main);
    if (node.as<ir::Permute>() != nullptr) build_permutes();
    if (node.as<ir::Call>() != nullptr) ir::routine_of<ir::Tile>(node) != nullptr ? build_tile(main) : build_call(main);
    if (node.as<ir::Filter>() != nullptr) build_filter(main);

    const bool may_split = ir::scan_of(node.operation) == nullptr && node.as<ir::Call>() == nullptr &&
                           !kernel_.produce.function->has_nested_fold();
    if (may_split) kernel_.interior = interior_of(kernel_.produce, group_.space, decisions_, kernel_);
    kernel_.origins = origins_of(graph_, group_);
    if (const auto* tile = std::get_if<TileSkeleton>(&kernel_.skeleton)) {
      kernel_.origins.clear();
      for (const Kernel& step : tile->program->plan.kernels) extend(kernel_.origins, step.origins);
    }
    add_remarks();
    return std::move(kernel_);
  }

 private:
  Fuser fuser() { return {decisions_, kernel_}; }

  static Fuser::Walk walk_of(const ir::Scan& scan) {
    return scan.from_right ? Fuser::Walk::backwards : Fuser::Walk::forwards;
  }

  void add_remarks() {
    const auto add = [&](Id id, std::string_view what, std::string_view reason) {
      const ir::Node& node = graph_.nodes[id];
      if (!reason.empty()) kernel_.remarks.push_back({fmt::format("{}: {}", what, reason), node.source});
    };
    add(group_.first, "not fused with its operand", group_.reason);
    for (const Id id : joined(group_.producers, group_.consumers)) {
      const auto is_stored = [&](Ref result) {
        return graph_[result].rank() > 0 && decisions_.grouping.is_output(result);
      };
      if (std::ranges::any_of(graph_.results_of(id), is_stored)) add(id, "stored", decisions_.inlining.reason(id));
    }
  }

  /// Starts the producer. Gives the elements of the collectives' inputs.
  Ids start_producer(Fuser& code, Fuser::Walk walk = Fuser::Walk::forwards) {
    code.enter(group_.space, walk);
    for (const Id member : group_.producers) code.compute(member);
    Ids elements;
    for (const Id collective : group_.collectives) {
      for (const Ref input : graph_.nodes[collective].inputs()) elements.push_back(code.aligned(input));
    }
    return elements;
  }

  void finish_consumer(Fuser& code) {
    for (const Id member : group_.consumers) code.compute(member);
    kernel_.consume = std::move(code).finish({});
  }

  static Ids initial_of(Fuser& code, const ir::Node& node) {
    return collect(ir::initial(node), [&](Ref field) { return code.scalar(field); });
  }

  void build_combine() { kernel_.combine = side_by_side(decisions_, kernel_, group_.collectives); }

  /// What `zip` makes of stored arrays whose extents may differ.
  [[nodiscard]] std::vector<Kernel::Crop> find_crops() const {
    std::vector<Kernel::Crop> crops;
    for (const Id id : group_.producers) {
      const ir::Node& node = graph_.nodes[id];
      if (!analysis::shares_buffer(graph_, node)) return {};
      for (const Ref result : graph_.results_of(id)) {
        const Ref source = node.inputs()[result.result];
        if (!decisions_.grouping.is_output(result) || !decisions_.grouping.is_output(source) ||
            std::ranges::count(group_.producers, source.node) > 0)
          return {};
        crops.push_back({decisions_.slot(source), decisions_.slot(result), decisions_.slots(graph_[source].shape())});
      }
    }
    return crops;
  }

  void build_map() {
    kernel_.crops = find_crops();
    Fuser code = fuser();
    start_producer(code);
    kernel_.produce = std::move(code).finish({});
    if (!kernel_.produce.function->has_nested_fold()) return;
    kernel_.produce.function = merge_sibling_folds(kernel_.produce.function);
    kernel_.skeleton = nested_skeleton(*kernel_.produce.function);
  }

  /// The consumer of folds, whose fields are the last of the kernel's value.
  void build_totals(std::span<const Id> folds) {
    Fuser code = fuser();
    code.enter(joined(graph_.nodes[folds[0]].shape()));
    const Id any = code.builder().parameter(Type::boolean);
    const Ids given = code.builder().parameters(kernel_.value_types);
    std::size_t width = 0;
    for (const Id fold : folds) width += graph_.nodes[fold].types.size();
    std::span totals = std::span(given).last(width);
    for (const Id fold : folds) code.define_fold(fold, any, take(totals, graph_.nodes[fold].types.size()));
    finish_consumer(code);
  }

  void build_folds(const ir::Node& first) {
    for (const Id collective : group_.collectives) extend(kernel_.value_types, graph_.nodes[collective].types);
    Fuser producer = fuser();
    const Ids elements = start_producer(producer);
    kernel_.produce = std::move(producer).finish(elements);
    build_combine();
    build_totals(group_.collectives);

    const ir::Fold& fold = *first.as<ir::Fold>();
    kernel_.skeleton = FoldSkeleton{fold.first_axis, fold.end_axis};
    if (fold.segmented) kernel_.skeleton = segmented_skeleton(first);
  }

  SegmentedFoldSkeleton segmented_skeleton(const ir::Node& node) {
    const Ref offsets = ir::segments(node);
    Fuser code = fuser();
    ir::Builder& b = code.builder();
    code.enter(joined(graph_[offsets].shape()));
    const auto offset = [&](Id k) { return b.cast(Type::i64, code.element(offsets, {k})); };
    const Id k = code.position().flat;
    const Id previous = offset(b.apply(Op::max, {b.subtract(k, b.integer(1)), b.integer(0)}));
    const bool allows_empty = node.as<ir::Fold>()->has_initial;
    const Id token = ir::check_offset(b, k, previous, offset(k), code.scalar(node.shape().back()),
                                      code.scalar(group_.space.back()), allows_empty, node.source);
    const Id argument = code.argument(Argument::Role::read, offsets);
    return {argument, std::move(code).finish({token}), allows_empty};
  }

  /// Whether the walk starts a row or segment at the stage's position.
  Id starts_line(Fuser& code, const ir::Node& node) const {
    const ir::Scan& scan = *ir::scan_of(node.operation);
    ir::Builder& b = code.builder();
    const Id i = (*code.position().coordinates)[scan.first_axis];
    const Id boundary = scan.from_right ? b.add(i, b.integer(1)) : i;
    if (scan.segmented) return code.element(ir::segments(node), {boundary});
    return b.apply(Op::equal, {boundary, scan.from_right ? code.scalar(group_.space[scan.first_axis]) : b.integer(0)});
  }

  /// Rows along the last axis, and segments, are scanned as one sequence. Each value then carries a flag that says
  /// whether it contains the start of a line, and the operator drops what came before a start.
  void build_scan(Id id) {
    const ir::Node& node = graph_.nodes[id];
    const ir::Scan& scan = *ir::scan_of(node.operation);
    const std::size_t width = node.types.size();
    const bool along_last = scan.end_axis == node.rank();
    const bool flagged = along_last && (scan.segmented || node.rank() > 1);
    const auto join = [&](Fuser& code, const Ids& earlier, const Ids& later) {
      return code.call(node, scan.from_right ? joined(later, earlier) : joined(earlier, later));
    };
    kernel_.skeleton = ScanSkeleton{along_last ? std::nullopt : std::optional<std::size_t>(scan.first_axis), flagged};
    kernel_.value_types = node.types;
    if (flagged) kernel_.value_types.push_back(Type::boolean);

    Fuser producer = fuser();
    Ids element = start_producer(producer, walk_of(scan));
    const Id starts = starts_line(producer, node);
    if (scan.has_initial) {
      const Ids initial = initial_of(producer, node);
      element = producer.builder().branch(
          starts, [&] { return join(producer, initial, element); }, [&] { return element; });
    }
    if (flagged) element.push_back(starts);
    kernel_.produce = std::move(producer).finish(element);

    Fuser combiner = fuser();
    ir::Builder& b = combiner.builder();
    const Ids earlier = b.parameters(kernel_.value_types);
    const Ids later = b.parameters(kernel_.value_types);
    const auto value = [&](const Ids& ids) { return joined(std::span(ids).first(width)); };
    Ids combined = b.branch(
        flagged ? later.back() : b.boolean(false), [&] { return value(later); },
        [&] { return join(combiner, value(earlier), value(later)); });
    if (flagged) combined.push_back(b.apply(Op::bit_or, {earlier.back(), later.back()}));
    kernel_.combine = std::move(combiner).finish(combined).function;

    Fuser code = fuser();
    code.enter(group_.space, walk_of(scan));
    const Ids before = code.builder().parameters(kernel_.value_types);
    Ids result = value(code.builder().parameters(kernel_.value_types));
    for (std::size_t k = 0; scan.exclusive && k < width; ++k) {
      result[k] = code.builder().select(starts_line(code, node), code.scalar(ir::initial(node)[k]), before[k]);
    }
    code.define(id, result);
    finish_consumer(code);
  }

  /// The permutes come before the folds among the collectives.
  void build_permutes() {
    const auto is_permute = [&](Id id) { return graph_.nodes[id].as<ir::Permute>() != nullptr; };
    const std::span folds(std::ranges::find_if_not(group_.collectives, is_permute), group_.collectives.end());
    Fuser code = fuser();
    const Ids elements = start_producer(code);
    std::span<const Id> rest = elements;
    Ids targets, values;
    PermuteSkeleton skeleton;
    for (const Id id : group_.collectives) {
      const std::vector<Type>& types = graph_.nodes[id].types;
      if (is_permute(id)) extend(targets, take(rest, 1));
      if (is_permute(id)) skeleton.parts.push_back(permute_of(code, id, rest[0]));
      extend(values, take(rest, types.size()));
      extend(kernel_.value_types, types);
    }
    kernel_.produce = std::move(code).finish(joined(targets, values));
    if (graph_.nodes[group_.collectives[0]].as<ir::Permute>()->combine) build_combine();
    if (!folds.empty()) build_totals(folds);
    kernel_.skeleton = std::move(skeleton);
  }

  Permute permute_of(Fuser& code, Id id, Id first_field) {
    const ir::Node& node = graph_.nodes[id];
    const ir::Permute& how = *node.as<ir::Permute>();
    Permute permute{
        collect(graph_.results_of(id), [&](Ref result) { return code.argument(Argument::Role::write, result); }),
        decisions_.slots(ir::into(node)), decisions_.slots(node.shape()), how.collides, how.may_skip};
    if (!how.collides || !how.combine) return permute;
    permute.extents = collect(node.shape(), [&](Ref extent) { return code.argument(Argument::Role::scalar, extent); });
    permute.basic = analysis::OperatorTraits(how.combine.get(), node.types.size()).basic;
    permute.counts = permute.basic == std::vector{Op::add} && is_integer(node.types[0]) &&
                     code.builder().constant_of(first_field) == 1;
    return permute;
  }

  void build_call(Id id) {
    const ir::Node& node = graph_.nodes[id];
    Fuser code = fuser();
    code.enter(group_.space);
    kernel_.skeleton =
        LibraryCall{node.as<ir::Call>()->routine,
                    collect(node.inputs(), [&](Ref input) { return code.argument(Argument::Role::read, input); }),
                    collect(graph_.results_of(id), [&](Ref result) { return code.allocate(result, node.shape()); }),
                    collect(ir::sizes(node), [&](Ref size) { return code.argument(Argument::Role::scalar, size); })};
    kernel_.produce = std::move(code).finish({});
  }

  void build_tile(Id id) {
    const ir::Node& node = graph_.nodes[id];
    Fuser code = fuser();
    code.enter(group_.space);
    const auto arguments = [&](Argument::Role role, std::span<const Ref> values) {
      return collect(values, [&](Ref value) { return code.argument(role, value); });
    };
    const auto allocate = [&](Ref result) {
      return code.allocate(result, joined(node.shape(), ir::sizes(node).subspan(result.result, 1)));
    };
    kernel_.skeleton =
        TileSkeleton{decisions_.tiles[ir::routine_of<ir::Tile>(node)->program],
                     arguments(Argument::Role::scalar, node.shape()), arguments(Argument::Role::read, node.inputs()),
                     collect(graph_.results_of(id), allocate), arguments(Argument::Role::scalar, ir::sizes(node))};
    const Ids scalars = collect(node.captures(), [&](Ref value) { return code.scalar(value); });
    kernel_.produce = std::move(code).finish(scalars);
  }

  /// The runtime finds room for the sides, whose sizes the plan does not know.
  void build_filter(Id id) {
    const std::span fields = graph_.nodes[id].inputs().subspan(1);
    kernel_.value_types = collect(fields, [&](Ref field) { return graph_.type_of(field); });
    Fuser code = fuser();
    const Ids elements = start_producer(code);
    FilterSkeleton filter{Ids(fields.size(), ir::none), Ids(fields.size(), ir::none), code.allocate({id, 0}, {})};
    for (const Id result : group_.results) {
      const Id k = graph_.nodes[result].as<ir::Result>()->index - 1;
      (k < fields.size() ? filter.kept : filter.rest)[k % fields.size()] =
          code.argument(Argument::Role::write, {result, 0});
    }
    kernel_.skeleton = std::move(filter);
    kernel_.produce = std::move(code).finish(elements);
  }

  const Decisions& decisions_;
  const ir::Graph& graph_;
  const FusionGroup& group_;
  Kernel kernel_;
};

}  // namespace

Ids take(std::span<const Id>& ids, std::size_t count) {
  return joined(std::exchange(ids, ids.subspan(count)).first(count));
}

ir::FunctionPtr side_by_side(const Decisions& decisions, Kernel& kernel, std::span<const Id> collectives) {
  Fuser code(decisions, kernel);
  const Ids operands = code.builder().parameters(joined(kernel.value_types, kernel.value_types));
  std::span left = std::span(operands).first(kernel.value_types.size());
  std::span right = std::span(operands).last(kernel.value_types.size());
  Ids results;
  for (const Id collective : collectives) {
    const ir::Node& node = decisions.graph.nodes[collective];
    extend(results, code.call(node, joined(take(left, node.types.size()), take(right, node.types.size()))));
  }
  return std::move(code).finish(results).function;
}

std::vector<Kernel::Origin> origins_of(const ir::Graph& graph, const FusionGroup& group) {
  Ids nodes = joined(group.inlined, group.producers, group.collectives, group.consumers);
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return collect(nodes, [&](Id id) { return Kernel::Origin{ir::name_of(graph.nodes[id]), graph.nodes[id].source}; });
}

Kernel build_kernel(const Decisions& decisions, const FusionGroup& group) {
  return KernelBuilder(decisions, group).build();
}

}  // namespace keel::detail::plan
