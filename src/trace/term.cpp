#include "trace/term.hpp"

#include <algorithm>
#include <bit>

#include "keel/detail/operations.hpp"
#include "trace/scope.hpp"

namespace keel::detail {
namespace {

/// Deletes a term and whatever only it held, in a loop: a chain can be far deeper than the stack.
void destroy(const Term* term) {
  thread_local const Term* waiting = nullptr;
  thread_local bool draining = false;
  term->next_to_delete = std::exchange(waiting, term);
  if (std::exchange(draining, true)) return;
  while (waiting != nullptr) delete std::exchange(waiting, waiting->next_to_delete);
  draining = false;
}

}  // namespace

Value::Value(const Term* term, std::uint32_t result) noexcept : term_(term), result_(result) {
  if (term_ != nullptr) term_->references.fetch_add(1, std::memory_order_relaxed);
}

Value::~Value() {
  if (term_ != nullptr && term_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy(term_);
}

bool Term::is_scalar_code() const {
  if (const auto* control = as<trace::Control>()) return !control->of_arrays;
  const auto* instruction = as<trace::Instruction>();
  return instruction != nullptr && instruction->op != Op::constant && instruction->op != Op::parameter;
}

bool Term::is_check() const {
  const auto* instruction = as<trace::Instruction>();
  return instruction != nullptr && instruction->op == Op::check;
}

bool Term::is_producer() const {
  const auto* operation = as<ir::Operation>();
  return is_scalar_code() || as_map() != nullptr || std::get_if<ir::Reindex>(operation) != nullptr ||
         std::get_if<ir::Reshape>(operation) != nullptr;
}

const ir::Map* Term::as_map() const { return std::get_if<ir::Map>(as<ir::Operation>()); }

namespace trace {
namespace {

std::unique_ptr<Term> new_term(Term::What what, std::vector<Type> types, const Groups& operands) {
  auto term = std::make_unique<Term>();
  term->set(operands);
  term->what = std::move(what);
  term->types = std::move(types);
  return term;
}

bool can_fail(const Term& term) {
  const auto fails = [](const Value& value) { return value.term()->may_fail; };
  if (const ir::Map* map = term.as_map()) {
    const auto scalar_fails = [&](const Value& value) { return value.term()->rank() == 0 && fails(value); };
    return map->function->may_fail() || std::ranges::any_of(term.inputs(), fails) ||
           std::ranges::any_of(term.captures(), scalar_fails);
  }
  if (!term.is_scalar_code()) return false;
  if (const auto* control = term.as<Control>()) {
    const auto block_fails = [&](const Control::Block& block) { return std::ranges::any_of(block.results, fails); };
    if (std::ranges::any_of(control->blocks, block_fails)) return true;
  } else if (term.is_check() && (term.as<Instruction>()->immediate != 0 || is_nested(term))) {
    return true;
  }
  return std::ranges::any_of(term.inputs(), fails) || std::ranges::any_of(term.extras(), fails);
}

bool has_guard(const Term& term) {
  const auto* instruction = term.as<Instruction>();
  const auto is_choice = [](const ir::Instruction& value) {
    return value.may_fail && (value.op == Op::select || value.op == Op::branch);
  };
  return (instruction != nullptr && instruction->op == Op::select) || term.as<Control>() != nullptr ||
         (term.as_map() != nullptr && std::ranges::any_of(term.as_map()->function->values, is_choice)) ||
         std::ranges::any_of(term.all, [](const Value& operand) { return operand.term()->is_guarding; });
}

/// Gives a nested producer the checks of those it is made of, as nothing else would ever look at them.
void inherit_checks(Term& term) {
  Values checks;
  const auto add = [&](Fields tokens) {
    for (const Value& token : tokens) {
      if (std::ranges::find(checks, token) == checks.end()) checks.push_back(token);
    }
  };
  for (const Value& input : term.inputs()) {
    if (is_nested(*input.term()) && input.term()->is_producer()) add(input.term()->checks());
  }
  add(term.checks());
  Groups operands = term.groups();
  operands.checks = checks;
  term.set(operands);
}

/// The open scopes of scalars, from the outermost that a nested term depends on.
std::uint64_t scopes_around(const Term& term) {
  return scalar_scopes() & (~std::uint64_t{0} << std::countr_zero(term.depends & scalar_scopes()));
}

}  // namespace

bool is_nested(const Term& term) { return term.depends != 0 && (term.depends & scalar_scopes()) != 0; }

const Term& term_of(const Value& value, Location source) {
  if (value.term() == nullptr) {
    fail(ErrorKind::usage, users_line(source), "an Expr or ArrayExpr is used before anything was assigned to it");
  }
  if (!is_open(value.term()->home)) {
    fail(ErrorKind::usage, users_line(source),
         "an Expr is used outside the function it belongs to. Return it from that function instead.");
  }
  return *value.term();
}

const Instruction* constant_of(const Value& value) {
  const auto* instruction = value.term() != nullptr ? value.term()->as<Instruction>() : nullptr;
  return instruction != nullptr && instruction->op == Op::constant ? instruction : nullptr;
}

Values make(Term::What what, std::vector<Type> types, const Groups& operands, Location source) {
  std::unique_ptr<Term> term = new_term(std::move(what), std::move(types), operands);
  if (term->rank() > max_rank) {
    fail(ErrorKind::usage, users_line(source),
         "this operation needs an array of more than 8 axes on the way. Join some axes with reshape first.");
  }
  term->source = attributed(source);
  term->home = current_scope();
  for (const Fields used : {term->inputs(), term->extras()}) {
    for (const Value& operand : used) term_of(operand, source);
  }
  const auto take_from = [&](const Value& operand, std::uint64_t scopes) {
    term->depends |= operand.term()->depends & scopes;
    term->needs_regions |= operand.term()->needs_regions & scopes;
  };
  for (const Value& operand : term->all) take_from(operand, ~std::uint64_t{0});
  if (const auto* control = term->as<Control>()) {
    for (const Control::Block& block : control->blocks) {
      for (const auto& [parameter, value] : block.definitions) take_from(value, open_scopes());
      for (const Value& result : block.results) take_from(result, open_scopes());
    }
  }
  term->may_fail = can_fail(*term);
  term->is_guarding = term->may_fail && has_guard(*term);
  term->region = current_region().serial;
  const bool is_array_operation = term->rank() > 0 || !term->is_scalar_code();
  if (is_array_operation) note_array();
  if (is_array_operation && is_nested(*term)) {
    if (term->is_producer()) inherit_checks(*term);
    if (!term->is_producer()) term->needs_regions |= scopes_around(*term);
  } else if (is_array_operation || (term->is_check() && !term->may_fail)) {
    term->home = current_region();  // It is computed beforehand, and so is no part of any function around it.
  }

  Values results(std::max<std::size_t>(term->types.size(), 1));
  const Term* shared = term.release();
  for (std::uint32_t k = 0; k < results.size(); ++k) results[k] = Value(shared, k);
  return results;
}

Value make_free(Term::What what, Type type, Fields shape) {
  return {new_term(std::move(what), {type}, {.shape = shape}).release(), 0};
}

Value make_parameter(ScopeId scope, Type type, Fields shape) {
  std::unique_ptr<Term> term = new_term(Instruction{Op::parameter}, {type}, {.shape = shape});
  term->home = scope;
  term->region = scope.serial;
  term->depends = bit_of(scope);
  return {term.release(), 0};
}

}  // namespace trace
}  // namespace keel::detail
