// Takes a nested fold out of a map if it ignores some of the map's coordinates, or the loops that it stands in.
//
//   generate(n, m) { x(i, j) / reduce(m) { x(i, k) } }   →   t = fold(x, axis 1); generate(n, m) { x(i, j) / t(i) }
#include <algorithm>

#include "analysis/accesses.hpp"
#include "analysis/uses.hpp"
#include "analysis/variance.hpp"
#include "ir/splice.hpp"
#include "keel/detail/operations.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

class FoldHoister {
 public:
  FoldHoister(Rewriter& out, ir::Node map, Assumptions& assumptions, bool is_in_nest)
      : out_(out),
        is_in_nest_(is_in_nest),
        node_(std::move(map)),
        function_(*node_.as<ir::Map>()->function),
        accesses_(function_),
        assumptions_(assumptions),
        coordinates_(std::span(function_.parameters()).first(node_.rank())),
        captures_(std::span(function_.parameters()).last(node_.captures().size())) {}

  std::optional<Refs> run() {
    out_.checks = joined(node_.checks());
    for (Id id = 0; id < function_.values.size(); ++id) {
      if (function_[id].op == Op::reduce && !function_[id].may_fail) try_to_hoist(id);
    }
    if (hoisted_.empty()) return std::nullopt;
    const auto write = [&](ir::FunctionWriter& f) {
      return copy(f, ir::ids_of(f.builder(), f.arguments_of(node_)), 0, {});
    };
    return out_.map(joined(node_.shape()), write, node_.as<ir::Map>()->is_stencil);
  }

 private:
  struct Hoisted {
    Ids axes;  // Of the map, that it depends on.
    Refs totals;
  };

  /// The results of a region, with loads in place of the folds that have been hoisted.
  Scalars copy(ir::FunctionWriter& f, const Ids& arguments, Id region, const Scalars& inner) const {
    ir::Builder& b = f.builder();
    const auto load_total = [&](Id id, const Ids& /*operands*/) -> std::optional<Id> {
      if (hoisted_.contains(id)) return ir::none;
      if (function_[id].op != Op::result || !hoisted_.contains(function_[id].operands[0])) return std::nullopt;
      const Hoisted& fold = hoisted_.at(function_[id].operands[0]);
      return f
          .load(fold.totals[function_[id].immediate],
                collect(fold.axes, [&](Id axis) { return Scalar(b, arguments[axis]); }))
          .id();
    };
    return ir::scalars(b, ir::splice_inner(b, function_, arguments, region, ir::ids_of(b, inner),
                                           function_.regions[region].results, load_total));
  }

  /// Arguments for the map's function, of which only the captures are there.
  Ids only_captures(const std::function<Id(Ref)>& capture) const {
    return joined(Ids(node_.rank() + node_.inputs().size(), ir::none), collect(node_.captures(), capture));
  }

  /// If it is known beforehand, and above 0.
  std::optional<Ref> length_of(const ir::Instruction& fold) {
    const Ids arguments = only_captures([&](Ref value) {
      return out_.graph.is_given(value) ? assumptions_.value_of(out_.graph, value)->id() : ir::none;
    });
    Ids given;
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      if (arguments[k] != ir::none) given.push_back(function_.parameters()[k]);
    }
    if (!accesses_.depends_only_on(fold.operands[0], given) || !accesses_.is_straight(fold.operands[0]))
      return std::nullopt;
    const Scalar length(assumptions_.builder(), ir::splice_inner(assumptions_.builder(), function_, arguments,
                                                                 fold.home, {}, fold.operands)[0]);
    return assumptions_.holds(0 < length) ? std::optional(assumptions_.add_node(out_, length)) : std::nullopt;
  }

  [[nodiscard]] bool is_in_branch(Id id) const {
    Id region = function_[id].home;
    while (region != 0 && accesses_.owner(region).op != Op::branch) region = function_.regions[region].parent;
    return region != 0;
  }

  void try_to_hoist(Id id) {
    const ir::Instruction& fold = function_[id];
    Ids axes;
    for (Id axis = 0; axis < node_.rank(); ++axis) {
      if (accesses_.depends(id, coordinates_[axis])) axes.push_back(axis);
    }
    const bool repeats = axes.size() < node_.rank() || fold.home != 0 || is_in_nest_;
    const auto is_plain_operator = [&](Id result) { return !accesses_.depends(result, coordinates_); };
    if (!repeats || axes.size() == max_rank || is_in_branch(id) ||
        !accesses_.depends_only_on(id, joined(coordinates_, captures_)) ||
        !std::ranges::all_of(function_.regions[fold.regions[1]].results, is_plain_operator))
      return;
    if (const std::optional<Ref> length = length_of(fold)) hoisted_[id] = {axes, add_fold(fold, axes, *length)};
  }

  Refs add_fold(const ir::Instruction& fold, const Ids& axes, Ref length) {
    // If it runs along the one axis that it ignores, it keeps the map's space, and the two can be merged.
    Id place = 0;
    while (place < axes.size() && axes[place] == place) ++place;
    if (axes.size() + 1 == node_.rank() && assumptions_.are_equal(out_.graph, length, node_.shape()[place])) {
      length = node_.shape()[place];
    } else {
      place = static_cast<Id>(axes.size());
    }
    const Refs shape = collect(axes, [&](Id axis) { return node_.shape()[axis]; });
    Refs space = shape;
    space.insert(space.begin() + place, length);
    const Refs elements = out_.map(space, [&](ir::FunctionWriter& f) {
      Ids arguments = only_captures([&](Ref value) { return f.capture(value).id(); });
      for (Id k = 0; k < axes.size(); ++k) arguments[axes[k]] = f.leading()[k < place ? k : k + 1].id();
      return copy(f, arguments, fold.regions[0], {f.leading()[place]});
    });
    const std::vector<Type> types = out_.types_of(elements);
    ir::FunctionWriter f(out_.graph, joined(types, types));
    const Scalars combined =
        copy(f, only_captures([&](Ref value) { return f.capture(value).id(); }), fold.regions[1], f.leading());
    const ir::FunctionWriter::Written combine = std::move(f).finish(combined);
    return out_.add(ir::Fold{{combine.function, place, place + 1}}, types, {elements, {}, combine.captures, shape});
  }

  Rewriter& out_;
  bool is_in_nest_;
  ir::Node node_;
  const ir::Function& function_;
  analysis::Accesses accesses_;
  Assumptions& assumptions_;
  std::span<const Id> coordinates_, captures_;
  std::map<Id, Hoisted> hoisted_;
};

}  // namespace

ir::Graph hoist_folds(const ir::Graph& graph, Assumptions& assumptions) {
  const std::vector<bool> is_in_nest = analysis::find_nested_regions(graph);
  return Rewriter::run(graph, [&](Rewriter& out, Id /*id*/, const ir::Node& node) {
    return analysis::is_nesting(node) ? FoldHoister(out, out.translated(node), assumptions, is_in_nest[node.home]).run()
                                      : std::nullopt;
  });
}

}  // namespace keel::detail::transform
