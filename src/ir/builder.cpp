#include "ir/builder.hpp"

#include <algorithm>

#include "support/utility.hpp"

namespace keel::detail::ir {

Id Builder::append(Instruction instruction) {
  const auto id = static_cast<Id>(function_.values.size());
  const auto any_fails = [&](const Ids& ids) {
    return std::ranges::any_of(ids, [&](Id value) { return function_[value].may_fail; });
  };
  instruction.may_fail = instruction.op == Op::check || any_fails(instruction.operands);
  for (const Id region : instruction.regions) {
    if (region != none && any_fails(function_.regions[region].results)) instruction.may_fail = true;
  }
  Function::Region& home = function_.regions[instruction.home];
  (instruction.op == Op::parameter ? home.parameters : home.body).push_back(id);
  function_.values.push_back(std::move(instruction));
  return id;
}

Id Builder::intern(Instruction instruction) {
  instruction.home = instruction.operands.empty() ? 0 : current_;
  Word key =
      (instruction.immediate * 256 + static_cast<Word>(instruction.op)) * 16 + static_cast<Word>(instruction.type);
  for (const Id operand : instruction.operands) key = key * 0x9e3779b97f4a7c15 + operand;
  const auto [first, last] = interned_.equal_range(key);
  for (auto it = first; it != last; ++it) {
    const Instruction& known = function_[it->second];
    if (known.op == instruction.op && known.type == instruction.type && known.immediate == instruction.immediate &&
        known.operands == instruction.operands && is_visible(it->second)) {
      return it->second;
    }
  }
  return interned_.emplace(key, append(std::move(instruction)))->second;
}

bool Builder::is_visible(Id value) const {
  Id region = current_;
  while (region != none && region != function_[value].home) region = function_.regions[region].parent;
  return region != none;
}

std::optional<Word> Builder::constant_of(Id value) const {
  if (function_[value].op != Op::constant) return std::nullopt;
  return function_[value].immediate;
}

Id Builder::parameter(Type type, std::size_t rank) {
  return append({.op = Op::parameter, .type = type, .immediate = rank, .home = current_});
}

Id Builder::outer_parameter(Type type, std::size_t rank) {
  return append({.op = Op::parameter, .type = type, .immediate = rank, .home = 0});
}

Ids Builder::parameters(std::span<const Type> types) {
  return collect(types, [&](Type type) { return parameter(type); });
}

Id Builder::argument(Type type, std::size_t number) {
  return intern({.op = Op::argument, .type = type, .immediate = number});
}

Id Builder::constant(Type type, Word word) { return intern({.op = Op::constant, .type = type, .immediate = word}); }

std::optional<Id> Builder::simplify_select(const Ids& operands) {
  const Id a = operands[1];
  const Id b = operands[2];
  if (const auto known = constant_of(operands[0])) return *known != 0 ? a : b;
  if (a == b && !function_[operands[0]].may_fail) return a;

  // A lambda that spells out min or max is then known to commute, and has an atomic.
  const Instruction test = function_[operands[0]];
  if ((test.op == Op::less || test.op == Op::less_equal) && is_integer(function_[a].type)) {
    if (test.operands == Ids{a, b}) return apply(Op::min, {a, b});
    if (test.operands == Ids{b, a}) return apply(Op::max, {a, b});
  }
  return std::nullopt;
}

std::optional<Id> Builder::simplify_integer(Op op, const Ids& operands) {
  const Id a = operands[0];
  const Id b = operands[1];
  const Type type = function_[a].type;
  const std::optional<Word> right = constant_of(b);
  if (op == Op::inside && inside_.contains({a, b})) return boolean(true);
  if ((op == Op::equal || op == Op::less_equal) && a == b && !function_[a].may_fail) return boolean(true);
  if ((op == Op::min || op == Op::max) && a == b) return a;
  if ((op == Op::multiply || op == Op::divide || (op == Op::bit_and && type == Type::boolean)) && right == 1U) return a;
  if ((op == Op::bit_or || op == Op::subtract) && right == 0U) return a;
  const bool absorbs = op == Op::bit_or ? type == Type::boolean && right == 1U
                                        : (op == Op::multiply || op == Op::bit_and) && right == 0U;
  if (absorbs && !function_[a].may_fail) return b;
  if (op == Op::subtract && right) return add(a, apply(Op::negate, {b}));
  if (op != Op::add) return std::nullopt;
  if (right == 0U) return a;

  for (const auto& [difference, other] : {std::pair{a, b}, std::pair{b, a}}) {
    if (function_[difference].op == Op::subtract && function_[difference].operands[1] == other &&
        !function_[other].may_fail)
      return function_[difference].operands[0];
  }

  // Constant addends move outwards, so that neighbouring loads show a common base.
  for (const auto& [sum, other] : {std::pair{a, b}, std::pair{b, a}}) {
    if (function_[sum].op != Op::add || !constant_of(function_[sum].operands[1])) continue;
    const Ids parts = function_[sum].operands;
    return right ? add(parts[0], add(parts[1], other)) : add(add(parts[0], other), parts[1]);
  }
  return std::nullopt;
}

Id Builder::apply(Op op, Ids operands) {
  if (op == Op::select || op == Op::guard) {
    // A kernel's argument has passed its checks on the host.
    if (op == Op::guard && (constant_of(operands[0]) || function_[operands[0]].op == Op::argument)) return operands[1];
    if (const auto simpler = op == Op::select ? simplify_select(operands) : std::nullopt) return *simpler;
    const Type type = function_[operands[1]].type;
    return intern({.op = op, .type = type, .operands = std::move(operands)});
  }

  const Type type = function_[operands[0]].type;
  if (std::ranges::all_of(operands, [&](Id id) { return constant_of(id).has_value(); })) {
    const std::vector<Word> words = collect(operands, [&](Id id) { return function_[id].immediate; });
    return constant(result_type(op, type), info(op).evaluate(type, words.data()));
  }
  if (commutes(op)) {
    std::ranges::sort(operands, {}, [&](Id id) { return std::pair{constant_of(id).has_value(), id}; });
  }
  if (operands.size() == 2 && !is_floating(type)) {
    if (const auto simpler = simplify_integer(op, operands)) return *simpler;
  }
  return intern({.op = op, .type = result_type(op, type), .operands = std::move(operands)});
}

Id Builder::cast(Type type, Id value, Op op) {
  const Type from = function_[value].type;
  if (from == type) return value;
  if (const auto known = constant_of(value)) {
    return constant(type, op == Op::cast ? cast_word(from, type, *known) : bit_cast_word(type, *known));
  }
  return intern({.op = op, .type = type, .operands = {value}});
}

Id Builder::load(Id array, std::span<const Id> index) {
  return intern({.op = Op::load, .type = function_[array].type, .operands = joined(Ids{array}, index)});
}

Id Builder::check(Id condition, std::span<const Id> shown, Site site) {
  if (constant_of(condition) == 1U) return condition;
  site.shown = types_of(function_, shown);
  const auto same = std::ranges::find_if(function_.sites, [&](const Site& other) {
    return other.source.line == site.source.line && other.source.file == site.source.file && other.text == site.text &&
           other.shown == site.shown;
  });
  const auto number = static_cast<Word>(same - function_.sites.begin());
  if (same == function_.sites.end()) function_.sites.push_back(std::move(site));
  return intern({.op = Op::check, .immediate = number, .operands = joined(Ids{condition}, shown)});
}

Id Builder::open_region() {
  function_.regions.push_back({.parent = current_});
  return current_ = static_cast<Id>(function_.regions.size() - 1);
}

void Builder::close_region(Ids results) {
  function_.regions[current_].results = std::move(results);
  current_ = function_.regions[current_].parent;
}

Ids Builder::control(Op op, Ids operands, std::array<Id, 2> regions) {
  const Id id = append({.op = op, .operands = std::move(operands), .regions = regions, .home = current_});
  Ids results;
  for (const Type type : types_of(function_, function_.regions[regions[op == Op::while_loop ? 1 : 0]].results)) {
    results.push_back(intern({.op = Op::result, .type = type, .immediate = results.size(), .operands = {id}}));
  }
  return results;
}

Ids Builder::branch(Id condition, const std::function<Ids()>& if_true, const std::function<Ids()>& if_false) {
  if (const auto known = constant_of(condition)) return *known != 0 ? if_true() : if_false();
  const Id first = open_region();
  close_region(if_true());
  const Id second = open_region();
  close_region(if_false());
  return control(Op::branch, {condition}, {first, second});
}

FunctionPtr Builder::finish(Ids results) && {
  function_.regions[0].results = std::move(results);
  compact(function_);
  return std::make_shared<const Function>(std::move(function_));
}

}  // namespace keel::detail::ir
