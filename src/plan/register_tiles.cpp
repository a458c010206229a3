#include "plan/register_tiles.hpp"
#include "ir/print.hpp"
#include <cstdio>
#include <cstdlib>
namespace keel::detail::plan {
void tile_in_registers(Stage& produce, NestedSkeleton&) { if (getenv("DUMP")) puts(ir::to_string(*produce.function).c_str()); }
}
