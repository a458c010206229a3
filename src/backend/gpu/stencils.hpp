// Launching a map, or a fold of everything, by runs that lie in one row. That suits any producer that works with its
// coordinates: it reads neighbours, slices or a broadcast row by wide loads, and tests for edges only near them.
#pragma once

#include "backend/gpu/variant.hpp"

namespace keel::detail::gpu {

class Stencil {
 public:
  /// Nothing for a kernel that would not gain.
  static std::optional<Stencil> of(const Job& job);

  /// Launches it, unless the rows are too short.
  bool run(const runtime::Invocation& invocation);

  [[nodiscard]] std::string describe() const { return "along rows, " + variant_.describe(); }

 private:
  /// The runs in a line, and the steps in which a thread goes down through its lines.
  struct Stacking {
    std::int64_t runs, steps;
  };

  explicit Stencil(const Job& job);
  [[nodiscard]] bool has_aligned_rows(const runtime::Invocation& invocation) const;
  [[nodiscard]] Stacking stacking(std::span<const std::int64_t> space, const Tiling& tiling) const;

  Job job_;
  Variant variant_, aligned_;  // The second is for rows that all start at whole runs.
  std::int64_t max_fold_groups_, max_steps_;
};

}  // namespace keel::detail::gpu
