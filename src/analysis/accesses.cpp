#include "analysis/accesses.hpp"

#include <algorithm>

#include "support/utility.hpp"

namespace keel::detail::analysis {

using ir::Id;
using ir::Ids;

void Polynomial::add(Ids product, std::int64_t coefficient) {
  std::ranges::sort(product);
  std::int64_t& sum = terms_[product];
  sum = ir::from_word<std::int64_t>(ir::to_word(sum) + ir::to_word(coefficient));
  if (sum == 0) terms_.erase(product);
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [product, coefficient] : b.terms_) a.add(product, coefficient);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& [left, x] : a.terms_) {
    for (const auto& [right, y] : b.terms_)
      result.add(joined(left, right), ir::from_word<std::int64_t>(ir::to_word(x) * ir::to_word(y)));
  }
  return result;
}

Accesses::Accesses(const ir::Function& function)
    : function_(function),
      uses_(function.values.size()),
      is_gathered_(uses_.size()),
      is_straight_(uses_.size()),
      owners_(function.regions.size(), ir::none) {
  std::size_t parameters = 0;
  for (Id id = 0; id < uses_.size(); ++id) {
    const ir::Instruction& value = function[id];
    Mask& uses = uses_[id];
    const auto use = [&](const Ids& others) {
      for (const Id other : others) {
        uses |= uses_[other];
        if (is_gathered_[other]) is_gathered_[id] = true;
      }
    };
    if (value.op == Op::parameter) uses.set(std::min(parameters++, uses.size() - 1));
    for (const Id region : value.regions) {
      if (region == ir::none) continue;
      owners_[region] = id;
      use(function.regions[region].results);
      uses &= ~mask(function.regions[region].parameters).reset(uses.size() - 1);
    }
    use(value.operands);
    is_straight_[id] = !value.may_fail && !ir::is_control(value.op) &&
                       std::ranges::all_of(value.operands, [&](Id operand) { return is_straight(operand); });
    if (value.op == Op::load && uses.any()) is_gathered_[id] = true;
  }
}

Accesses::Mask Accesses::mask(Variables variables) const {
  Mask all;
  for (const Id variable : variables) all |= uses_[variable];
  return all;
}

bool Accesses::depends_only_on(Id value, Variables variables) const {
  Mask allowed = mask(variables);
  return (uses_[value] & ~allowed.reset(allowed.size() - 1)).none();
}

// A value that is too deep or too long to spell out counts as a value of its own.
const Polynomial& Accesses::form(Id value, int depth) const {
  constexpr int max_depth = 64;
  constexpr std::size_t max_terms = 32, max_degree = 16;
  if (const auto known = forms_.find(value); known != forms_.end()) return known->second;
  const ir::Instruction& instruction = function_[value];
  const auto operand = [&](std::size_t k) { return form(instruction.operands[k], depth + 1); };
  Polynomial found({value}, 1);
  switch (instruction.type == Type::i64 && depth < max_depth ? instruction.op : Op::parameter) {
    case Op::constant: found = Polynomial({}, ir::from_word<std::int64_t>(instruction.immediate)); break;
    case Op::guard: found = operand(1); break;
    case Op::add: found = operand(0) + operand(1); break;
    case Op::subtract: found = operand(0) - operand(1); break;
    case Op::negate: found = Polynomial() - operand(0); break;
    case Op::multiply: found = operand(0) * operand(1); break;
    default: break;
  }
  const bool is_long = found.terms().size() > max_terms || std::ranges::any_of(found.terms(), [](const auto& term) {
                         return term.first.size() > max_degree;
                       });
  return forms_[value] = is_long ? Polynomial({value}, 1) : found;
}

std::optional<Polynomial> Accesses::stride(Id value, Variables variables) const {
  Polynomial found;
  for (const auto& [product, coefficient] : form(value).terms()) {
    Ids varying = product, fixed = product;
    std::erase_if(varying, [&](Id factor) { return !depends(factor, variables); });
    if (varying.empty()) continue;
    if (varying.size() > 1 || std::ranges::count(variables, varying[0]) == 0) return std::nullopt;
    std::erase(fixed, varying[0]);
    found = found + Polynomial(fixed, coefficient);
  }
  return found;
}

bool Accesses::has_unit_stride(Id value, Variables variables) const {
  const std::optional<Polynomial> found = stride(value, variables);
  return found && found->is(1);
}

Ids Accesses::loads_from(Id array) const {
  Ids loads;
  for (Id id = array + 1; id < uses_.size(); ++id) {
    if (function_[id].op == Op::load && function_[id].operands[0] == array) loads.push_back(id);
  }
  return loads;
}

std::optional<Ids> Accesses::indices_around(Id value) const {
  Ids indices;
  for (Id region = function_[value].home; region != 0; region = function_.regions[region].parent) {
    const ir::Instruction& control = owner(region);
    if (control.op == Op::branch) continue;
    if (control.op == Op::while_loop || region != control.regions[0]) return std::nullopt;
    indices.push_back(function_.regions[region].parameters[0]);
  }
  return indices;
}

}  // namespace keel::detail::analysis
