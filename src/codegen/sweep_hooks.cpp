#include "codegen/sweep_hooks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/c_text.hpp"
#include "codegen/emit.hpp"

namespace keel::detail::codegen {
namespace {

using plan::SweepSkeleton;

std::string step_macro(std::string_view name, const SweepSkeleton& sweep, plan::Stage SweepSkeleton::Phase::*which) {
  const std::size_t rank = sweep.reach.size();
  std::vector<std::string> parameters{"flat"};
  if (rank > 1) parameters.emplace_back("c[0]");
  if (rank > 2) parameters.emplace_back("c[1]");
  parameters.insert(parameters.end(), {"c[2]", "this_round"});

  Setting setting;
  for (std::size_t k = 0; k < sweep.fields.size(); ++k) {
    setting.readers[SweepSkeleton::first_field + k] = [k](std::span<const std::string> distances) {
      return fmt::format("AT(field{}, {})", k, fmt::join(on_three_axes<std::string>(distances, "0"), ", "));
    };
  }
  std::string body;
  for (std::size_t phase = 0; phase < sweep.phases.size(); ++phase) {
    const ir::Function& function = *(sweep.phases[phase].*which).function;
    const Code code = emit(function, parameters, function.results(), 0, {}, setting);
    std::string statements = code.statements;
    for (std::size_t k = 0; k < code.results.size(); ++k)
      statements += fmt::format("SET(field{}, {});\n", sweep.phases[phase].fields[k], code.results[k]);
    body += fmt::format("if ((phase) == {}) {{\n{}}}\n", phase, indented(statements, 2));
  }

  std::string text = fmt::format("#define {}(phase) \\\n", name);
  for (const char c : indented(body, 2)) text += c == '\n' ? " \\\n" : std::string(1, c);
  return text + "\n\n";
}

}  // namespace

std::string sweep_hooks(const SweepSkeleton& sweep) {
  std::string fields;
  std::string spread;
  std::string loaded;
  std::string stored;
  std::string swaps;
  for (std::size_t k = 0; k < sweep.fields.size(); ++k) {
    const SweepSkeleton::Field& field = sweep.fields[k];
    fields += fmt::format(" X(field{}, {})", k, stored_name(field.type));
    if (field.spreads) spread += fmt::format(" X(field{}, {})", k, stored_name(field.type));
    if (field.from != ir::none)
      loaded += fmt::format(" X(field{}, {}, args->a{})", k, stored_name(field.type), field.from);
    if (field.to != ir::none) stored += fmt::format(" X(field{}, {}, args->a{})", k, stored_name(field.type), field.to);
  }
  for (const auto& [a, b] : sweep.swaps)
    swaps += fmt::format(" X(field{}, field{}, {})", a, b, stored_name(sweep.fields[a].type));
  return fmt::format(
             "#define FOR_EACH_FIELD(X){}\n#define FOR_EACH_LOADED(X){}\n#define FOR_EACH_STORED(X){}\n"
             "#define FOR_EACH_SPREAD(X){}\n#define FOR_EACH_SWAP(X){}\n\n",
             fields, loaded, stored, spread, swaps) +
         step_macro("STEP_INTERIOR", sweep, &SweepSkeleton::Phase::interior) +
         step_macro("STEP_EDGE", sweep, &SweepSkeleton::Phase::edge);
}

}  // namespace keel::detail::codegen
