#include "codegen/special_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/splice.hpp"

namespace keel::detail::codegen {

plan::Stage SpecialRows::without(plan::Stage stage) {
  const ir::Function& function = *stage.function;
  const auto substitute = [&](ir::Builder& b, ir::Id id, const ir::Ids& /*operands*/) -> std::optional<ir::Id> {
    const ir::Ids& sides = function[id].operands;
    for (std::size_t axis = 0; function[id].op == Op::equal && axis + 1 < stage.space.size(); ++axis) {
      const ir::Id coordinate = function.parameters()[1 + axis];
      const ir::Instruction& row = function[sides[sides[0] == coordinate ? 1 : 0]];
      if (std::ranges::count(sides, coordinate) == 0 || (row.op != Op::argument && row.op != Op::constant)) continue;
      tests_.insert(fmt::format("c[{}] == (i64){}{}", axis, row.op == Op::argument ? "args->a" : "", row.immediate));
      return b.boolean(false);
    }
    return std::nullopt;
  };
  stage.function = ir::rewritten(function, substitute);
  return stage;
}

std::string SpecialRows::declaration() const {
  return fmt::format("DEVICE bool is_special_row(const Args* args, const i64* c) {{ return {}; }}\n\n",
                     fmt::join(tests_, " || "));
}

}  // namespace keel::detail::codegen
