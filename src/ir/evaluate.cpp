#include "ir/evaluate.hpp"

#include <algorithm>
#include <numeric>

#include "support/stop.hpp"
#include "support/utility.hpp"

namespace keel::detail::ir {

std::span<const Word> Evaluator::operator()(const Function& function, std::span<const Word> arguments,
                                            std::span<const ArrayView> arrays) {
  function_ = &function;
  arrays_ = arrays;
  if (cells_.size() < function.values.size()) cells_.resize(function.values.size());
  for (std::size_t k = 0; k < arguments.size(); ++k) cells_[function.parameters()[k]] = {arguments[k]};
  run_body(0);

  // A loop ends with the round in which its state fails, so the cells still hold what that check saw.
  if (const Id failure = first_failure(function.results()); failure != none) {
    const Instruction& check = function[failure];
    raise(function.sites[check.immediate],
          collect(std::span(check.operands).subspan(1), [&](Id id) { return cells_[id].word; }));
  }
  results_.clear();
  for (const Id id : function.results()) results_.push_back(cells_[id].word);
  return results_;
}

Id Evaluator::first_failure(std::span<const Id> values) const {
  for (const Id id : values) {
    if (cells_[id].failure != none) return cells_[id].failure;
  }
  return none;
}

void Evaluator::run_body(Id region) {
  for (const Id id : function_->regions[region].body) cells_[id] = compute(id);
}

std::vector<Evaluator::Cell> Evaluator::run_region(Id region, std::span<const Cell> arguments) {
  throw_if_stopped();
  const Function::Region& code = function_->regions[region];
  for (std::size_t k = 0; k < arguments.size(); ++k) cells_[code.parameters[k]] = arguments[k];
  run_body(region);
  return collect(code.results, [&](Id id) { return cells_[id]; });
}

/// A balanced tree, as the interpreter makes of any fold. It stops at the first failure.
std::vector<Evaluator::Cell> Evaluator::run_fold(const Instruction& fold, std::int64_t begin, std::int64_t end) {
  if (end - begin == 1) return run_region(fold.regions[0], std::array{Cell{to_word(begin)}});
  const std::int64_t middle = std::midpoint(begin, end);
  std::vector<Cell> operands;
  for (const auto& [from, to] : {std::pair{begin, middle}, std::pair{middle, end}}) {
    std::vector<Cell> half = run_fold(fold, from, to);
    if (std::ranges::any_of(half, [](const Cell& cell) { return cell.failure != none; })) return half;
    extend(operands, half);
  }
  return run_region(fold.regions[1], operands);
}

void Evaluator::run_control(Id id) {
  const Instruction& control = (*function_)[id];
  const auto [first, second] = control.regions;
  const auto results_of = [&](Id region) -> const Ids& { return function_->regions[region].results; };
  std::vector<Cell> state = collect(control.operands, [&](Id operand) { return cells_[operand]; });
  Id failure = first_failure(control.operands);

  if (control.op == Op::branch) {
    state = failure != none ? std::vector<Cell>(results_of(first).size())
                            : run_region(state[0].word != 0 ? first : second, {});
  } else if (control.op == Op::reduce) {
    const auto length = from_word<std::int64_t>(state[0].word);
    state = failure == none && length > 0 ? run_fold(control, 0, length) : std::vector<Cell>(results_of(first).size());
    for (const Cell& cell : state) failure = std::min(failure, cell.failure);
  } else if (control.op == Op::while_loop) {
    while (failure == none) {
      const Cell go_on = run_region(first, state)[0];
      failure = go_on.failure;
      if (failure != none || go_on.word == 0) break;
      state = run_region(second, state);
      failure = first_failure(results_of(second));
    }
  } else {
    const auto begin = from_word<std::int64_t>(state[0].word);
    const auto end = from_word<std::int64_t>(state[1].word);
    state.erase(state.begin(), state.begin() + 2);
    for (std::int64_t i = begin; i < end && failure == none; ++i) {
      state.insert(state.begin(), Cell{to_word(i)});
      state = run_region(first, state);
      failure = first_failure(results_of(first));
    }
  }

  if (failure != none) std::ranges::fill(state, Cell{0, failure});
  control_results_.resize(std::max(control_results_.size(), cells_.size()));
  control_results_[id] = std::move(state);
}

Word Evaluator::load(const Instruction& instruction) const {
  const ArrayView& array = arrays_[cells_[instruction.operands[0]].word];
  std::int64_t flat = 0;
  for (std::size_t k = 0; k < array.shape.size(); ++k) {
    const auto i = from_word<std::int64_t>(cells_[instruction.operands[k + 1]].word);
    ensure(i >= 0 && i < array.shape[k], "an unchecked load outside its array");
    flat = flat * array.shape[k] + i;
  }
  return load_word(instruction.type, array.data, flat);
}

Evaluator::Cell Evaluator::compute(Id id) {
  const Instruction& instruction = (*function_)[id];
  const auto operand = [&](std::size_t k) { return cells_[instruction.operands[k]]; };
  if (instruction.op == Op::constant) return {instruction.immediate};
  if (instruction.op == Op::result) return control_results_[instruction.operands[0]][instruction.immediate];
  if (instruction.op == Op::select && operand(0).failure == none) return operand(operand(0).word != 0 ? 1 : 2);
  if (is_control(instruction.op)) {
    run_control(id);
    return {};
  }
  if (const Id failure = first_failure(instruction.operands); failure != none) return {0, failure};

  switch (instruction.op) {
    case Op::check: return {operand(0).word, operand(0).word != 0 ? none : id};
    case Op::guard: return operand(1);
    case Op::load: return {load(instruction)};
    default: {
      std::array<Word, 3> words{};
      for (std::size_t k = 0; k < instruction.operands.size(); ++k) words[k] = operand(k).word;
      return {evaluate_pure(instruction, (*function_)[instruction.operands[0]].type, words)};
    }
  }
}

Word evaluate_pure(const Instruction& instruction, Type first, const std::array<Word, 3>& operands) {
  switch (instruction.op) {
    case Op::constant: return instruction.immediate;
    case Op::select: return operands[operands[0] != 0 ? 1 : 2];
    case Op::guard: return operands[1];
    case Op::cast: return cast_word(first, instruction.type, operands[0]);
    case Op::bit_cast: return bit_cast_word(instruction.type, operands[0]);
    default: return info(instruction.op).evaluate(first, operands.data());
  }
}

}  // namespace keel::detail::ir
