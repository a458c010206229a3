#include "codegen/special_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/splice.hpp"

namespace keel::detail::codegen {

// Axis by axis, since a test of a row may stand in a branch that goes with the test of its plane.
plan::Stage SpecialRows::without(plan::Stage stage) {
  for (std::size_t axis = 0; axis + 1 < stage.space.size(); ++axis) {
    const ir::Function& function = *stage.function;
    const ir::Id coordinate = function.parameters()[1 + axis];
    const auto substitute = [&](ir::Builder& b, ir::Id id, const ir::Ids& /*operands*/) -> std::optional<ir::Id> {
      const ir::Ids& sides = function[id].operands;
      if (function[id].op != Op::equal || std::ranges::count(sides, coordinate) == 0) return std::nullopt;
      const ir::Instruction& row = function[sides[sides[0] == coordinate ? 1 : 0]];
      if (row.op != Op::argument && row.op != Op::constant) return std::nullopt;
      tests_.insert(fmt::format("c[{}] == (i64){}{}", axis, row.op == Op::argument ? "args->a" : "", row.immediate));
      return b.boolean(false);
    };
    stage.function = ir::rewritten(function, substitute);
  }
  return stage;
}

std::string SpecialRows::declaration() const {
  return fmt::format("DEVICE bool is_special_row(const Args* args, const i64* c) {{ return {}; }}\n\n",
                     fmt::join(tests_, " || "));
}

}  // namespace keel::detail::codegen
