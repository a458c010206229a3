// One way to run a kernel: a skeleton around its preamble, compiled when it is first launched.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "backend/cpu/chunking.hpp"
#include "backend/cpu/compiler.hpp"
#include "plan/fusion/nested_folds.hpp"
#include "runtime/runtime.hpp"

namespace keel::detail::cpu {

/// A kernel, and where it is to run.
struct Job {
  Job(const plan::Kernel& what, runtime::Runtime& where, const Compiler& by, int team)
      : kernel(what), runtime(where), compiler(by), threads(team), chunking(what, where.options().sizes) {}

  [[nodiscard]] std::int64_t size(std::string_view name, std::int64_t usual, tuning::SizeRange range = {}) const {
    return runtime.options().sizes.get(name, usual, range);
  }

  [[nodiscard]] runtime::BufferPtr allocate(std::int64_t bytes) const {
    return runtime.pool().allocate(bytes, kernel.source);
  }
  [[nodiscard]] runtime::BufferPtr allocate_values(std::int64_t count) const {
    return allocate(count * chunking.value_bytes);
  }

  /// The length from which a nested fold is spread over vector lanes, which are the CPU's group.
  [[nodiscard]] std::int64_t lanes_from() const { return plan::min_shared_length(runtime.options(), 16); }

  const plan::Kernel& kernel;
  runtime::Runtime& runtime;
  const Compiler& compiler;
  std::int64_t threads;  // No result may depend on it.
  Chunking chunking;
};

/// One of an entry point's own parameters.
struct Own {
  // NOLINTBEGIN(google-explicit-constructor): a launch lists them in braces
  Own(std::int64_t number) : parameter{ir::to_word(number)} {}
  Own(runtime::Parameter given) : parameter(given) {}
  Own(const runtime::BufferPtr& buffer) : parameter(buffer ? buffer->parameter() : runtime::Parameter{}) {}
  // NOLINTEND(google-explicit-constructor)

  runtime::Parameter parameter;
};

class Variant {
 public:
  struct Recipe {
    std::vector<std::string_view> files;
    std::vector<std::string> entries;
    std::vector<std::pair<std::string_view, std::int64_t>> constants{};
    std::string hooks{};  // Generated text beyond the preamble.
    bool looks_back = false;
  };

  Variant(const Job& job, Recipe recipe)
      : job_(job), recipe_(std::move(recipe)), one_by_one_(recipe_.looks_back || job.kernel.has_loop()) {}

  /// Runs entry number `entry` of the recipe, with its `own` parameters after the common ones.
  void launch(std::size_t entry, std::int64_t tasks, const runtime::Invocation& invocation,
              std::initializer_list<Own> own);

 private:
  [[nodiscard]] std::string source() const;

  Job job_;
  Recipe recipe_;
  bool one_by_one_;  // Where tasks wait for those before them, or a few may be most of the work.
  std::shared_ptr<runtime::Module> module_;
  std::vector<std::unique_ptr<runtime::Entry>> entries_;
  std::vector<runtime::Parameter> parameters_;
};

}  // namespace keel::detail::cpu
