// The part of the CUB peer that is compiled apart, as CUB is slow to compile.
#pragma once

#include "peers/cuda/algorithm.cuh"

namespace keel::bench {

Versions irregular_cub_versions();

}  // namespace keel::bench
