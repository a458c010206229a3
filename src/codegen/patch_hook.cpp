#include "codegen/patch_hook.hpp"

#include <fmt/format.h>

#include "codegen/c_text.hpp"
#include "codegen/emit.hpp"
#include "codegen/gpu_hooks.hpp"
#include "codegen/staging.hpp"

namespace keel::detail::codegen {

std::size_t common_patch_parameters(const plan::Kernel& kernel) {
  return kernel.produce.space.size() - 2 + std::get<plan::NestedSkeleton>(kernel.skeleton).patch_rows;
}

std::string patch_hook(const plan::Kernel& kernel) {
  const auto& nested = std::get<plan::NestedSkeleton>(kernel.skeleton);
  const std::size_t rank = kernel.produce.space.size();
  std::vector<std::string> parameters;
  for (std::size_t k = 0; k + 2 < rank; ++k) parameters.push_back(fmt::format("c{}", k));
  for (int i = 0; i < nested.patch_rows; ++i) parameters.push_back(fmt::format("rows[{}]", i));
  for (int j = 0; j < nested.patch_columns; ++j) parameters.push_back(fmt::format("columns[{}]", j));
  const std::size_t first_flat = parameters.size();
  for (int k = 0; k < nested.patch_rows * nested.patch_columns; ++k) {
    parameters.push_back(fmt::format("plane + rows[{}] * args->in_extent{} + columns[{}]", k / nested.patch_columns,
                                     rank - 1, k % nested.patch_columns));
  }

  const std::size_t common = common_patch_parameters(kernel);
  const Code code = emit(*nested.patch, parameters, nested.patch->results(), 0, {},
                         {.teamwork = Teamwork::staging, .common_parameters = common});
  std::string body = split_index("plane", "in", rank) + code.statements;
  const ir::Ids& outputs = kernel.produce.outputs;
  for (std::size_t k = 0; k < code.results.size(); ++k) {
    body += fmt::format("args->a{}[{}] = {};\n", outputs[k % outputs.size()],
                        parameters[first_flat + k / outputs.size()], code.results[k]);
  }
  return declare_staged(*nested.patch, common) +
         fmt::format(
             "DEVICE void produce_patch(const Args* args, Index plane, const Index* rows, const Index* columns,\n"
             "                          SHARED Staged* staged) {{\n{}}}\n\n",
             indented(body, 2));
}

}  // namespace keel::detail::codegen
