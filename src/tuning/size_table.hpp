// The names of all sizes. Tuning files hold them, so one may be added, but never dropped or given another meaning.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

namespace keel::detail::tuning {

inline constexpr std::array<std::string_view, 6> size_classes{"group_size", "register_tile_size", "num_groups",
                                                              "tile_size",  "shared_memory",      "threshold"};

struct SizeDefinition {
  std::string_view size_class;
  std::string meaning;
};

const std::map<std::string, SizeDefinition, std::less<>>& size_table();

}  // namespace keel::detail::tuning
