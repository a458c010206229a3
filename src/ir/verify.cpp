#include "ir/verify.hpp"

#include <algorithm>
#include <unordered_set>

namespace keel::detail::ir {
namespace {

using Types = std::vector<Type>;

template <class Regions>
bool encloses(const Regions& regions, Id outer, Id inner) {
  while (inner != none && inner != outer) inner = regions[inner].parent;
  return inner != none;
}

/// The typing of branches and loops, in functions and graphs alike. `state` leaves out a condition or bounds.
void verify_control(Op op, const Types& state, const std::array<Types, 2>& parameters,
                    const std::array<Types, 2>& results) {
  if (op == Op::branch) {
    ensure(results[0] == results[1], "branches of different types");
  } else if (op == Op::reduce) {
    ensure(state == Types{Type::i64} && parameters[0] == state && parameters[1] == joined(results[0], results[0]) &&
               results[1] == results[0],
           "an ill-typed nested fold");
  } else if (op == Op::while_loop) {
    ensure(
        parameters[0] == state && parameters[1] == state && results[0] == Types{Type::boolean} && results[1] == state,
        "an ill-typed while loop");
  } else if (op == Op::for_loop) {
    ensure(parameters[0] == joined(Types{Type::i64}, state) && results[0] == state, "an ill-typed counted loop");
  }
}

void verify_value(const Function& function, const Instruction& value) {
  const Types in = types_of(function, value.operands);
  if (is_uniform(value.op)) {
    ensure(in.size() == info(value.op).arity && accepts(domain_of(value.op), in[0]) && !is_narrow_float(in[0]) &&
               value.type == result_type(value.op, in[0]) &&
               (takes_count(value.op) ? is_integer(in[1]) : in == Types(in.size(), in[0])),
           "an ill-typed scalar operation");
  } else if (value.op == Op::select) {
    ensure(in == Types{Type::boolean, value.type, value.type}, "an ill-typed select");
  } else if (value.op == Op::guard) {
    ensure(in == Types{Type::boolean, value.type}, "an ill-typed guard");
  } else if (value.op == Op::check) {
    ensure(in == joined(Types{Type::boolean}, function.sites.at(value.immediate).shown), "an ill-typed check");
  } else if (value.op == Op::load) {
    ensure(in == joined(Types{value.type}, Types(in.size() - 1, Type::i64)), "an ill-typed load");
  } else if (is_control(value.op)) {
    std::array<Types, 2> parameters;
    std::array<Types, 2> results;
    for (std::size_t k = 0; k < 2 && value.regions[k] != none; ++k) {
      parameters[k] = types_of(function, function.regions[value.regions[k]].parameters);
      results[k] = types_of(function, function.regions[value.regions[k]].results);
    }
    verify_control(value.op, {in.begin() + (value.op == Op::for_loop ? 2 : 0), in.end()}, parameters, results);
  }
}

void verify_node(const Graph& graph, const Node& node) {
  const auto types = [&](std::span<const Ref> refs) {
    return collect(refs, [&](Ref ref) { return graph.type_of(ref); });
  };
  for (const Ref extent : node.shape()) {
    ensure(graph.type_of(extent) == Type::i64 && graph[extent].rank() == 0, "an extent that is no int64 scalar");
  }
  if (const auto* control = node.as<Control>()) {
    std::array<Types, 2> parameters;
    std::array<Types, 2> results;
    for (std::size_t k = 0; k < 2 && control->regions[k] != none; ++k) {
      parameters[k] = types(graph.regions[control->regions[k]].parameters);
      results[k] = types(graph.regions[control->regions[k]].results);
    }
    verify_control(control->op, types(node.inputs()), parameters, results);
  } else if (const Function* function = function_of(node.operation)) {
    Types given;
    given.reserve(function->parameters().size());
    if (const auto* stencil = node.as<Stencil>()) {
      given.assign(node.rank(), Type::i64);
      for (const Stencil::Tap& tap : stencil->taps) given.push_back(graph.type_of(node.inputs()[tap.input]));
    } else if (node.as<Map>() != nullptr) {
      given.assign(node.rank(), Type::i64);
      for (const Ref input : node.inputs()) given.push_back(graph.type_of(input));
    } else {
      given = joined(node.types, node.types);
    }
    for (const Ref capture : node.captures()) given.push_back(graph.type_of(capture));
    const auto type_of = [&](Id value) { return (*function)[value].type; };
    ensure(std::ranges::equal(function->parameters(), given, {}, type_of) &&
               std::ranges::equal(function->results(), node.types, {}, type_of),
           "a node whose function has another type");
  } else if (node.as<Reindex>() != nullptr || node.as<Reshape>() != nullptr || node.as<Sort>() != nullptr) {
    ensure(types(node.inputs()) == node.types, "a view or sort of another type than its source");
  }
}

}  // namespace

void verify(const Function& function) {
  for (Id id = 0; id < function.values.size(); ++id) {
    for (const Id operand : function[id].operands) {
      ensure(operand < id && encloses(function.regions, function[operand].home, function[id].home),
             "an instruction that cannot see its operand");
    }
    verify_value(function, function[id]);
  }
}

void verify(const Graph& graph) {
  std::unordered_set<const Function*> verified{nullptr};
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    for (const Ref operand : node.all) {
      ensure(operand.node < id && encloses(graph.regions, graph[operand].home, node.home),
             "a node that cannot see its operand");
    }
    verify_node(graph, node);
    if (const Function* function = function_of(node.operation); verified.insert(function).second) verify(*function);
  }
}

}  // namespace keel::detail::ir
