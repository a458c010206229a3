#include <bit>
#include <map>
#include <unordered_map>

#include "plan/passes.hpp"
#include "plan/rewrite.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ref;

Digest identity_of(const ir::Node& node) {
  std::vector<ir::Word> words(node.starts().begin(), node.starts().end());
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
      const auto known = results.find({node.inputs()[0].node, result->index});
      if (known != results.end()) same_as[id] = known->second;
    }
    const auto* loop = node.as<ir::Control>();
    for (Id k = 0; loop != nullptr && k < node.inputs().size(); ++k) {
      const auto parameter = [&](Id region) {
        return std::span(graph.regions[region].parameters).last(node.inputs().size())[k];
      };
      if (graph.regions[loop->body()].results[k] != parameter(loop->body())) continue;
      same_as[parameter(loop->regions[0]).node] = same_as[parameter(loop->body()).node] = results[{id, k}] =
          node.inputs()[k];
    }
  }
  return same_as;
}

}  // namespace

ir::Graph simplify(const ir::Graph& graph) {
  const std::unordered_map<Id, Ref> same_as = unchanging_state(graph);
  std::unordered_map<Digest, Id, DigestHash> known;
  Rewriter rewriter(graph);
  return rewriter.run([&](Id old, ir::Node node) -> ir::Refs {
    ir::Graph& made = rewriter.graph();
    if (const auto same = same_as.find(old); same != same_as.end()) {
      made.add(std::move(node));
      return {rewriter.translate(same->second)};
    }
    if (node.as<ir::Parameter>() != nullptr || node.as<ir::Control>() != nullptr) return made.add(std::move(node));

    const auto [twin, is_new] = known.try_emplace(identity_of(node));
    for (Id region = node.home; !is_new && region != ir::none; region = made.regions[region].parent) {
      if (region == made.nodes[twin->second].home) return made.results_of(twin->second);
    }
    twin->second = static_cast<Id>(made.nodes.size());
    return made.add(std::move(node));
  });
}

}  // namespace keel::detail::plan
