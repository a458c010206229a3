#include "plan/tiles/extract.hpp"

#include <algorithm>

#include "analysis/uses.hpp"
#include "analysis/variance.hpp"
#include "ir/splice.hpp"
#include "transform/rewrite.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ref;
using ir::Refs;
using ir::Scalar;
using ir::Scalars;
using transform::Rewriter;

class Extractor {
 public:
  Extractor(const ir::Graph& graph, const ir::Node& nest)
      : graph_(graph), nest_(nest), body_(nest.as<ir::Control>()->body()), users_(graph.user_counts()) {}

  Extracted run() && {
    const auto rule = [&](Rewriter& out, Id /*id*/, const ir::Node& node) { return write(out, node); };
    ir::Graph own = Rewriter::extract(graph_, rule, [&](Rewriter& out) {
      const Refs index =
          collect(ir::index_space(nest_), [&](Ref /*extent*/) { return out.add_parameter(Type::i64, {}, false); });
      for (const Ref value : analysis::free_values(graph_, body_)) take(out, value);
      return out.write_region(body_, index);
    });
    return {std::move(own), std::move(arguments_)};
  }

 private:
  /// Declares a value from outside in the graph's own region.
  Ref take(Rewriter& out, Ref value) {
    if (taken_.insert(value).second) {
      const ir::Node& node = graph_[value];
      const bool comes_along =
          graph_.is_given(value) || (node.as<ir::Reindex>() != nullptr && node.checks().empty() && node.rank() > 0);
      for (const Ref operand : comes_along ? std::span(node.all) : node.shape()) take(out, operand);
      const Id home = std::exchange(out.home, 0);
      out.bind(value, comes_along ? out.keep(value.node)[value.result]
                                  : out.add_parameter(graph_.type_of(value), out(node.shape()), node.rank() == 0));
      out.home = home;
      if (!comes_along) arguments_.push_back(value);
    }
    return out(value);
  }

  /// Whether it is a view of an array from outside, in which each index of the nest picks another part.
  [[nodiscard]] bool is_row(const ir::Node& node) const {
    const auto* view = node.as<ir::Reindex>();
    if (view == nullptr || node.home != body_ || node.rank() == 0 ||
        graph_.encloses(body_, graph_[node.inputs()[0]].home))
      return false;
    return std::ranges::all_of(graph_.regions[body_].parameters, [&](Ref index) {
      for (std::size_t k = 0; k < view->axes.size(); ++k) {
        if (view->axes[k] == ir::none && ir::offset(node, k) == index) return true;
      }
      return false;
    });
  }

  std::optional<Refs> write(Rewriter& out, const ir::Node& node) {
    if (!is_row(node)) return std::nullopt;
    out.checks = out(node.checks());
    return out.map(out(node.shape()), [&](ir::FunctionWriter& f) {
      const Scalars from = source_index(node, f.leading(), [&](Ref scalar) { return f.capture(out(scalar)); });
      return collect(node.inputs(), [&](Ref input) { return element(out, f, input, from, true, 0); });
    });
  }

  static Scalars source_index(const ir::Node& view, const Scalars& index, const std::function<Scalar(Ref)>& scalar) {
    Scalars from;
    for (const Id axis : view.as<ir::Reindex>()->axes) {
      const Scalar offset = scalar(ir::offset(view, from.size()));
      from.push_back(axis == ir::none ? offset : index[axis] * scalar(ir::step(view, from.size())) + offset);
    }
    return from;
  }

  /// Of an array from outside. A map is computed here if that is cheap, or if nothing else would compute this element.
  Scalar element(Rewriter& out, ir::FunctionWriter& f, Ref array, const Scalars& index, bool is_read_once, int depth) {
    constexpr int max_depth = 12;
    const ir::Node& node = graph_[array];
    const auto scalar = [&](Ref value) { return f.capture(take(out, value)); };
    const auto* map = node.as<ir::Map>();
    is_read_once = is_read_once && users_[array.node] == 1 && node.home == nest_.home;
    if (node.rank() == 0 || !node.checks().empty() || depth == max_depth) return f.load(take(out, array), index);
    if (const auto* view = node.as<ir::Reindex>()) {
      const bool repeats =
          std::ranges::count_if(view->axes, [](Id axis) { return axis != ir::none; }) < std::ssize(node.shape());
      return element(out, f, node.inputs()[array.result], source_index(node, index, scalar), is_read_once && !repeats,
                     depth + 1);
    }
    const auto is_array = [&](Ref operand) { return graph_[operand].rank() > 0; };
    const bool is_cheap = map != nullptr && std::ranges::none_of(node.all, is_array) &&
                          ir::cost_of(*map->function) <= analysis::max_generated_cost;
    if (map == nullptr || map->function->has_loop() || !(is_read_once || is_cheap))
      return f.load(take(out, array), index);

    Scalars arguments = index;
    for (const Ref input : node.inputs()) arguments.push_back(element(out, f, input, index, is_read_once, depth + 1));
    for (const Ref capture : node.captures()) arguments.push_back(scalar(capture));
    ir::Builder& b = f.builder();
    return {b,
            ir::splice(b, *map->function, ir::ids_of(b, arguments), {&map->function->results()[array.result], 1})[0]};
  }

  const ir::Graph& graph_;
  const ir::Node& nest_;
  Id body_;
  std::vector<int> users_;
  std::set<Ref> taken_;
  Refs arguments_;
};

}  // namespace

Extracted extract(const ir::Graph& graph, const ir::Node& nest) { return Extractor(graph, nest).run(); }

ir::Graph pin_small_extents(const ir::Graph& graph, analysis::Assumptions& assumptions) {
  std::set<Id> extents;
  for (const ir::Node& node : graph.nodes) {
    if (node.as<ir::Parameter>() != nullptr && node.home == 0) continue;
    for (const Ref extent : node.shape()) extents.insert(extent.node);
  }
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& /*node*/) -> std::optional<Refs> {
    const std::optional<Scalar> value = extents.contains(id) ? assumptions.value_of(graph, {id, 0}) : std::nullopt;
    if (!value || !assumptions.holds(*value <= max_pinned_extent)) return std::nullopt;
    return Refs{out.integer(assumptions.pin(*value))};
  });
}

void store_shared_rows(ir::Graph& graph, analysis::Assumptions& assumptions) {
  constexpr double max_elements = 1 << 14;
  std::vector<int> readers(graph.nodes.size());
  for (const ir::Node& node : graph.nodes) {
    const ir::Ids operands = collect(node.all, &Ref::node);
    for (const Id operand : std::set(operands.begin(), operands.end()))
      readers[operand] += node.home == 0 && (node.rank() > 0 || node.as<ir::Map>() == nullptr) ? 1 : 0;
  }
  const auto is_input = [&](Ref operand) {
    return graph[operand].rank() == 0 || graph[operand].as<ir::Parameter>() != nullptr;
  };
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    ir::Node& node = graph.nodes[id];
    auto* map = std::get_if<ir::Map>(&node.operation);
    if (map == nullptr || node.home != 0 || node.rank() != 1 || readers[id] < 2 ||
        !std::ranges::all_of(node.all, is_input) ||
        std::ranges::count(map->function->values, Op::load, &ir::Instruction::op) == 0)
      continue;
    const std::optional<Scalar> size = assumptions.size_of(graph, node.shape());
    map->is_stored = size && assumptions.holds(*size <= assumptions.real(max_elements));
  }
}

}  // namespace keel::detail::plan
