// The launcher of each kind of skeleton.
#pragma once

#include "backend/gpu/variant.hpp"

namespace keel::detail::gpu {

using runtime::LauncherPtr;

LauncherPtr make_launcher(const Job& job, const plan::MapSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::NestedSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::FoldSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::SegmentedFoldSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::ScanSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::PermuteSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::FilterSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::LibraryCall& sort);  // Any other routine is a driver's own.
LauncherPtr make_launcher(const Job& job, const plan::TileSkeleton& skeleton);
LauncherPtr make_launcher(const Job& job, const plan::SweepSkeleton& skeleton);

}  // namespace keel::detail::gpu
