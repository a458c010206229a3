#include "trace/extents.hpp"

#include <algorithm>

namespace keel::detail::trace {
namespace {

constexpr int max_sum_depth = 6, max_search_depth = 200;

using Addends = std::vector<std::pair<Value, int>>;

void add(Addends& sum, const Value& value, int sign, int depth) {
  const auto* instruction = value.term()->as<Instruction>();
  if (instruction != nullptr && depth < max_sum_depth &&
      (instruction->op == Op::add || instruction->op == Op::subtract)) {
    add(sum, value.term()->inputs()[0], sign, depth + 1);
    return add(sum, value.term()->inputs()[1], instruction->op == Op::add ? sign : -sign, depth + 1);
  }
  const auto opposite = std::ranges::find(sum, std::pair{value, -sign});
  opposite != sum.end() ? void(sum.erase(opposite)) : void(sum.emplace_back(value, sign));
}

bool is_arithmetic(const Term& term) {
  const auto* instruction = term.as<Instruction>();
  return instruction != nullptr && instruction->op <= Op::select;
}

}  // namespace

Int difference(const Int& end, const Int& begin) {
  Addends sum;
  add(sum, untyped(end), 1, 0);
  add(sum, untyped(begin), -1, 0);
  Int total = 0;
  for (const auto& [value, sign] : sum) total = sign > 0 ? total + as_int(value) : total - as_int(value);
  return total;
}

std::optional<Value> OuterExtents::source_of(const Value& extent) const {
  const Term& term = *extent.term();
  if (assumed_.contains(&term)) return assumed_.at(&term);
  if (term.as<Instruction>() != nullptr && term.as<Instruction>()->op == Op::guard) return term.inputs()[1];
  const auto* result = std::get_if<ir::Result>(term.as<ir::Operation>());
  const auto* control = result != nullptr ? term.inputs()[0].term()->as<Control>() : nullptr;
  if (control == nullptr) return std::nullopt;
  return control->op == Op::branch ? control->blocks[0].results[result->index]
                                   : term.inputs()[0].term()->inputs()[result->index];
}

OuterExtents::Finding OuterExtents::find(const Value& extent) {
  const Term& term = *extent.term();
  if (is_outside(term)) return {true, true};
  if (found_.contains(&term)) return found_.at(&term);
  if (depth_ == max_search_depth) return {};
  ++depth_;
  Finding found{is_arithmetic(term), is_arithmetic(term)};
  if (const std::optional<Value> source = source_of(extent)) {
    found = find(*source);
    found.is_exact = found.is_exact && term.is_scalar_code();
  }
  for (const Value& operand : is_arithmetic(term) ? term.inputs() : Fields()) {
    const Finding part = find(operand);
    found = {found.is_known && part.is_known, found.is_exact && part.is_exact};
  }
  --depth_;
  return found_[&term] = found;
}

Value OuterExtents::retrace(const Value& extent) {
  const Term& term = *extent.term();
  if (is_outside(term)) return extent;
  if (const std::optional<Value> source = source_of(extent)) return retrace(*source);
  if (!retraced_.contains(&term)) {
    const Values operands = collect(term.inputs(), [&](const Value& operand) { return retrace(operand); });
    retraced_[&term] = make(term.what, term.types, {.inputs = operands}, term.source)[0];
  }
  return retraced_.at(&term);
}

Value OuterExtents::likely(const Value& extent) { return find(extent).is_known ? retrace(extent) : zero(); }

}  // namespace keel::detail::trace
