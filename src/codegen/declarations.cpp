#include "codegen/declarations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/operators.hpp"
#include "codegen/c_text.hpp"
#include "codegen/emit.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {
namespace {

Type field_type(Type type) { return size_of(type) >= 4 ? type : Type::i32; }

}  // namespace

std::string declare_fields(std::string_view name, std::span<const Type> types) {
  std::string members;
  for (std::size_t k = 0; k < types.size(); ++k)
    members += fmt::format("  {} field{};\n", ir::name_of(field_type(types[k])), k);
  return fmt::format("typedef struct {{\n{}}} {};\n\n", members, name);
}

std::string declare_value(const plan::Kernel& kernel) {
  if (kernel.value_types.empty()) return {};
  std::string text = declare_fields("Value", kernel.value_types);
  std::vector<std::string> left;
  std::vector<std::string> right;
  for (std::size_t k = 0; k < kernel.value_types.size(); ++k) {
    left.push_back(fmt::format("left.field{}", k));
    right.push_back(fmt::format("right.field{}", k));
  }
  const std::vector<Op> basic = analysis::OperatorTraits(kernel.combine.get(), left.size()).basic;
  std::vector<std::string> neutrals;
  for (std::size_t k = 0; k < basic.size(); ++k)
    neutrals.push_back(literal(kernel.value_types[k], analysis::neutral(basic[k], kernel.value_types[k])));
  if (!basic.empty()) {
    text += fmt::format(
        "DEVICE Value neutral_value(void) {{\n  const Value value = {{{}}};\n  return value;\n}}\n\n#define NEUTRAL "
        "neutral_value()\n\n",
        fmt::join(neutrals, ", "));
  }
  text += "DEVICE Value combine(const Args* args, Value left, Value right) {\n";
  if (!kernel.combine) return text + "  return right;\n}\n\n";
  const Code code =
      emit(*kernel.combine, joined(left, right), kernel.combine->results(), first_site(kernel, *kernel.combine));
  return text + indented(code.statements + code.raise, 2) +
         fmt::format("  const Value combined = {{{}}};\n  return combined;\n}}\n\n", fmt::join(code.results, ", "));
}

std::string declare_filter(const plan::Kernel& kernel, const plan::FilterSkeleton& filter) {
  std::string text;
  for (const auto& [side, targets] : {std::pair{"kept", &filter.kept}, std::pair{"rest", &filter.rest}}) {
    text += fmt::format("DEVICE void write_{}(const Args* args, i64 place, Value value) {{\n", side);
    for (std::size_t k = 0; k < targets->size(); ++k) {
      if ((*targets)[k] == ir::none) continue;
      text += fmt::format("  if (args->a{0}) args->a{0}[place] = ({1})value.field{2};\n", (*targets)[k],
                          stored_name(kernel.value_types[k]), k);
    }
    text += "}\n\n";
  }
  return text + fmt::format(
                    "DEVICE void write_count(const Args* args, i64 count) {{ *args->a{} = count; }}\n\n#define "
                    "WANTS_REST {:d}\n\n",
                    filter.count, std::ranges::min(filter.rest) != ir::none);
}

std::int64_t value_bytes(std::span<const Type> types) {
  std::int64_t bytes = 0;
  std::int64_t alignment = 4;
  for (const Type type : types) {
    const std::int64_t size = size_of(field_type(type));
    bytes = round_up(bytes, size) + size;
    alignment = std::max(alignment, size);
  }
  return round_up(bytes, alignment);
}

std::string member_type(const plan::Argument& argument) {
  using Role = plan::Argument::Role;
  if (argument.role == Role::scalar) return std::string(ir::name_of(argument.type));
  return fmt::format("GLOBAL {}{}*", argument.role == Role::read ? "const " : "", stored_name(argument.type));
}

std::size_t first_site(const plan::Kernel& kernel, const ir::Function& function) {
  std::size_t first = 0;
  for (const ir::Function* other : kernel.functions()) {
    if (other == &function) break;
    first += other->sites.size();
  }
  return first;
}

}  // namespace keel::detail::codegen
