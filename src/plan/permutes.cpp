#include "plan/permutes.hpp"

#include "support/utility.hpp"

namespace keel::detail::plan {

UpdateRule update_rule(const Kernel& kernel) {
  if (!kernel.combine || !std::get<PermuteSkeleton>(kernel.skeleton).collides) return {};
  UpdateRule rule{true, analysis::OperatorTraits(kernel.combine.get(), kernel.value_types.size()).basic};
  const ir::Instruction& value = (*kernel.produce.function)[kernel.produce.function->results()[1]];
  rule.counts =
      rule.basic == std::vector{Op::add} && is_integer(value.type) && value.op == Op::constant && value.immediate == 1;
  return rule;
}

std::vector<SiblingSkeleton::Part> permutes_of(const Kernel& kernel) {
  if (const auto* siblings = std::get_if<SiblingSkeleton>(&kernel.skeleton)) return siblings->parts;
  const UpdateRule rule = update_rule(kernel);
  return {{std::get<PermuteSkeleton>(kernel.skeleton), {}, rule.basic, rule.counts}};
}

std::vector<bool> float_sums(const Kernel& kernel) {
  std::vector<bool> sums;
  for (const SiblingSkeleton::Part& part : permutes_of(kernel)) {
    for (std::size_t k = 0; k < part.permute.targets.size(); ++k)
      sums.push_back(kernel.combine && part.permute.collides && analysis::is_float_sum(*kernel.combine, sums.size()));
  }
  return sums;
}

std::vector<Type> bin_types(const Kernel& kernel) {
  const std::vector<bool> sums = float_sums(kernel);
  std::vector<Type> types;
  for (const SiblingSkeleton::Part& part : permutes_of(kernel)) {
    for (std::size_t k = 0; k < part.permute.targets.size(); ++k)
      types.push_back(part.counts ? Type::u32 : sums[types.size()] ? Type::f64 : kernel.value_types[types.size()]);
  }
  return types;
}

}  // namespace keel::detail::plan
