#include "trace/wide_sums.hpp"

#include <algorithm>

#include "trace/library.hpp"

namespace keel::detail::trace {
namespace {

/// Whether result `k` is what tracing makes of `left + right` on 16-bit floats: a cast of the sum of two casts.
bool is_narrow_sum(const ir::Function& combine, std::size_t k) {
  const auto before_cast = [&](ir::Id id) { return combine[id].op == Op::cast ? combine[id].operands[0] : ir::none; };
  const ir::Id result = combine.results()[k], sum = before_cast(result);
  const ir::Ids operands{combine.parameters()[k], combine.parameters()[combine.results().size() + k]};
  return is_narrow_float(combine[result].type) && sum != ir::none && combine[sum].op == Op::add &&
         std::ranges::is_permutation(collect(combine[sum].operands, before_cast), operands);
}

}  // namespace

std::optional<WideSums> WideSums::of(Fields array, Callback combine, Location source) {
  std::vector<Type> types = types_of(array, source);
  if (std::ranges::none_of(types, is_narrow_float)) return std::nullopt;
  const Cut code = trace_operator(types, combine, source);
  std::vector<bool> is_sum;
  for (std::size_t k = 0; k < types.size(); ++k) is_sum.push_back(is_narrow_sum(*code.function, k));
  if (std::ranges::count(is_sum, true) == 0) return std::nullopt;
  return WideSums(std::move(types), std::move(is_sum), combine, source);
}

Values WideSums::converted(Fields fields, bool to_wide) const {
  Values result = joined(fields);
  for (std::size_t k = 0; k < result.size(); ++k) {
    const std::size_t field = k % types_.size();
    if (is_sum_[field]) result[k] = cast(to_wide ? Type::f32 : types_[field], result[k], source_);
  }
  return result;
}

Values WideSums::operator()(Fields operands) const {
  Values result = combine_(narrowed(operands));
  for (std::size_t k = 0; k < result.size(); ++k) {
    if (is_sum_[k]) result[k] = apply(Op::add, {operands[k], operands[result.size() + k]}, source_);
  }
  return result;
}

}  // namespace keel::detail::trace
