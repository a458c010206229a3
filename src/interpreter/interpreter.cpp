#include "interpreter/interpreter.hpp"

#include "interpreter/operations.hpp"
#include "ir/operands.hpp"
#include "support/host_memory.hpp"
#include "support/stop.hpp"

namespace keel::detail::interpreter {
namespace {

using Data = std::vector<std::shared_ptr<const void>>;

/// The elements of all the parts, as an array of rank 1.
HostArray concatenated(Type type, std::span<const HostArray> parts, Location source) {
  std::int64_t count = 0;
  for (const HostArray& part : parts) count += element_count(part.shape, source);
  const std::shared_ptr<void> data = allocate_host(count * size_of(type), source);
  auto* next = static_cast<std::byte*>(data.get());
  for (const HostArray& part : parts)
    next = std::copy_n(static_cast<const std::byte*>(part.data.get()),
                       element_count(part.shape, source) * size_of(type), next);
  return {type, {count}, data};
}

class Interpreter {
 public:
  explicit Interpreter(const ir::Graph& graph)
      : graph_(graph), bodies_(graph.regions.size()), values_(graph.nodes.size()), unused_after_(graph.nodes.size()) {
    // An array goes after its last user. One that another region uses, or that a region gives, is kept.
    ir::Ids last_user(graph.nodes.size(), 0);
    for (ir::Id id = 0; id < graph.nodes.size(); ++id) {
      bodies_[graph.nodes[id].home].push_back(id);
      for (const ir::Ref operand : graph.nodes[id].all) {
        const bool local = graph[operand].home == graph.nodes[id].home;
        last_user[operand.node] = std::max(last_user[operand.node], local ? id : ir::none);
      }
    }
    for (const ir::Graph::Region& region : graph.regions) {
      for (const ir::Ref result : region.results) last_user[result.node] = ir::none;
    }
    for (ir::Id id = 0; id < graph.nodes.size(); ++id) {
      if (last_user[id] > id && last_user[id] != ir::none) unused_after_[last_user[id]].push_back(id);
    }
  }

  std::vector<HostArray> run_region(ir::Id region, const Data& arguments) {
    throw_if_stopped();
    const ir::Graph::Region& code = graph_.regions[region];
    for (std::size_t k = 0; k < arguments.size(); ++k)
      values_[code.parameters[k].node] = {{.shape{}, .data = arguments[k]}};
    for (const ir::Id id : bodies_[region]) {
      values_[id] = run_node(id);
      for (const ir::Id done : unused_after_[id]) values_[done].clear();
    }
    return collect(code.results, [&](ir::Ref ref) { return value_of(ref); });
  }

 private:
  [[nodiscard]] const HostArray& value_of(ir::Ref ref) const { return values_[ref.node][ref.result]; }

  std::vector<HostArray> run_node(ir::Id id) {
    const ir::Node& node = graph_.nodes[id];
    const auto integer = [&](ir::Ref scalar) { return integer_of(value_of(scalar)); };
    const auto shaped = [&](const HostArray& raw) {
      return std::vector<HostArray>{{node.types[0], collect(node.shape(), integer), raw.data}};
    };
    if (node.as<ir::Parameter>() != nullptr) return shaped(values_[id][0]);
    if (const auto* result = node.as<ir::Result>()) {
      const HostArray& given = values_[ir::source_of(node).node][result->index];
      if (ir::is_nest(graph_[ir::source_of(node)]) &&
          element_count(shaped(given)[0].shape, node.source) != given.shape[0])
        fail(ErrorKind::shape, node.source, ir::wrong_nest_result);
      return shaped(given);
    }
    if (ir::is_nest(node)) return run_nest(node);
    if (const auto* control = node.as<ir::Control>()) return run_control(node, *control);
    return compute(node, [&](ir::Ref ref) -> const HostArray& { return value_of(ref); });
  }

  std::vector<HostArray> run_nest(const ir::Node& node) {
    const ir::Id body = node.as<ir::Control>()->body();
    const std::vector shape =
        collect(ir::index_space(node), [&](ir::Ref extent) { return integer_of(value_of(extent)); });
    std::vector<std::vector<HostArray>> parts(graph_.regions[body].results.size());
    for (std::int64_t i = 0, count = element_count(shape, node.source); i < count; ++i) {
      Data index(shape.size());
      for (std::int64_t k = std::ssize(shape), rest = i; k-- > 0; rest /= shape[k])
        index[k] = std::make_shared<std::int64_t>(rest % shape[k]);
      for (std::size_t k = 0; HostArray & part : run_region(body, index)) parts[k++].push_back(std::move(part));
    }
    std::vector<HostArray> results;
    for (const ir::Ref result : graph_.regions[body].results)
      results.push_back(concatenated(graph_.type_of(result), parts[results.size()], node.source));
    return results;
  }

  std::vector<HostArray> run_control(const ir::Node& node, const ir::Control& control) {
    const auto [first, second] = control.regions;
    if (control.op == Op::branch)
      return run_region(integer_of(value_of(ir::condition(node))) != 0 ? first : second, {});

    std::vector<HostArray> state = collect(node.inputs(), [&](ir::Ref ref) { return value_of(ref); });
    const auto data = [&] { return collect(state, &HostArray::data); };
    if (control.op == Op::while_loop) {
      while (integer_of(run_region(first, data())[0]) != 0) state = run_region(second, data());
    } else {
      const std::int64_t end = integer_of(value_of(ir::end_round(node)));
      for (std::int64_t i = integer_of(value_of(ir::first_round(node))); i < end; ++i) {
        state = run_region(first, joined(Data{std::make_shared<std::int64_t>(i)}, data()));
      }
    }
    return state;
  }

  const ir::Graph& graph_;
  std::vector<ir::Ids> bodies_;
  std::vector<std::vector<HostArray>> values_;
  std::vector<ir::Ids> unused_after_;
};

}  // namespace

std::vector<HostArray> interpret(const ir::Graph& graph, const Data& arguments) {
  return Interpreter(graph).run_region(0, arguments);
}

}  // namespace keel::detail::interpreter
