// Keel: an array language embedded in C++20. This header has all of it.
#pragma once

#include "keel/array.hpp"
#include "keel/array_expr.hpp"
#include "keel/config.hpp"
#include "keel/context.hpp"
#include "keel/control.hpp"
#include "keel/error.hpp"
#include "keel/expr.hpp"
#include "keel/fold.hpp"
#include "keel/function.hpp"
#include "keel/map.hpp"
#include "keel/math.hpp"
#include "keel/permute.hpp"
#include "keel/rearrange.hpp"
#include "keel/scan.hpp"
#include "keel/stencil.hpp"
#include "keel/struct.hpp"
