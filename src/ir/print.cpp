#include "ir/print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace keel::detail::ir {
namespace {

std::string list(std::span<const Id> ids) {
  return fmt::format("{}", fmt::join(collect(ids, [](Id id) { return fmt::format("v{}", id); }), ", "));
}

std::string list(std::span<const Ref> refs) {
  const auto name = [](Ref ref) { return fmt::format("%{}.{}", ref.node, ref.result); };
  return fmt::format("{}", fmt::join(collect(refs, name), ", "));
}

void print_region(const Function& function, Id region, int indent, std::string& text) {
  const Function::Region& code = function.regions[region];
  text += fmt::format("{:{}}({}) {{\n", "", indent, list(code.parameters));
  for (const Id id : code.body) {
    const Instruction& value = function[id];
    text += fmt::format("{:{}}v{}: {} = {} {}", "", indent + 2, id, name_of(value.type), info(value.op).name,
                        value.op == Op::constant ? to_string(value.type, value.immediate) : list(value.operands));
    const bool numbered = value.op == Op::argument || value.op == Op::result || value.op == Op::check;
    text += numbered ? fmt::format(" #{}\n", value.immediate) : "\n";
    for (const Id inner : value.regions) {
      if (inner != none) print_region(function, inner, indent + 4, text);
    }
  }
  text += fmt::format("{:{}}}} -> {}\n", "", indent, list(code.results));
}

}  // namespace

std::string to_string(const Function& function, int indent) {
  std::string text;
  print_region(function, 0, indent, text);
  return text;
}

std::string_view name_of(const Node& node) {
  if (const auto* control = node.as<Control>()) return info(control->op).name;
  if (const auto* call = node.as<Call>()) return name_of(call->routine);
  if (const auto* map = node.as<Map>()) {
    Ids body = map->function->regions[0].body;
    if (body.size() > 1) std::erase_if(body, [&](Id id) { return (*map->function)[id].op == Op::constant; });
    if (map->is_stencil) return "stencil";
    if (body.size() == 1) return info((*map->function)[body[0]].op).name;
    if (node.inputs().empty() && node.rank() > 0) return "generate";
  }
  static constexpr std::array<std::string_view, std::variant_size_v<Operation>> names{
      "parameter", "constant", "map", "reindex", "reshape", "stencil", "fold",        "scan", "permute",
      "sort",      "filter",   "",    "result",  "update",  "",        "precomputed", "scan", "exchange"};
  return names[node.operation.index()];
}

std::string to_string(const Graph& graph) {
  std::string text;
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const auto type_names = collect(node.types, [](Type type) { return name_of(type); });
    text += fmt::format("%{}: ({})[{}] = {}({}; {}; {}) after ({}) in region {}", id, fmt::join(type_names, ", "),
                        list(node.shape()), name_of(node), list(node.inputs()), list(node.extras()),
                        list(node.captures()), list(node.checks()), node.home);
    if (const auto* constant = node.as<Constant>()) text += " " + to_string(node.types[0], constant->word);
    text += fmt::format("  {}\n", detail::to_string(node.source));
    if (const Function* function = function_of(node.operation)) text += to_string(*function, 4);
  }
  for (Id id = 0; id < graph.regions.size(); ++id) {
    text +=
        fmt::format("region {}: ({}) -> {}\n", id, list(graph.regions[id].parameters), list(graph.regions[id].results));
  }
  return text;
}

}  // namespace keel::detail::ir
