#include "trace/cut.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "ir/splice.hpp"

namespace keel::detail::trace {
namespace {

using ir::Id;
using ir::Ids;

class Cutter {
 public:
  Cutter(std::uint64_t scope, const Term* root) : root_(root) {
    if (root == nullptr) regions_[scope] = 0;
  }

  void bind(const Value& parameter) { slot(parameter) = add_parameter(type_of(parameter)); }
  Id add_parameter(Type type) { return given_.emplace_back(builder_.parameter(type)); }
  void alias(const Element& element) { aliases_[element.parameter.term()] = element.array; }

  Cut finish(Fields results) && {
    find_unguarded(results);
    continues_chain_ = guards_a_guard(results);
    Ids ids = emit(results);
    builder_.set_parameters(joined(given_, input_ids_, capture_ids_));
    cut_.function = std::move(builder_).finish(std::move(ids));
    return std::move(cut_);
  }

 private:
  [[nodiscard]] const Value& resolve(const Value& value) const {
    const auto alias = aliases_.find(value.term());
    return alias != aliases_.end() ? alias->second : value;
  }

  Id& slot(const Value& value) {
    Ids& ids = ids_[value.term()];
    ids.resize(std::max<std::size_t>({ids.size(), value.term()->types.size(), 1}), ir::none);
    return ids[value.result()];
  }

  [[nodiscard]] bool is_inside(const Term& term) const {
    return &term == root_ || (term.is_scalar_code() && term.rank() == 0 && regions_.contains(term.home.serial));
  }

  [[nodiscard]] bool is_copied(const Term& term) const {
    return is_inside(term) || (term.may_fail && !unguarded_.contains(&term)) || (term.is_guarding && continues_chain_);
  }

  /// The operands that a copy of the term needs as scalars or elements.
  static Values scalar_operands(const Term& term) {
    Values operands = joined(term.extras(), term.inputs());
    for (const Value& capture : term.captures()) {
      if (capture.term()->rank() == 0) operands.push_back(capture);
    }
    return operands;
  }

  /// Marks the terms that are needed whichever way every choice goes.
  void find_unguarded(Fields results) {
    Values waiting = joined(results);
    while (!waiting.empty()) {
      const Term& term = *resolve(waiting.back()).term();
      waiting.pop_back();
      if (!unguarded_.insert(&term).second || !is_inside(term)) continue;
      const auto* instruction = term.as<Instruction>();
      const bool chooses = instruction != nullptr && instruction->op == Op::select;
      extend(waiting, chooses ? joined(term.inputs().first(1)) : scalar_operands(term));
    }
  }

  /// Whether any of the code from outside that must be copied has guards of its own.
  [[nodiscard]] bool guards_a_guard(Fields results) const {
    std::unordered_set<const Term*> seen;
    for (Values waiting = joined(results); !waiting.empty();) {
      const Term& term = *resolve(waiting.back()).term();
      waiting.pop_back();
      if (!term.is_guarding || !seen.insert(&term).second) continue;
      if (!is_inside(term) && !unguarded_.contains(&term)) return true;
      if (is_inside(term)) extend(waiting, scalar_operands(term));
    }
    return false;
  }

  Ids emit(Fields values) {
    Values waiting(values.rbegin(), values.rend());
    while (!waiting.empty()) {
      const Value value = resolve(waiting.back());
      const std::size_t before = waiting.size();
      if (slot(value) == ir::none && is_copied(*value.term())) {
        const Values operands = scalar_operands(*value.term());
        std::copy_if(operands.rbegin(), operands.rend(), std::back_inserter(waiting),
                     [&](const Value& operand) { return slot(resolve(operand)) == ir::none; });
        if (waiting.size() > before) continue;
        copy(*value.term());
      } else if (slot(value) == ir::none) {
        slot(value) = value.term()->rank() == 0 ? capture(value) : input(value);
      }
      waiting.pop_back();
    }
    return ids_of(values);
  }

  Ids ids_of(Fields values) {
    return collect(values, [&](const Value& value) { return slot(resolve(value)); });
  }

  Id outer_parameter(const Value& value, std::size_t rank) {
    return builder_.outer_parameter(value.term()->types[value.result()], rank);
  }

  Id input(const Value& array) {
    cut_.inputs.push_back(array);
    return input_ids_.emplace_back(outer_parameter(array, 0));
  }

  Id capture(const Value& value) {
    const auto [known, is_new] = captured_.try_emplace({value.term(), value.result()});
    if (is_new) {
      cut_.captures.push_back(value);
      known->second = capture_ids_.emplace_back(outer_parameter(value, value.term()->rank()));
    }
    return known->second;
  }

  void copy(const Term& term) {
    const Id region = builder_.current_region();
    const auto home = regions_.find(term.home.serial);
    builder_.move_to(home != regions_.end() && term.rank() == 0 ? home->second : 0);
    extend(cut_.checks, term.checks());
    const Ids operands = ids_of(joined(term.extras(), term.inputs()));
    const Ids captures = collect(term.captures(), [&](const Value& value) {
      return value.term()->rank() == 0 ? slot(resolve(value)) : capture(value);
    });
    Ids results;
    if (const ir::Map* map = term.as_map()) {
      results = ir::splice(builder_, *map->function, joined(given_, operands, captures));
    } else if (const auto* control = term.as<Control>()) {
      results = copy_control(*control, operands);
    } else {
      results = {copy_instruction(term, operands, captures)};
    }
    ids_[&term] = std::move(results);
    builder_.move_to(region);
  }

  Id copy_instruction(const Term& term, const Ids& operands, const Ids& captures) {
    const Instruction& instruction = *term.as<Instruction>();
    switch (instruction.op) {
      case Op::cast:
      case Op::bit_cast: return builder_.cast(term.types[0], operands[0], instruction.op);
      case Op::load: return builder_.load(captures[0], operands);
      case Op::check: return builder_.check(operands[0], std::span(operands).subspan(1), *instruction.site);
      default: return builder_.apply(instruction.op, operands);
    }
  }

  Ids copy_control(const Control& control, const Ids& operands) {
    std::array regions{ir::none, ir::none};
    for (std::size_t k = 0; k < control.blocks.size(); ++k) {
      const Control::Block& block = control.blocks[k];
      regions_[block.scope] = regions[k] = builder_.open_region();
      for (const Value& parameter : block.parameters) slot(parameter) = builder_.parameter(parameter.term()->types[0]);
      builder_.close_region(emit(block.results));
    }
    return builder_.control(control.op, operands, regions);
  }

  const Term* root_;
  ir::Builder builder_;
  Cut cut_;
  Ids given_, input_ids_, capture_ids_;
  std::unordered_map<std::uint64_t, Id> regions_;  // Of the scopes that are part of the function.
  std::unordered_map<const Term*, Ids> ids_;
  std::unordered_map<const Term*, Value> aliases_;
  std::map<std::pair<const Term*, std::uint32_t>, Id> captured_;
  std::unordered_set<const Term*> unguarded_;
  bool continues_chain_ = false;
};

}  // namespace

Cut cut(const Scope& scope, Fields parameters, Fields results, Location source, std::span<const Element> elements) {
  for (const Value& result : results) term_of(result, source);
  Cutter cutter(scope.id().serial, nullptr);
  for (const Value& parameter : parameters) cutter.bind(parameter);
  for (const Element& element : elements) cutter.alias(element);
  return std::move(cutter).finish(results);
}

Cut cut(const Term& root) {
  Cutter cutter(0, &root);
  for (std::size_t k = 0; k < root.rank(); ++k) cutter.add_parameter(Type::i64);
  Values results;
  for (std::uint32_t k = 0; k < root.types.size(); ++k) results.emplace_back(&root, k);
  return std::move(cutter).finish(results);
}

}  // namespace keel::detail::trace
