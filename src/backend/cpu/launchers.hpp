// A launcher for each skeleton that the CPU runs.
#pragma once

#include "backend/cpu/variant.hpp"

namespace keel::detail::cpu {

using runtime::LauncherPtr;

LauncherPtr make_launcher(const Job& job, const plan::MapSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::NestedSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::FoldSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::SegmentedFoldSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::ScanSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::PermuteSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::FilterSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::TileSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::SweepSkeleton& skeleton);

LauncherPtr make_sort_launcher(const Job& job);
LauncherPtr make_product_launcher(const Job& job, const plan::LibraryCall& call);
LauncherPtr make_factor_launcher(const Job& job, const plan::LibraryCall& call);
bool has_lapack();

inline LauncherPtr make_launcher(const Job& job, const plan::LibraryCall& call) {
  if (std::holds_alternative<ir::Factorise>(call.routine)) return make_factor_launcher(job, call);
  return std::holds_alternative<ir::Product>(call.routine) ? make_product_launcher(job, call) : make_sort_launcher(job);
}

}  // namespace keel::detail::cpu
