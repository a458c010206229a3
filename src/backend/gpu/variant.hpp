// One way to run a kernel: a skeleton with a tiling, compiled when it is first launched.
#pragma once

#include <array>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "backend/gpu/tiling.hpp"
#include "runtime/runtime.hpp"

namespace keel::detail::gpu {

/// A kernel, and where it is to run.
struct Job {
  const plan::Kernel& kernel;
  runtime::Runtime& runtime;
  Device& device;

  // What the user has set a size to, or else the usual.
  [[nodiscard]] std::int64_t size(std::string_view name, std::int64_t usual, tuning::SizeRange range = {}) const;
  [[nodiscard]] Tiling tuned(std::string_view family, const Tiling& usual) const;
  [[nodiscard]] std::int64_t groups(std::string_view family, std::int64_t usual_for_each_processor) const;

  // Scratch space: so many bytes, or room for so many of the kernel's values.
  [[nodiscard]] runtime::BufferPtr allocate(std::int64_t bytes) const;
  [[nodiscard]] runtime::BufferPtr allocate_values(std::int64_t count) const;
};

inline runtime::Parameter number(std::int64_t value) { return {ir::to_word(value)}; }

/// Whether the code may be compiled for runs that lie in rows, which saves it divisions.
bool may_run_in_rows(const plan::Kernel& kernel);

class Variant {
 public:
  struct Recipe {
    Tiling tiling;
    std::vector<std::string_view> files;  // Last in the source, in this order.
    std::vector<std::string> entries;
    std::vector<std::pair<std::string_view, std::int64_t>> constants{};
    bool transposes = false;  // As for `gpu_preamble`.
    std::string hooks{};      // Generated text beyond the preamble.
    std::int64_t large_shared_bytes = 0;
  };

  class Compiled {
   public:
    /// It has fewer threads than the recipe if the compiled code cannot run with that many.
    [[nodiscard]] const Tiling& tiling() const { return tiling_; }

    /// Launches entry number `entry` of the recipe, with its `own` parameters after the common ones.
    void launch(std::size_t entry, std::int64_t groups, const runtime::Invocation& invocation,
                std::span<const runtime::Parameter> own);

    void launch(std::size_t entry, std::int64_t groups, const runtime::Invocation& invocation,
                std::initializer_list<runtime::Parameter> own) {
      launch(entry, groups, invocation, std::span(own));
    }

   private:
    friend Variant;

    runtime::Runtime* runtime_ = nullptr;
    Tiling tiling_;
    runtime::LaunchShape shape_;  // But for its groups.
    std::array<std::size_t, 2> passed_extents_{};
    std::shared_ptr<runtime::Module> module_;
    std::vector<std::unique_ptr<runtime::Entry>> entries_;
    std::vector<runtime::Parameter> parameters_;
  };

  Variant(const Job& job, Recipe recipe);

  /// The code for indices up to `largest_index`.
  Compiled& compiled(std::int64_t largest_index) { return compiled(largest_index, false); }

  /// The same for a skeleton whose runs start at multiples of their length, counted from the start of each `stretch` of
  /// the space's elements. If that keeps them within rows, the code makes use of it.
  Compiled& compiled(std::int64_t largest_index, std::span<const std::int64_t> space, std::int64_t stretch);

  [[nodiscard]] const Tiling& tiling() const { return recipe_.tiling; }
  [[nodiscard]] std::string describe() const;

 private:
  /// A small launch in a loop starts while the one before it ends. A huge one needs indices of 64 bits.
  enum class Scale : std::uint8_t { small, usual, huge };

  [[nodiscard]] std::string source(const Tiling& tiling, Scale scale, bool in_rows) const;
  Compiled& compiled(std::int64_t largest_index, bool in_rows);

  Job job_;
  Recipe recipe_;
  bool always_wide_;
  bool gains_in_rows_;
  std::int64_t max_small_index_;
  std::array<std::array<Compiled, 2>, 3> by_scale_;  // The second of each has its runs in rows.
};

}  // namespace keel::detail::gpu
