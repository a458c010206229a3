// The names of all strategies, with the choices that a user may force.
#pragma once

#include <string_view>
#include <vector>

namespace keel::detail::tuning {

struct Strategy {
  std::string_view name;
  std::vector<std::string_view> choices;
};

std::vector<Strategy> strategy_table();

}  // namespace keel::detail::tuning
