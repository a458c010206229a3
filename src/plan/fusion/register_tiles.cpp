#include "plan/fusion/register_tiles.hpp"

#include <algorithm>
#include <bit>

#include "analysis/accesses.hpp"
#include "ir/splice.hpp"
#include "plan/fusion/nested_folds.hpp"
#include "support/utility.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;

/// More expensive code waits for its arithmetic and not for its loads, and copies of it would only make the compiler
/// slow.
constexpr int max_cost = 48;

Ids folds_in(const ir::Function& function, Id region) {
  Ids folds = function.regions[region].body;
  std::erase_if(folds, [&](Id id) { return function[id].op != Op::reduce; });
  return folds;
}

/// Whether copies of a fold for several values of `varying` would have one length, and a load in common that changes
/// from element to element. That load must depend on `kept` too, if there is one.
bool shares_load(const ir::Function& function, Id fold, const Ids& varying, const Ids& kept = {}) {
  const ir::Function::Region& element = function.regions[function[fold].regions[0]];
  const analysis::Accesses accesses(function);
  const Id length = function.unguarded(function[fold].operands[0]);
  return !accesses.depends(length, varying) &&
         std::ranges::none_of(element.body, [&](Id id) { return ir::is_loop(function[id].op); }) &&
         std::ranges::any_of(element.body, [&](Id id) {
           return function[id].op == Op::load && accesses.depends(id, element.parameters) &&
                  !accesses.depends(id, varying) && (kept.empty() || accesses.depends(id, kept));
         });
}

Ids find_jams(const ir::Function& function) {
  Ids outer = folds_in(function, 0);
  std::erase_if(outer, [&](Id fold) {
    const Id region = function[fold].regions[0];
    return std::ranges::none_of(folds_in(function, region), [&](Id inner) {
      return shares_load(function, inner, function.regions[region].parameters);
    });
  });
  return outer;
}

bool may_tile(const ir::Function& function, const tuning::Options& options) {
  int cost = 0;
  for (const ir::Instruction& value : function.values) cost += ir::is_loop(value.op) ? 0 : ir::info(value.op).cost;
  return cost <= max_cost && !options.forces("register_tiles", "off");
}

}  // namespace

void jam_folds(Stage& produce, const tuning::Options& options) {
  const Ids folds = may_tile(*produce.function, options) ? find_jams(*produce.function) : Ids{};
  if (folds.empty()) return;
  const auto factor = static_cast<int>(options.sizes.get("nested.register_tile_size", 8, tuning::powers_of_two(2, 16)));
  produce.function = merge_sibling_folds(ir::jammed(*produce.function, folds, factor));
}

int patch_rows_for(const Stage& produce, const tuning::Options& options) {
  const ir::Function& function = *produce.function;
  const std::size_t rank = produce.space.size();
  const Ids folds = folds_in(function, 0);
  if (rank < 2 || folds.size() != 1 || function.may_fail() || !may_tile(function, options)) return 0;
  const Id flat = function.parameters()[0];
  const Id row = function.parameters()[rank - 1];
  const Id column = function.parameters()[rank];
  if (!shares_load(function, folds[0], {flat, row}, {column}) ||
      !shares_load(function, folds[0], {flat, column}, {row}))
    return 0;
  unsigned words = 0;
  for (const Id field : function.regions[function[folds[0]].regions[0]].results)
    words += (size_of(function[field].type) + 3) / 4;
  const auto patch_words =
      static_cast<unsigned>(options.sizes.get("patches.register_tile_size", 64, tuning::powers_of_two(8, 128)));
  return static_cast<int>(std::bit_floor(patch_words / patch_columns / words));
}

}  // namespace keel::detail::plan
