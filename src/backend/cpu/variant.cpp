#include "backend/cpu/variant.hpp"

#include <fmt/format.h>

#include "codegen/cpu_preamble.hpp"
#include "codegen/embedded.hpp"

namespace keel::detail::cpu {

std::string Variant::source() const {
  using codegen::kernel_file;
  std::string text = fmt::format("#define BLOCK {}\n#define STRIP {}\n", job_.chunking.block, strip_blocks);
  for (const auto& [name, value] : recipe_.constants) text += fmt::format("#define {} {}\n", name, value);
  for (const char* file : {"prelude/cpu.h", "prelude/common.h", "prelude/failure.h"}) text += kernel_file(file);

  const std::string math =
      codegen::declare_math(job_.kernel, [&](const std::string& name) { return job_.compiler.has_vector_form(name); });
  if (!math.empty()) text.append(kernel_file("cpu/math.h")).append(math);

  text += codegen::cpu_preamble(job_.kernel, job_.lanes_from()) + recipe_.hooks;
  text += kernel_file("cpu/stage.h");
  if (!job_.kernel.value_types.empty()) text += kernel_file("cpu/block.h");
  for (const std::string_view file : recipe_.files) text += kernel_file(file);
  return text;
}

void Variant::launch(std::size_t entry, std::int64_t tasks, const runtime::Invocation& invocation,
                     std::initializer_list<Own> own) {
  if (tasks == 0) return;
  if (entries_.empty()) {
    module_ = job_.runtime.module(recipe_.entries[0], source());
    entries_ = collect(recipe_.entries, [&](const std::string& name) { return module_->entry(name); });
  }
  parameters_.assign({{invocation.records, true}, {invocation.record_key}});
  extend(parameters_, invocation.arguments);
  for (const std::int64_t extent : invocation.space) parameters_.push_back({ir::to_word(extent)});
  if (job_.kernel.consume) {
    for (const std::int64_t extent : invocation.result_space) parameters_.push_back({ir::to_word(extent)});
  }
  for (const Own& one : own) parameters_.push_back(one.parameter);
  job_.runtime.launch(*entries_[entry], {.groups = tasks, .one_by_one = one_by_one_}, parameters_);
}

}  // namespace keel::detail::cpu
