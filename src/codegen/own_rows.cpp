#include "codegen/own_rows.hpp"
#include "analysis/accesses.hpp"

#include <algorithm>

namespace keel::detail::codegen {
namespace {

using ir::Id;

/// The `width`, if a place is `row * width + column`. Else `none`.
Id width_in(const analysis::Accesses& accesses, Id place, Id row, Id column) {
  using analysis::Polynomial;
  const std::optional<Polynomial> stride = accesses.stride(place, {&row, 1});
  const bool is_row = stride && stride->terms().size() == 1 &&
                      accesses.form(place) == *stride * Polynomial({row}, 1) + Polynomial({column}, 1);
  if (!is_row) return ir::none;
  const auto& [factors, coefficient] = *stride->terms().begin();
  return factors.size() == 1 && coefficient == 1 ? factors[0] : ir::none;
}

}  // namespace

std::optional<OwnRows> find_own_rows(const plan::Stage& stage) {
  const ir::Function& function = *stage.function;
  const analysis::Accesses accesses(function);
  const auto is_known_at_launch = [&](Id id) {
    return id != ir::none && (function[id].op == Op::argument || function[id].op == Op::constant);
  };

  std::map<Id, OwnRows> by_width;
  // The check of a row's number guards the length of a fold. So where no length varies, all rows exist.
  for (ir::Ids waiting = function.regions[0].body; !waiting.empty();) {
    const ir::Instruction& fold = function[waiting.back()];
    waiting.pop_back();
    if (fold.op != Op::reduce || accesses.depends(fold.operands[0], function.parameters())) continue;
    const ir::Function::Region& element = function.regions[fold.regions[0]];
    waiting.insert(waiting.end(), element.body.begin(), element.body.end());

    const Id length = function.unguarded(fold.operands[0]);
    if (!is_known_at_launch(length)) continue;
    for (const Id id : element.body) {
      if (function[id].op != Op::load || function[id].may_fail) continue;
      const Id width = width_in(accesses, function[id].operands[1], function.parameters()[0], element.parameters[0]);
      if (!is_known_at_launch(width)) continue;
      OwnRows& rows = by_width.try_emplace(width, OwnRows{width}).first->second;
      rows.lengths.insert(length);
      rows.loads[function[id].operands[0]].push_back(id);
    }
  }
  // Rows that are sure to be read whole come first.
  for (const auto& [width, rows] : by_width) {
    if (rows.lengths.contains(width)) return rows;
  }
  return by_width.empty() ? std::nullopt : std::optional(by_width.begin()->second);
}

}  // namespace keel::detail::codegen
