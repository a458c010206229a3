#include "codegen/staging.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analysis/accesses.hpp"
#include "codegen/c_text.hpp"
#include "support/utility.hpp"

namespace keel::detail::codegen {

namespace {

constexpr int max_staged_bytes = 64;  // For each element of a tile.
constexpr unsigned tile_bytes = 16 << 10;

}  // namespace

std::int64_t staging_tile_length(const ir::Function& function, std::size_t common) {
  unsigned bytes = 0;
  for (const auto& [fold, staging] : find_staging(function, common)) {
    for (const ir::Id load : staging.loads) bytes += size_of(function[load].type);
  }
  return bytes == 0 ? 0 : std::bit_floor(tile_bytes / std::max(bytes, 16U));
}

// Aligned, so that a thread reads several elements at once.
std::string declare_staged(const ir::Function& function, std::size_t common) {
  std::string members;
  for (const auto& [fold, staging] : find_staging(function, common)) {
    for (const ir::Id load : staging.loads) {
      members +=
          fmt::format("  {} v{}[TILE_LENGTH] __attribute__((aligned(16)));\n", stored_name(function[load].type), load);
    }
  }
  return fmt::format("typedef struct {{\n{}}} Staged;\n\n", members);
}

std::map<ir::Id, Staging> find_staging(const ir::Function& function, std::size_t common) {
  int room = max_staged_bytes;
  const analysis::Accesses accesses(function);
  const std::span shared = std::span(function.parameters()).first(common);
  const auto is_common = [&](ir::Id id, std::span<const ir::Id> index) {
    return accesses.is_straight(id) && accesses.depends_only_on(id, joined(shared, index));
  };

  std::map<ir::Id, Staging> found;
  for (const ir::Id fold : function.regions[0].body) {
    if (function[fold].op != Op::reduce || !is_common(function[fold].operands[0], {})) continue;
    const ir::Function::Region& produce = function.regions[function[fold].regions[0]];
    Staging staging;
    for (const ir::Id id : produce.body) {
      if (!is_common(id, produce.parameters)) continue;
      staging.common.push_back(id);
      if (function[id].op != Op::load) continue;
      room -= size_of(function[id].type);
      if (room >= 0) staging.loads.push_back(id);
    }
    if (!staging.loads.empty()) found[fold] = std::move(staging);
  }
  return found;
}

}  // namespace keel::detail::codegen
