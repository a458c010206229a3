// Merges equal nodes, and sends the users of what changes nothing to its operand.
//
//   c = constant 2; y = map(x; c); z = reshape(y) to y's shape   →   z = map(x), with the 2 in its function
#include <algorithm>
#include <bit>
#include <set>

#include "analysis/uses.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

Digest identity_of(const ir::Node& node) {
  std::vector<ir::Word> words;
  words.reserve(32);
  extend(words, node.starts());
  for (const Ref operand : node.all) words.push_back(std::bit_cast<ir::Word>(operand));
  ir::encode(node.operation, words);
  for (const Type type : node.types) words.push_back(static_cast<ir::Word>(type));
  return digest(words);
}

/// For the parameters and results of loops that always equal an initial value: that value.
std::unordered_map<Id, Ref> unchanging_state(const ir::Graph& graph) {
  std::unordered_map<Id, Ref> same_as;
  std::map<std::pair<Id, Id>, Ref> results;
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (const auto* result = node.as<ir::Result>()) {
      const auto known = results.find({ir::source_of(node).node, result->index});
      if (known != results.end()) same_as[id] = known->second;
    }
    const auto* loop = node.as<ir::Control>();
    for (Id k = 0; loop != nullptr && k < node.inputs().size(); ++k) {
      const auto parameter = [&](Id region) {
        return std::span(graph.regions[region].parameters).last(node.inputs().size())[k];
      };
      const Ref next = graph.regions[loop->body()].results[k];
      if (next != parameter(loop->body()) && next != node.inputs()[k]) continue;
      same_as[parameter(loop->regions[0]).node] = same_as[parameter(loop->body()).node] = results[{id, k}] =
          node.inputs()[k];
    }
  }
  return same_as;
}

/// Drops the checks that are known to have passed, and leaves a map no operand that is a constant or is repeated.
ir::Node with_fewer_operands(const ir::Graph& graph, ir::Node node) {
  const auto has_passed = [&](Ref token) { return graph.is_given(token); };
  const auto is_constant = [&](Ref value) { return graph[value].as<ir::Constant>() != nullptr; };
  const auto repeats = [](std::span<const Ref> refs) {
    return refs.size() > 2 ? std::set(refs.begin(), refs.end()).size() < refs.size()
                           : refs.size() == 2 && refs[0] == refs[1];
  };
  auto* map = std::get_if<ir::Map>(&node.operation);
  const bool is_rewritten = map != nullptr && (std::ranges::any_of(node.captures(), is_constant) ||
                                               repeats(node.inputs()) || repeats(node.captures()));
  if (!is_rewritten && std::ranges::none_of(node.checks(), has_passed)) return node;

  Refs inputs = joined(node.inputs()), captures = joined(node.captures()), checks = joined(node.checks());
  std::erase_if(checks, has_passed);
  if (is_rewritten) {
    ir::FunctionWriter f(graph, std::vector(node.rank(), Type::i64));
    const Scalars results = ir::call(f.builder(), *map->function, f.arguments_of(node));
    auto written = std::move(f).finish(results);
    std::tie(map->function, inputs, captures) = std::tie(written.function, written.inputs, written.captures);
  }
  node.set({inputs, node.extras(), captures, node.shape(), checks});
  return node;
}

/// Whether it is a view that only puts the axes in another order, or cuts them short.
bool is_transpose(const ir::Graph& graph, const ir::Node& node) {
  const auto* view = node.as<ir::Reindex>();
  bool is_plain = view != nullptr && view->axes.size() == node.rank();
  for (std::size_t k = 0; is_plain && k < node.rank(); ++k)
    is_plain = std::ranges::count(view->axes, k) == 1 && graph.is_constant(ir::offset(node, k), 0) &&
               graph.is_constant(ir::step(node, k), 1);
  return is_plain;
}

/// A reshape of a reshape, or a transpose of a transpose, reads the source of that one.
ir::Node without_inner_view(const ir::Graph& graph, ir::Node node) {
  if (!analysis::is_view(node)) return node;
  const ir::Node& inner = graph[node.inputs()[0]];
  const bool are_transposes = is_transpose(graph, node) && is_transpose(graph, inner);
  if ((!are_transposes && (node.as<ir::Reshape>() == nullptr || inner.as<ir::Reshape>() == nullptr)) ||
      !inner.checks().empty() || std::ranges::any_of(node.inputs(), [&](Ref input) { return &graph[input] != &inner; }))
    return node;
  if (are_transposes)
    node.operation = ir::Reindex{
        collect(inner.as<ir::Reindex>()->axes, [&](Id axis) { return node.as<ir::Reindex>()->axes[axis]; })};
  for (Ref& input : std::span(node.all).first(node.inputs().size())) input = inner.inputs()[input.result];
  return node;
}

/// The operand or constant that result `k` of a node is, if it is one.
std::optional<Ref> same_value(Rewriter& out, const ir::Node& node, Id k) {
  if (!node.checks().empty()) return std::nullopt;
  if (analysis::shares_buffer(out.graph, node) && std::ranges::equal(node.shape(), out[node.inputs()[k]].shape()))
    return node.inputs()[k];
  const auto* map = node.as<ir::Map>();
  if (map == nullptr || node.rank() > 0 || map->function->may_fail()) return std::nullopt;
  const Id result = map->function->results()[k];
  const ir::Instruction& value = (*map->function)[result];
  return value.op == Op::constant ? out.constant(value.type, value.immediate) : ir::operand_of(node, result);
}

}  // namespace

ir::Graph simplify(const ir::Graph& graph) {
  const std::unordered_map<Id, Ref> same_as = unchanging_state(graph);
  std::unordered_map<Digest, Id, DigestHash> known;
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& old) -> std::optional<Refs> {
    if (const auto same = same_as.find(id); same != same_as.end()) return out.keep(id), Refs{out(same->second)};
    if (old.as<ir::Parameter>() != nullptr || old.as<ir::Control>() != nullptr || old.as<ir::Constant>() != nullptr)
      return std::nullopt;
    ir::Node node = with_fewer_operands(out.graph, without_inner_view(out.graph, out.translated(old)));
    const auto [twin, is_new] = known.try_emplace(identity_of(node));
    if (is_new || !out.graph.encloses(out.graph.nodes[twin->second].home, out.home))
      twin->second = out.put(std::move(node))[0].node;
    return collect(out.graph.results_of(twin->second),
                   [&](Ref result) { return same_value(out, out[result], result.result).value_or(result); });
  });
}

}  // namespace keel::detail::transform
