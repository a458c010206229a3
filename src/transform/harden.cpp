// Adds the checks that make any well-typed graph keep within its arrays, as one from a file must.
//
//   y = reindex(x) to [n]   →   t = check(0 <= n, and both ends lie in x); y = reindex(x) to [n] after t
//
// They come after the graph's own, so a program that was traced never meets them, and planning proves most away.
#include <algorithm>

#include "analysis/updates.hpp"
#include "ir/splice.hpp"
#include "keel/detail/operations.hpp"
#include "support/failure.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

using ir::FunctionWriter;
using Span = std::span<const Ref>;

constexpr double max_count = 0x1p62;

Scalar real(FunctionWriter& f, double x) { return {f.builder(), f.builder().constant(Type::f64, ir::to_word(x))}; }
Scalar always(FunctionWriter& f) { return {f.builder(), f.builder().boolean(true)}; }

Scalar count_of(FunctionWriter& f, Span shape, Type type = Type::i64) {
  Scalar count = Scalar(f.builder(), f.builder().integer(1)).as(type);
  for (const Ref extent : shape) count = count * f.capture(extent).as(type);
  return count;
}

Scalar token(const Scalar& holds, ErrorKind kind, Location source, std::string_view fault) {
  ir::Builder& b = holds.builder();
  return {b, b.check(holds.id(), {}, {kind, source, "this saved program " + std::string(fault)})};
}

/// Whether a condition holds only if `index` is inside `extent`.
bool implies_inside(const ir::Builder& b, Id condition, Id index, Id extent, std::size_t depth = 0) {
  const ir::Instruction& test = b[condition];
  if (test.op == Op::inside) return test.operands == Ids{index, extent};
  return test.op == Op::bit_and && depth < max_rank &&
         std::ranges::any_of(test.operands, [&](Id part) { return implies_inside(b, part, index, extent, depth + 1); });
}

bool is_checked(const ir::Builder& b, Id index, Id extent) {
  for (; b[index].op == Op::guard; index = b[index].operands[1]) {
    const ir::Instruction& check = b[b[index].operands[0]];
    if (check.op == Op::check && implies_inside(b, check.operands[0], b[index].operands[1], extent)) return true;
  }
  return false;
}

/// The node with a check before each load of its function that has none.
void check_loads(const ir::Graph& graph, ir::Node& node) {
  const ir::Function* function = ir::function_of(node.operation);
  if (function == nullptr || std::ranges::count(function->values, Op::load, &ir::Instruction::op) == 0) return;
  const std::size_t leading = function->parameters().size() - node.captures().size();
  FunctionWriter f(graph, ir::types_of(*function, std::span(function->parameters()).first(leading)));
  ir::Builder& b = f.builder();
  const auto checked = [&](Id id, const Ids& operands) -> std::optional<Id> {
    if ((*function)[id].op != Op::load) return std::nullopt;
    const Ref array = *f.captured({b, operands[0]});
    Scalars index = ir::scalars(b, std::span(operands).subspan(1));
    Scalar is_inside = always(f);
    for (std::size_t k = 0; k < index.size(); ++k) {
      const Scalar extent = f.capture(graph[array].shape()[k]);
      if (!is_checked(b, index[k].id(), extent.id())) is_inside = inside(index[k], extent) & is_inside;
    }
    const Scalar passed = token(is_inside, ErrorKind::index, node.source, "reads outside an array");
    for (Scalar& i : index) i = apply(Op::guard, passed, i);
    return apply(Op::guard, passed, f.load(array, index)).id();
  };
  const Scalars arguments = joined(f.leading(), collect(node.captures(), [&](Ref value) { return f.capture(value); }));
  const Ids results = ir::splice(b, *function, ir::ids_of(b, arguments), function->results(), checked);
  const FunctionWriter::Written code = std::move(f).finish(ir::scalars(b, results));
  std::visit(
      [&](auto& operation) {
        if constexpr (requires { operation.function; }) operation.function = code.function;
        if constexpr (requires { operation.combine; }) operation.combine = code.function;
      },
      node.operation);
  node.set({node.inputs(), node.extras(), code.captures, node.shape(), node.checks()});
}

/// Whether the shapes of a node's operands suit it.
class Fit {
 public:
  Fit(FunctionWriter& writer, const ir::Graph& graph, const ir::Node& node) : f_(writer), graph_(graph), node_(node) {}

  Scalar operator()(const ir::Map& /*map*/) { return have_shape(node_.inputs(), node_.shape()); }
  Scalar operator()(const ir::Sort& /*sort*/) { return have_shape(node_.inputs(), node_.shape()); }
  Scalar operator()(const ir::Filter& /*filter*/) { return are_alike(); }

  Scalar operator()(const ir::Permute& permute) {
    const std::size_t common = permute.keeps_rows ? 1 : 0;
    return are_alike() & have_shape(ir::into(node_), node_.shape()) & are_equal(space().first(common), node_.shape());
  }

  /// An `einsum` or a solver checks its own operands, and any body checks the shape of its result.
  Scalar operator()(const ir::Call& /*call*/) {
    const auto* fourier = ir::routine_of<ir::Fourier>(node_);
    if (fourier == nullptr) return always(f_);
    const Scalar from = f_.capture(space().back()), to = f_.capture(node_.shape().back());
    Scalar fits = are_alike() & are_equal(space().first(node_.rank() - 1), node_.shape()) &
                  (fourier->transform == Transform::from_real ? equal(from / 2 + 1, to)
                   : fourier->transform == Transform::to_real ? equal(from, to / 2 + 1)
                                                              : equal(from, to));
    for (const Ref extent : joined(space().last(fourier->axes), node_.shape().last(1)))
      fits = fits & (0 < f_.capture(extent));
    return fits;
  }

  Scalar operator()(const ir::Reshape& /*reshape*/) {
    return are_alike() & equal(count_of(f_, space()), count_of(f_, node_.shape()));
  }
  Scalar operator()(const ir::Reindex& view) { return are_alike() & lies_within(view.axes, node_.shape(), space()); }

  Scalar operator()(const ir::Update& update) {
    return are_alike() & have_shape(ir::into(node_), node_.shape()) & lies_within(update.axes, space(), node_.shape());
  }

  Scalar operator()(const ir::Stencil& /*stencil*/) {
    Scalar fits = always(f_);
    for (const Ref input : node_.inputs()) {
      for (std::size_t k = 0; k < node_.rank(); ++k)
        fits = fits & (f_.capture(node_.shape()[k]) <= f_.capture(graph_[input].shape()[k]));
    }
    return fits;
  }

  Scalar operator()(const ir::Scan& scan) {
    return have_shape(node_.inputs(), node_.shape()) & (scan.segmented ? 0 <= segment_count() : always(f_));
  }

  Scalar operator()(const ir::Fold& fold) {
    const Refs kept = joined(space().first(fold.first_axis), space().subspan(fold.end_axis));
    const Scalar fits = are_alike() & are_equal(kept, node_.shape().first(kept.size()));
    if (fold.segmented) return fits & equal(segment_count(), f_.capture(node_.shape().back()));
    return fold.has_initial ? fits : fits & ((0 < count_of(f_, space())) | equal(count_of(f_, kept), 0));
  }

  Scalar operator()(const auto& /*leaf_or_control*/) { return always(f_); }

 private:
  [[nodiscard]] Span space() const { return graph_[node_.inputs()[0]].shape(); }
  Scalar are_alike() { return have_shape(node_.inputs(), space()); }
  Scalar segment_count() { return f_.capture(graph_[ir::segments(node_)].shape()[0]) - 1; }

  Scalar are_equal(Span a, Span b) {
    Scalar all = always(f_);
    for (std::size_t k = 0; k < a.size(); ++k) all = all & equal(f_.capture(a[k]), f_.capture(b[k]));
    return all;
  }

  Scalar have_shape(Span arrays, Span shape) {
    Scalar all = always(f_);
    for (const Ref array : arrays) all = all & are_equal(graph_[array].shape(), shape);
    return all;
  }

  Scalar lies_within(const Ids& axes, Span slice, Span whole) {
    Scalar fits = always(f_);
    for (std::size_t k = 0; k < axes.size(); ++k) {
      const Scalar first = f_.capture(ir::offset(node_, k)), step = f_.capture(ir::step(node_, k)),
                   extent = f_.capture(whole[k]);
      fits = fits & inside(first, extent);
      if (axes[k] == ir::none) continue;
      const Scalar steps = f_.capture(slice[axes[k]]) - 1;
      fits = fits & inside(first + step * steps, extent) &
             (apply(Op::abs, step.as(Type::f64) * steps.as(Type::f64)) <= real(f_, max_count));
    }
    return fits | equal(count_of(f_, slice), 0);
  }

  FunctionWriter& f_;
  const ir::Graph& graph_;
  const ir::Node& node_;
};

class Hardener {
 public:
  explicit Hardener(const ir::Graph& graph) : graph_(graph) {
    const Ids owners = analysis::find_owners(graph);
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const ir::Node& node = graph.nodes[id];
      if (node.as<ir::Parameter>() != nullptr && node.home != 0) note_shape(owners[node.home], id);
      if (node.as<ir::Result>() != nullptr && graph[ir::source_of(node)].as<ir::Control>() != nullptr &&
          !ir::is_nest(graph[ir::source_of(node)]))
        note_shape(ir::source_of(node).node, id);
    }
  }

  std::optional<Refs> operator()(Rewriter& out, Id id, const ir::Node& old) {
    if (ir::is_nest(old)) return Refs{harden_nest(out, old)};
    if (const auto* control = old.as<ir::Control>()) return Refs{harden_control(out, id, old, *control)};
    if (old.as<ir::Parameter>() != nullptr || old.as<ir::Constant>() != nullptr) return std::nullopt;
    ir::Node node = out.translated(old);
    if (node.as<ir::Result>() != nullptr && ir::is_nest(out[ir::source_of(node)])) {
      // Whatever runs a nest checks that its results have as many elements as they claim.
      const Refs passed{require(out, node, always)};
      const Refs shape = out.compute(joined(passed, node.shape()), [](const Scalars& in) {
        return collect(std::span(in).subspan(1), [&](const Scalar& extent) { return apply(Op::guard, in[0], extent); });
      });
      node.set({.inputs = node.inputs(), .shape = shape});
      return out.put(node);
    }
    if (node.as<ir::Result>() != nullptr)
      return out[ir::source_of(node)].as<ir::Filter>() != nullptr ? harden_side(out, node) : out.put(node);

    const Refs checks = joined(node.checks(), Refs{require(out, node, [&](FunctionWriter& f) {
                                 return std::visit(Fit(f, out.graph, node), node.operation);
                               })});
    Refs inputs = joined(node.inputs());
    if (node.as<ir::Permute>() != nullptr) {
      inputs[0] = out.map(out.shape_of(inputs[0]), [&](FunctionWriter& f) {
        const Scalar target = f.element(inputs[0]), fits = (-1 <= target) & (target < count_of(f, node.shape()));
        return Scalars{apply(Op::guard, token(fits, ErrorKind::index, node.source, "writes outside an array"),
                             select(fits, target, -1))};
      })[0];
    }
    node.set({inputs, node.extras(), node.captures(), node.shape(), checks});
    check_loads(out.graph, node);
    return out.put(std::move(node));
  }

 private:
  /// The token of a check that a node's shape is possible, and that `fits` holds.
  static Ref require(Rewriter& out, const ir::Node& node, const std::function<Scalar(FunctionWriter&)>& fits) {
    return out.map({}, [&](FunctionWriter& f) {
      Scalar holds = fits(f);
      for (const Ref extent : node.shape()) holds = holds & (0 <= f.capture(extent));
      for (const Ref earlier : node.checks()) holds = apply(Op::guard, f.capture(earlier).as(Type::boolean), holds);
      const Scalar passed = token(holds, ErrorKind::shape, node.source, "has arrays whose shapes do not fit");
      const Scalar is_countable = apply(Op::guard, passed, count_of(f, node.shape(), Type::f64) <= real(f, max_count));
      return Scalars{
          token(is_countable, ErrorKind::out_of_memory, node.source, "has an array that is larger than any memory")};
    })[0];
  }

  /// The array in the shape that it is said to have, after a check that it has.
  static Ref as_claimed(Rewriter& out, Ref array, const Refs& shape) {
    const Refs actual = out.shape_of(array);
    if (actual == shape) return array;
    const ir::Node claim{ir::Operands<Ref>({.inputs = {&array, 1}, .shape = shape}), ir::Sort{}, {}, out.source};
    const Ref passed = require(out, claim, [&](FunctionWriter& f) { return Fit(f, out.graph, claim)(ir::Sort{}); });
    return out.add(ir::Reshape{}, {out.graph.type_of(array)},
                   {.inputs = {&array, 1}, .shape = shape, .checks = {&passed, 1}})[0];
  }

  static Ref harden_nest(Rewriter& out, const ir::Node& old) {
    const Refs space = out(ir::index_space(old));
    const ir::Node claim{ir::Operands<Ref>({.shape = space, .checks = out(old.checks())}), ir::Map{}, {}, out.source};
    const Refs passed{require(out, claim, always)};
    const Id body = out.region([&] { return out.write_region(old.as<ir::Control>()->body()); });
    out.checks = passed;
    return out.control(Op::nest, {body, ir::none}, {}, space);
  }

  static Refs harden_side(Rewriter& out, ir::Node side) {
    const Refs claimed = joined(side.shape());
    const Ref filter = ir::source_of(side);
    const bool is_kept = side.as<ir::Result>()->index < out[filter].inputs().size();
    const Refs shape = is_kept ? Refs{filter}
                               : out.compute({out.shape_of(out[filter].inputs()[0])[0], filter},
                                             [](const Scalars& in) { return Scalars{in[0] - in[1]}; });
    side.set({.inputs = {&filter, 1}, .shape = shape});
    return {as_claimed(out, out.put(side)[0], claimed)};
  }

  /// The place of a parameter or a result among what `owner` carries.
  [[nodiscard]] std::optional<Id> item_of(Id owner, Id id) const {
    const ir::Node& node = graph_.nodes[id];
    if (const auto* result = node.as<ir::Result>())
      return ir::source_of(node).node == owner ? std::optional(result->index) : std::nullopt;
    const auto& regions = graph_.nodes[owner].as<ir::Control>()->regions;
    if (node.as<ir::Parameter>() == nullptr || std::ranges::count(regions, node.home) == 0) return std::nullopt;
    const Span state = std::span(graph_.regions[node.home].parameters).last(graph_.nodes[owner].inputs().size());
    const auto item = std::ranges::find(state, id, &Ref::node);
    return item != state.end() ? std::optional(static_cast<Id>(item - state.begin())) : std::nullopt;
  }

  /// A branch or loop must carry the extents of its arrays, and each parameter or result must name the same ones.
  void note_shape(Id owner, Id id) {
    const ir::Node& node = graph_.nodes[id];
    if (node.rank() == 0) return;
    const Ids extents =
        collect(node.shape(), [&](Ref extent) { return item_of(owner, extent.node).value_or(ir::none); });
    ensure(std::ranges::count(extents, ir::none) == 0 &&
               extents_.try_emplace({owner, item_of(owner, id).value_or(ir::none)}, extents).first->second == extents,
           "a branch or loop that does not carry the extents of its arrays");
  }

  Ref harden_control(Rewriter& out, Id id, const ir::Node& old, ir::Control control) const {
    const auto carried = [&](Refs items) {
      for (Id k = 0; k < items.size(); ++k) {
        if (extents_.contains({id, k}))
          items[k] = as_claimed(out, items[k], collect(extents_.at({id, k}), [&](Id extent) { return items[extent]; }));
      }
      return items;
    };
    const Refs initial = carried(out(old.inputs()));
    for (Id& inner : control.regions) {
      const bool is_test = control.op == Op::while_loop && &inner == control.regions.data();
      if (inner != ir::none)
        inner = out.region([&] { return is_test ? out.write_region(inner) : carried(out.write_region(inner)); });
    }
    out.add(control, {}, {.inputs = initial, .extras = out(old.extras())});
    return {static_cast<Id>(out.graph.nodes.size() - 1), 0};
  }

  const ir::Graph& graph_;
  std::map<std::pair<Id, Id>, Ids> extents_;  // The items that are the extents of an array, by its owner and item.
};

}  // namespace

ir::Graph harden(const ir::Graph& graph) { return Rewriter::run(graph, Hardener(graph)); }

}  // namespace keel::detail::transform
