#include "trace/flatten.hpp"

#include <algorithm>
#include <memory_resource>
#include <optional>
#include <unordered_map>

#include "ir/builder.hpp"
#include "support/per_thread.hpp"
#include "trace/cut.hpp"

namespace keel::detail::trace {
namespace {

/// Room for this many is made at once, since a small program is flattened for each run.
constexpr std::size_t usual_nodes = 32;

bool is_array(const Value& value) { return value.term()->rank() > 0; }

/// The function of a term that is one plain instruction. These are few and common, so each is built once.
ir::FunctionPtr plain_function(const Term& term, Op op) {
  auto key = (static_cast<ir::Word>(op) * 16 + static_cast<ir::Word>(term.types[0])) * 16 + term.rank();
  for (const Value& operand : term.inputs()) {
    key = key * 64 + 32 + (is_array(operand) ? 16 : 0) + static_cast<ir::Word>(operand.term()->types[operand.result()]);
  }
  ir::FunctionPtr& function = per_thread<std::unordered_map<ir::Word, ir::FunctionPtr>>()[key];
  if (function) return function;

  ir::Builder builder;
  builder.parameters(std::vector(term.rank(), Type::i64));
  ir::Ids operands(term.inputs().size());
  for (const bool arrays : {true, false}) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const Value& operand = term.inputs()[k];
      if (is_array(operand) == arrays) operands[k] = builder.parameter(operand.term()->types[operand.result()]);
    }
  }
  const bool converts = op == Op::cast || op == Op::bit_cast;
  const ir::Id result = converts ? builder.cast(term.types[0], operands[0], op) : builder.apply(op, operands);
  return function = std::move(builder).finish({result});
}

/// Scalar code that a function shares with an array that is computed beforehand moves out of the function's region.
void lift_shared_values(ir::Graph& graph) {
  const auto lift = [&](ir::Ref value, ir::Id user) {
    ir::Node& node = graph.nodes[value.node];
    while (!graph.encloses(node.home, user)) node.home = graph.regions[node.home].parent;
  };
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (const ir::Ref operand : node->all) lift(operand, node->home);
    if (node->as<ir::Control>() == nullptr) continue;
    for (const ir::Id region : node->as<ir::Control>()->regions) {
      if (region == ir::none) continue;
      graph.regions[region].parent = node->home;
      for (const ir::Ref result : graph.regions[region].results) lift(result, region);
    }
  }
}

class Flattener {
 public:
  Flattened run(Fields results, std::span<const Declared> parameters) && {
    graph().nodes.reserve(usual_nodes);
    stack_.reserve(usual_nodes);
    for (const Declared& parameter : parameters) {
      const ir::Ref ref = visit(parameter.value);
      graph().nodes[ref.node].operation = ir::Parameter{parameter.on_host};
      graph().regions[0].parameters.push_back(ref);
    }
    ir::Refs refs = collect(results, [&](const Value& result) { return visit(result); });
    graph().regions[0].results = std::move(refs);
    if (has_scalar_regions_) lift_shared_values(graph());
    return std::move(flattened_);
  }

 private:
  /// A term on its way to being a node.
  struct Pending {
    const Term* term = nullptr;
    ir::Operation operation;
    std::optional<ir::Operands<Value>> own_operands{};  // If they are not the term's.
    Values inner{};                                     // The parameters and results of its regions.
    std::size_t next = 0;

    [[nodiscard]] const ir::Operands<Value>& operands() const { return own_operands ? *own_operands : *term; }
  };

  ir::Graph& graph() { return flattened_.graph; }
  [[nodiscard]] const Value& resolve(const Value& value) const {
    return definitions_.contains(value.term()) ? definitions_.at(value.term()) : value;
  }
  [[nodiscard]] ir::Ref ref_of(const Value& value) const {
    return {nodes_.at(resolve(value).term()), resolve(value).result()};
  }

  /// A term whose scope is not part of this graph does not depend on it, and goes to the top.
  [[nodiscard]] ir::Id region_of(const Term& term) const {
    auto known = regions_.find(term.home.serial);
    if (known == regions_.end()) known = regions_.find(term.region);
    return known != regions_.end() ? known->second : 0;
  }

  ir::Ref visit(const Value& root) {
    if (!nodes_.contains(root.term())) stack_.push_back(start(*root.term()));
    while (!stack_.empty()) {
      Pending& top = stack_.back();
      const Values& operands = top.operands().all;
      if (top.next == operands.size() + top.inner.size()) {
        finish(top);
        stack_.pop_back();
        continue;
      }
      const std::size_t k = top.next++;
      const Term* needed = resolve(k < operands.size() ? operands[k] : top.inner[k - operands.size()]).term();
      if (!nodes_.contains(needed)) stack_.push_back(start(*needed));
    }
    return ref_of(root);
  }

  Pending start(const Term& term) {
    if (term.is_scalar_code()) return start_scalar_code(term);
    if (const auto* operation = term.as<ir::Operation>()) return {&term, *operation};
    if (const auto* control = term.as<Control>()) return start_control(term, *control);
    const auto* instruction = term.as<Instruction>();
    if (instruction == nullptr || instruction->op == Op::parameter) return {&term, ir::Parameter{}};
    return {&term, instruction->varies ? ir::Operation{ir::Parameter{true}} : ir::Constant{instruction->immediate}};
  }

  static Pending start_scalar_code(const Term& term) {
    const auto* instruction = term.as<Instruction>();
    const bool plain = instruction != nullptr && instruction->op != Op::check && instruction->op != Op::load &&
                       !(instruction->op == Op::select && term.may_fail);
    if (plain && std::ranges::all_of(term.inputs(), is_array))
      return {&term, ir::Map{plain_function(term, instruction->op)}};
    Cut code;
    if (plain) {
      code.function = plain_function(term, instruction->op);
      for (const Value& operand : term.inputs()) (is_array(operand) ? code.inputs : code.captures).push_back(operand);
    } else {
      code = cut(term);
    }
    const Fields checks = plain ? term.checks() : code.checks;
    return {&term, ir::Map{std::move(code.function)},
            ir::Operands<Value>(
                {.inputs = code.inputs, .captures = code.captures, .shape = term.shape(), .checks = checks})};
  }

  Pending start_control(const Term& term, const Control& control) {
    ir::Control operation{.op = control.op, .is_static = control.is_static};
    Values inner;
    for (std::size_t k = 0; k < control.blocks.size(); ++k) {
      regions_[control.blocks[k].scope] = operation.regions[k] = static_cast<ir::Id>(graph().regions.size());
      graph().regions.push_back({.parent = region_of(term)});
      for (const auto& [parameter, value] : control.blocks[k].definitions) definitions_[parameter.term()] = value;
      extend(inner, joined(control.blocks[k].parameters, control.blocks[k].results));
    }
    return {&term, operation, std::nullopt, std::move(inner)};
  }

  void finish(Pending& pending) {
    const Term& term = *pending.term;
    const auto to_ref = [&](const Value& value) { return ref_of(value); };
    if (const auto* control = std::get_if<ir::Control>(&pending.operation)) {
      const std::vector<Control::Block>& blocks = term.as<Control>()->blocks;
      for (std::size_t k = 0; k < blocks.size(); ++k) {
        graph().regions[control->regions[k]].parameters = collect(blocks[k].parameters, to_ref);
        graph().regions[control->regions[k]].results = collect(blocks[k].results, to_ref);
      }
    }
    const auto id = static_cast<ir::Id>(graph().nodes.size());
    graph().nodes.push_back(
        {{pending.operands(), to_ref}, std::move(pending.operation), term.types, term.source, region_of(term)});
    nodes_[&term] = id;
    has_scalar_regions_ =
        has_scalar_regions_ || (term.home.serial != term.region && regions_.contains(term.home.serial));

    const auto* stored = term.as<Stored>();
    const auto* instruction = term.as<Instruction>();
    if (stored != nullptr || (instruction != nullptr && instruction->varies)) {
      flattened_.arguments.push_back(stored != nullptr ? Argument{stored->storage} : instruction->immediate);
      graph().regions[0].parameters.push_back({id, 0});
    }
  }

  Flattened flattened_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::vector<Pending> stack_{&arena_};
  std::pmr::unordered_map<const Term*, ir::Id> nodes_{usual_nodes, &arena_};
  std::unordered_map<std::uint64_t, ir::Id> regions_;
  std::unordered_map<const Term*, Value> definitions_;
  bool has_scalar_regions_ = false;
};

}  // namespace

Flattened flatten(Fields results, std::span<const Declared> parameters) { return Flattener().run(results, parameters); }

}  // namespace keel::detail::trace
