// A view is judged by its constant offsets and steps. A step that only a run knows is taken to repeat elements.
#include "analysis/uses.hpp"

#include <algorithm>

#include "analysis/accesses.hpp"
#include "ir/operands.hpp"

namespace keel::detail::analysis {
namespace {

using ir::Id;
using ir::Ref;

bool replicates(const ir::Graph& graph, const ir::Node& node, const ir::Reindex& view) {
  std::size_t walked = 0;
  for (std::size_t k = 0; k < view.axes.size(); ++k) {
    const auto* step = graph[ir::step(node, k)].as<ir::Constant>();
    if (view.axes[k] != ir::none && step != nullptr && step->word != 0) ++walked;
  }
  return walked < node.rank();
}

bool is_index_arithmetic(Op op) {
  return op <= Op::subtract || (op >= Op::bit_and && op <= Op::logical_not) ||
         (op >= Op::inside && op <= Op::mirror_index) || op == Op::select;
}

}  // namespace

bool is_view(const ir::Node& node) { return node.as<ir::Reindex>() != nullptr || node.as<ir::Reshape>() != nullptr; }

bool is_producer(const ir::Node& node) { return is_view(node) || node.as<ir::Map>() != nullptr; }

bool shares_buffer(const ir::Graph& graph, const ir::Node& node) {
  const auto* view = node.as<ir::Reindex>();
  if (view == nullptr || view->axes.size() != node.rank() || node.rank() == 0) return node.as<ir::Reshape>() != nullptr;
  for (Id k = 0; k < node.rank(); ++k) {
    if (view->axes[k] != k || !graph.is_constant(ir::offset(node, k), 0) || !graph.is_constant(ir::step(node, k), 1))
      return false;
  }
  return true;
}

bool is_nesting(const ir::Node& node) {
  return is_producer(node) && !is_view(node) && ir::function_of(node.operation)->has_nested_fold();
}

/// Classifies the loads of one map.
class Uses::OfMap {
 public:
  OfMap(const Uses& uses, const ir::Node& node)
      : uses_(uses),
        node_(node),
        function_(*node.as<ir::Map>()->function),
        coordinates_(std::span(function_.parameters()).first(node.rank())),
        accesses_(function_) {}

  Loads of(Id parameter, Ref array) const {
    const ir::Ids loads = accesses_.loads_from(parameter);
    Loads found{.use = Use::aligned, .count = static_cast<int>(loads.size())};
    for (const Id load : loads) {
      const std::span index = std::span(function_[load].operands).subspan(1);
      Use use = use_of(load, index, array, found);
      if (use == Use::viewed && loads.size() > 1) use = Use::repeated;
      found.use = std::max(found.use, use);
      if (loads.size() == 1) found.loop = uses_.loop_of(scalars_in(index));
    }
    return found;
  }

 private:
  [[nodiscard]] ir::Refs scalars_in(std::span<const Id> index) const {
    ir::Refs scalars;
    const std::span captures = std::span(function_.parameters()).last(node_.captures().size());
    for (std::size_t k = 0; k < captures.size(); ++k) {
      if (std::ranges::any_of(index, [&](Id i) { return accesses_.depends(i, captures[k]); }))
        scalars.push_back(node_.captures()[k]);
    }
    return scalars;
  }

  Use use_of(Id load, std::span<const Id> index, Ref array, Loads& found) const {
    const std::optional<ir::Ids> inner = accesses_.indices_around(load);
    if (!inner || node_.rank() == 0) return Use::scattered;
    const auto unguarded = [&](Id i) { return function_.unguarded(i); };
    if (inner->empty() && std::ranges::equal(index, coordinates_, {}, unguarded) &&
        uses_.equalities_(uses_.graph_[array].shape()) == uses_.equalities_(node_.shape()))
      return Use::aligned;

    // The variables that no axis follows by themselves. Each element is read at most once if there are none.
    const ir::Ids variables = joined(coordinates_, *inner);
    ir::Ids ignored = variables;
    bool is_shifted = false;
    for (const Id i : index) {
      ir::Ids own = variables;
      std::erase_if(own, [&](Id variable) { return !accesses_.depends(i, variable); });
      const std::optional<Neighbour> near = own.size() == 1 ? neighbour(i, own[0]) : std::nullopt;
      if (!near && (!accesses_.stride(i, variables) || depends_on_elements(i))) return Use::scattered;
      if (own.size() == 1) std::erase(ignored, own[0]);
      is_shifted = is_shifted || (near && near->reach().widest() > 0);
    }
    if (is_shifted && ignored.empty()) ++found.neighbours;
    // What is inlined into a thread's own loop is no longer shared among threads.
    if (!inner->empty())
      return ignored.empty() && is_producer(uses_.graph_[array]) && uses_.is_large(node_) ? Use::viewed
                                                                                          : Use::scattered;
    return ignored.empty() ? Use::viewed : Use::repeated;
  }

  [[nodiscard]] bool depends_on_elements(Id value) const {
    return accesses_.depends(value, std::span(function_.parameters()).subspan(node_.rank(), node_.inputs().size()));
  }

  [[nodiscard]] std::optional<Neighbour> neighbour(Id index, Id variable) const {
    const auto axis = static_cast<std::size_t>(std::ranges::find(coordinates_, variable) - coordinates_.begin());
    if (axis == node_.rank()) return std::nullopt;
    return find_neighbour(function_, index, variable, uses_.equalities_.excess_in(node_, axis));
  }

  const Uses& uses_;
  const ir::Node& node_;
  const ir::Function& function_;
  std::span<const Id> coordinates_;
  Accesses accesses_;
};

Uses::Uses(const ir::Graph& graph, const Equalities& equalities, Assumptions& assumptions)
    : graph_(graph), equalities_(equalities), assumptions_(assumptions), loops_(graph.nodes.size()) {
  for (const ir::Node& node : graph.nodes) {
    const auto* loop = node.as<ir::Control>();
    if (loop != nullptr && loop->op == Op::for_loop)
      loops_[graph.regions[loop->body()].parameters[0].node] = loop->body();
  }
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    const auto* map = node.as<ir::Map>();
    if (map == nullptr) continue;
    if (const Id loop = loop_of(node.captures()); node.rank() == 0 && loop != ir::none) loops_[id] = loop;
    if (std::ranges::all_of(node.captures(), [&](Ref capture) { return graph[capture].rank() == 0; })) continue;
    const OfMap of_map(*this, node);
    const std::span parameters = std::span(map->function->parameters()).last(node.captures().size());
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      const Ref array = node.captures()[k];
      if (graph[array].rank() == 0) continue;
      const auto [known, is_new] = loads_[id].try_emplace(array, of_map.of(parameters[k], array));
      if (!is_new) known->second.use = Use::scattered;  // It is captured twice.
    }
  }
}

bool Uses::is_large(const ir::Node& node) const {
  constexpr double enough_threads = 4096;
  const std::optional<ir::Scalar> size = assumptions_.size_of(graph_, node.shape());
  return size && assumptions_.holds(assumptions_.real(enough_threads) <= *size);
}

Id Uses::loop_of(std::span<const Ref> scalars) const {
  Id innermost = 0;
  for (const Ref scalar : scalars) innermost = std::max(innermost, loops_[scalar.node]);
  return innermost == 0 ? ir::none : innermost;
}

void Uses::for_each(Id id, const std::function<void(Ref, Use)>& visit) const {
  const ir::Node& node = graph_.nodes[id];
  const bool takes_buffers = node.as<ir::Control>() != nullptr || node.as<ir::Call>() != nullptr ||
                             node.as<ir::Result>() != nullptr || node.as<ir::Exchange>() != nullptr;
  Use inputs = takes_buffers ? Use::buffer : Use::aligned;
  if (const auto* view = node.as<ir::Reindex>()) inputs = replicates(graph_, node, *view) ? Use::repeated : Use::viewed;
  for (const Ref input : node.inputs()) visit(input, inputs);

  const bool is_single = std::ranges::all_of(node.shape(), [&](Ref extent) { return graph_.is_constant(extent, 1); });
  const Use scalars = is_single && is_producer(node) ? Use::aligned : Use::repeated;
  for (const Ref extra : node.extras()) {
    const bool is_flags = node.as<ir::FlaggedScan>() != nullptr;
    visit(extra, graph_[extra].rank() == 0 ? scalars : is_flags ? Use::scattered : Use::buffer);
  }
  for (const Ref capture : node.captures()) {
    const bool is_scalar = graph_[capture].rank() == 0;
    visit(capture, is_scalar ? scalars : loads_.contains(id) ? loads_.at(id).at(capture).use : Use::scattered);
  }
  for (const Ref scalar : node.shape()) visit(scalar, Use::host);
  for (const Ref scalar : node.checks()) visit(scalar, Use::host);
}

int Uses::reads(Id node, Ref operand) const {
  return loads_.contains(node) && loads_.at(node).contains(operand) ? std::max(loads_.at(node).at(operand).count, 1)
                                                                    : 1;
}

int Uses::neighbours(Id node) const {
  int count = 0;
  if (!loads_.contains(node)) return count;
  for (const auto& [array, loads] : loads_.at(node)) count += loads.neighbours;
  return count;
}

Uses::Work Uses::work(Id id) const {
  const ir::Node& node = graph_.nodes[id];
  const ir::Function* function = ir::function_of(node.operation);
  if (function == nullptr) return {1, 1};
  const bool has_index = node.as<ir::Map>() != nullptr && node.rank() > 0;
  const auto inputs =
      std::span(function->parameters()).subspan(has_index ? node.rank() : 0, has_index ? node.inputs().size() : 0);
  std::vector<bool> is_index(function->values.size());
  Work work{0, 1};
  for (Id k = 0; k < is_index.size(); ++k) {
    const ir::Instruction& value = (*function)[k];
    const bool is_leaf = value.op == Op::constant || (value.op == Op::parameter && value.home == 0 &&
                                                      value.immediate == 0 && std::ranges::count(inputs, k) == 0);
    is_index[k] = has_index && (value.type == Type::i64 || value.type == Type::boolean) &&
                  (is_leaf || is_index_arithmetic(value.op)) &&
                  std::ranges::all_of(value.operands, [&](Id operand) { return bool{is_index[operand]}; });
    const bool tests_index = (value.op == Op::select || value.op == Op::branch) && is_index[value.operands[0]];
    if (is_index[k] || tests_index || value.op == Op::parameter || value.op == Op::constant) continue;
    work = {work.cost + (value.op == Op::load ? 0 : ir::info(value.op).cost), work.instructions + 1};
  }
  return {std::max(work.cost, 1), work.instructions};
}

Id Uses::steps_through(Id id, Ref operand) const {
  const ir::Node& node = graph_.nodes[id];
  Id loop = ir::none;
  if (const auto* view = node.as<ir::Reindex>()) {
    if (graph_[operand].rank() > 0 && !replicates(graph_, node, *view)) loop = loop_of(ir::placement(node));
  } else if (loads_.contains(id) && loads_.at(id).contains(operand) && loads_.at(id).at(operand).use == Use::viewed) {
    loop = loads_.at(id).at(operand).loop;
  }
  return loop != ir::none && is_producer(graph_[operand]) && is_large(node) ? loop : ir::none;
}

}  // namespace keel::detail::analysis
