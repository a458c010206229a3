#include "ir/graph.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace keel::detail::ir {

namespace {

void encode(const Routine& routine, std::vector<Word>& words) {
  const auto add = [&](auto... values) { (words.push_back(static_cast<Word>(values)), ...); };
  const auto add_text = [&](std::string_view text) {
    for (const char c : text) add(c);
    add(0);
  };
  add(routine.index());
  std::visit(Overloaded{[&](const Fourier& op) { add(op.transform, op.axes); },
                        [&](const Einsum& op) {
                          for (const Einsum::Operand& operand : op.operands)
                            add(operand.is_complex), add_text(operand.letters);
                          add_text(op.result);
                        },
                        [](const Solve&) {}, [](const Cholesky&) {}, [&](const Factorise& op) { add(op.is_cholesky); },
                        [](const RadixSort&) {}, [](const WordSort&) {}, [&](const Tile& op) { add(op.program); },
                        [&](const InterleavedFourier& op) { add(op.fourier.transform, op.fourier.axes, op.real); },
                        [&](const Product& op) { add(op.left, op.right, op.sum); },
                        [&](const Reduce& op) { add(op.op, op.input, op.result); }},
             routine);
}

}  // namespace

std::size_t Stencil::constant_of(Id input) const {
  return static_cast<std::size_t>(std::count(rules.begin(), rules.begin() + input, Rule::constant));
}

bool Graph::is_constant(Ref ref, Word word) const {
  const auto* constant = (*this)[ref].as<Constant>();
  return constant != nullptr && constant->word == word;
}

bool Graph::has_nest() const { return std::ranges::any_of(nodes, is_nest); }

bool Graph::encloses(Id outer, Id inner) const {
  while (inner != none && inner != outer) inner = regions[inner].parent;
  return inner != none;
}

std::vector<Ids> Graph::nodes_by_region() const {
  std::vector<Ids> members(regions.size());
  for (Id id = 0; id < nodes.size(); ++id) members[nodes[id].home].push_back(id);
  return members;
}

std::vector<int> Graph::user_counts() const {
  std::vector<int> counts(nodes.size());
  const auto count = [&](const Refs& used) {
    const Ids ids = collect(used, &Ref::node);
    for (const Id id : std::set(ids.begin(), ids.end())) ++counts[id];
  };
  for (const Node& node : nodes) count(node.all);
  for (const Region& region : regions) count(region.results);
  return counts;
}

Refs Graph::add(Node node) {
  nodes.push_back(std::move(node));
  return results_of(static_cast<Id>(nodes.size() - 1));
}

Refs Graph::results_of(Id node) const {
  Refs results(nodes[node].types.size());
  for (Id k = 0; k < results.size(); ++k) results[k] = {node, k};
  return results;
}

const Scan* scan_of(const Operation& operation) {
  if (const auto* flagged = std::get_if<FlaggedScan>(&operation)) return flagged;
  return std::get_if<Scan>(&operation);
}

const Combining* combining_of(const Operation& operation) {
  if (const auto* fold = std::get_if<Fold>(&operation)) return fold;
  return scan_of(operation);
}

const Function* function_of(const Operation& operation) {
  return std::visit(
      [](const auto& op) -> const Function* {
        if constexpr (requires { op.function; }) return op.function.get();
        if constexpr (requires { op.combine; }) return op.combine.get();
        return nullptr;
      },
      operation);
}

void encode(const Operation& operation, std::vector<Word>& words) {
  const auto add = [&](auto... values) { (words.push_back(static_cast<Word>(values)), ...); };
  add(operation.index());
  const Function* function = function_of(operation);
  add(function != nullptr);
  if (function != nullptr) add(function->identity.low, function->identity.high);
  if (const Combining* along = combining_of(operation)) {
    add(along->first_axis, along->end_axis, along->has_initial, along->segmented);
  }
  std::visit(
      Overloaded{[&](const Parameter& op) { add(op.on_host); }, [&](const Constant& op) { add(op.word); },
                 [&](const Reindex& op) { extend(words, op.axes); },
                 [&](const Stencil& op) {
                   add(op.rules.size(), op.taps.size());
                   for (const Stencil::Rule rule : op.rules) add(rule);
                   for (const Stencil::Tap& tap : op.taps) {
                     add(tap.input);
                     for (const std::int64_t offset : tap.offsets) add(offset);
                   }
                 },
                 [&](const Scan& op) { add(op.exclusive, op.from_right); },
                 [&](const Permute& op) { add(op.collides, op.keeps_rows, op.writes_once); },
                 [&](const Control& op) { add(op.op, op.regions[0], op.regions[1], op.is_static); },
                 [&](const Result& op) { add(op.index); }, [&](const Map& op) { add(op.is_stored); },
                 [](const Reshape&) {}, [](const Fold&) {}, [&](const Sort& op) { add(op.keys); }, [](const Filter&) {},
                 [&](const Update& op) { extend(words, op.axes); }, [&](const Precomputed& op) { add(op.value); },
                 [&](const Call& op) { encode(op.routine, words); },
                 [&](const Exchange& op) { add(op.kind, op.rule, op.serial); }},
      operation);
}

Digest structure_of(const Graph& graph) {
  std::vector<Word> words;
  words.reserve(24 * graph.nodes.size());
  const auto add_refs = [&](const Refs& refs) {
    words.push_back(refs.size());
    for (const Ref ref : refs) words.push_back(std::bit_cast<Word>(ref));
  };
  for (const Node& node : graph.nodes) {
    extend(words, std::array<Word, 4>{node.home, std::bit_cast<Word>(node.source.file),
                                      static_cast<Word>(node.source.line), node.types.size()});
    for (const Type type : node.types) words.push_back(static_cast<Word>(type));
    extend(words, node.starts());
    add_refs(node.all);
    encode(node.operation, words);
    if (node.as<Constant>() != nullptr) words.pop_back();
  }
  for (const Graph::Region& region : graph.regions) {
    add_refs(region.parameters);
    add_refs(region.results);
  }
  return digest(words);
}

Numbering::Numbering(const Graph& graph) : first_{0} {
  // A control node has no results, but its `Result` nodes refer to it.
  for (const Node& node : graph.nodes) first_.push_back(first_.back() + std::max<Id>(node.types.size(), 1));
}

}  // namespace keel::detail::ir
