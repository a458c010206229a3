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

/// Whether a map costs so little that each reader may compute it, from at most one element of another array.
bool is_cheap(const ir::Graph& graph, const ir::Node& node, int max_loads) {
  const auto* map = node.as<ir::Map>();
  const auto is_array = [&](Ref operand) { return graph[operand].rank() > 0; };
  return map != nullptr && node.rank() > 0 && node.checks().empty() && !map->is_stored && !map->function->has_loop() &&
         std::ranges::count_if(node.all, is_array) <= max_loads &&
         std::ranges::count(map->function->values, Op::load, &ir::Instruction::op) <= max_loads &&
         ir::cost_of(*map->function) <= analysis::max_generated_cost;
}

class Extractor {
 public:
  Extractor(const ir::Graph& graph, const ir::Node& nest, bool transposes)
      : graph_(graph),
        nest_(nest),
        body_(nest.as<ir::Control>()->body()),
        users_(graph.user_counts()),
        transposes_(transposes) {
    for (const ir::Node& node : graph.nodes) {
      for (const Ref operand : node.all) {
        if (node.home != graph[operand].home) read_in_loops_.insert(operand.node);
      }
    }
  }

  Extracted run() && {
    const auto rule = [&](Rewriter& out, Id id, const ir::Node& node) { return write(out, id, node); };
    own_.graph = Rewriter::extract(graph_, rule, [&](Rewriter& out) {
      const Refs index =
          collect(ir::index_space(nest_), [&](Ref /*extent*/) { return out.add_parameter(Type::i64, {}, false); });
      for (const Ref value : analysis::free_values(graph_, body_)) take(out, value);
      return out.write_region(body_, index);
    });
    return std::move(own_);
  }

 private:
  /// Which element of an array from outside a row wants.
  struct Place {
    Scalars index;
    Id along = ir::none;        // The axis that the row's last one goes along.
    bool is_read_once = false;  // Whether no other element of any row wants it.
    int depth = 0;
  };

  /// Declares a value from outside in the graph's own region.
  Ref take(Rewriter& out, Ref value) {
    if (taken_.insert(value).second) {
      const ir::Node& node = graph_[value];
      const bool comes_along = graph_.is_given(value) || is_cheap(graph_, node, 0) ||
                               (node.as<ir::Reindex>() != nullptr && node.checks().empty() && node.rank() > 0);
      for (const Ref operand : comes_along ? std::span(node.all) : node.shape()) take(out, operand);
      const Id home = std::exchange(out.home, 0);
      out.bind(value, comes_along ? out.keep(value.node)[value.result]
                                  : out.add_parameter(graph_.type_of(value), out(node.shape()), node.rank() == 0));
      out.home = home;
      if (!comes_along) own_.arguments.push_back({value});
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

  std::optional<Refs> write(Rewriter& out, Id id, const ir::Node& node) {
    if (!is_row(node)) return std::nullopt;
    out.checks = out(node.checks());
    return out.map(out(node.shape()), [&](ir::FunctionWriter& f) {
      const Place own{f.leading(), static_cast<Id>(node.rank() - 1), !read_in_loops_.contains(id)};
      const Place from = source_of(node, own, [&](Ref scalar) { return f.capture(out(scalar)); });
      return collect(node.inputs(), [&](Ref input) { return element(out, f, input, from); });
    });
  }

  static Place source_of(const ir::Node& view, const Place& place, const std::function<Scalar(Ref)>& scalar) {
    const ir::Ids& axes = view.as<ir::Reindex>()->axes;
    const bool repeats = std::ssize(axes) - std::ranges::count(axes, ir::none) < std::ssize(view.shape());
    Place from{.index = {}, .is_read_once = place.is_read_once && !repeats, .depth = place.depth + 1};
    for (Id k = 0; k < axes.size(); ++k) {
      const Scalar offset = scalar(ir::offset(view, k));
      from.index.push_back(axes[k] == ir::none ? offset : place.index[axes[k]] * scalar(ir::step(view, k)) + offset);
      if (axes[k] == place.along && place.along != ir::none) from.along = k;
    }
    return from;
  }

  /// A map is computed here if that is cheap, or if nothing else would compute this element. A map whose operands
  /// would each need a transpose is computed beforehand, and transposed once.
  Scalar element(Rewriter& out, ir::FunctionWriter& f, Ref array, Place place) {
    constexpr int max_depth = 12;
    const ir::Node& node = graph_[array];
    const auto scalar = [&](Ref value) { return f.capture(take(out, value)); };
    const auto* map = node.as<ir::Map>();
    place.is_read_once = place.is_read_once && users_[array.node] == 1 && node.home == nest_.home;
    if (node.rank() == 0 || !node.checks().empty() || place.depth >= max_depth) return load(out, f, array, place);
    if (node.as<ir::Reindex>() != nullptr)
      return element(out, f, node.inputs()[array.result], source_of(node, place, scalar));
    const bool is_computed = is_cheap(graph_, node, 1) || (map != nullptr && !map->function->has_loop() &&
                                                           place.is_read_once && !(transposes_ && is_strided(place)));
    if (!is_computed) return load(out, f, array, place);

    ++place.depth;
    Scalars arguments = place.index;
    for (const Ref input : node.inputs()) arguments.push_back(element(out, f, input, place));
    for (const Ref capture : node.captures()) arguments.push_back(scalar(capture));
    ir::Builder& b = f.builder();
    return {b,
            ir::splice(b, *map->function, ir::ids_of(b, arguments), {&map->function->results()[array.result], 1})[0]};
  }

  static bool is_strided(const Place& place) { return place.along != ir::none && place.along + 1 < place.index.size(); }

  Scalar load(Rewriter& out, ir::FunctionWriter& f, Ref array, const Place& place) {
    own_.has_strided_rows = own_.has_strided_rows || is_strided(place);
    if (!transposes_ || !is_strided(place)) return f.load(take(out, array), place.index);
    const auto [known, is_new] = transposed_.try_emplace({array, place.along});
    if (is_new) {
      const Refs shape = collect(graph_[array].shape(), [&](Ref extent) { return take(out, extent); });
      known->second = out.add_parameter(graph_.type_of(array), with_last(shape, place.along), false);
      own_.arguments.push_back({array, place.along});
    }
    return f.load(known->second, with_last(place.index, place.along));
  }

  const ir::Graph& graph_;
  const ir::Node& nest_;
  Id body_;
  std::vector<int> users_;
  bool transposes_;
  std::set<Id> read_in_loops_;
  std::set<Ref> taken_;
  std::map<std::pair<Ref, Id>, Ref> transposed_;
  Extracted own_;
};

/// Whether item `k` of a loop is only overwritten, whole slice by whole slice.
bool is_overwritten(const ir::Graph& graph, const ir::Node& loop, std::size_t k, std::span<const int> users,
                    analysis::Assumptions& assumptions) {
  const ir::Graph::Region& body = graph.regions[loop.as<ir::Control>()->body()];
  const Ref before = body.parameters[1 + k], after = body.results[k], start = loop.inputs()[k];
  const ir::Node& write = graph[after];
  const auto* update = write.as<ir::Update>();
  if (update == nullptr || users[before.node] != 1 || users[after.node] != 1 || write.extras()[after.result] != before)
    return false;
  const std::span shape = graph[start].shape(), slice = graph[write.inputs()[0]].shape();
  bool covers = graph.is_constant(loop.extras()[0], 0) && update->axes[0] == ir::none &&
                ir::offset(write, 0) == body.parameters[0] && slice.size() + 1 == shape.size() &&
                assumptions.are_equal(graph, loop.extras()[1], shape[0]);
  for (Id axis = 1; covers && axis < shape.size(); ++axis)
    covers = update->axes[axis] == axis - 1 && graph.is_constant(ir::step(write, axis), 1) &&
             assumptions.are_equal(graph, slice[axis - 1], shape[axis]);
  return covers && std::ranges::all_of(shape, [&](Ref extent) { return graph.is_given(extent); });
}

}  // namespace

Extracted extract(const ir::Graph& graph, const ir::Node& nest, bool transposes) {
  return Extractor(graph, nest, transposes).run();
}

ir::Graph drop_overwritten_starts(const ir::Graph& graph, analysis::Assumptions& assumptions) {
  const std::vector<int> users = graph.user_counts();
  ir::Graph changed = Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& loop) -> std::optional<Refs> {
    if (loop.as<ir::Control>() == nullptr || loop.as<ir::Control>()->op != Op::for_loop || loop.home != 0)
      return std::nullopt;
    Refs starts = out(loop.inputs());
    for (std::size_t k = 0; k < starts.size(); ++k) {
      if (is_overwritten(graph, loop, k, users, assumptions))
        starts[k] = out.add_parameter(out.graph.type_of(starts[k]), out.shape_of(starts[k]), false);
    }
    Refs kept = out.keep(id);
    std::ranges::copy(starts, out.graph.nodes[kept[0].node].all.begin());
    return kept;
  });
  Refs& parameters = changed.regions[0].parameters;
  std::ranges::rotate(parameters, parameters.end() - std::ssize(graph.regions[0].parameters));
  return changed;
}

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
    const ir::Ids operands = collect(node.inputs(), &Ref::node);
    for (const Id operand : std::set(operands.begin(), operands.end())) {
      const bool is_short =
          graph.nodes[operand].rank() == 1 && graph[graph.nodes[operand].shape()[0]].as<ir::Constant>() != nullptr;
      if (node.rank() > 0 || node.as<ir::Map>() == nullptr) readers[operand] += node.home == 0 ? 1 : is_short ? 2 : 0;
    }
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
