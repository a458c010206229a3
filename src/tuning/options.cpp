#include "tuning/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "keel/error.hpp"
#include "support/utility.hpp"
#include "tuning/strategy_table.hpp"

namespace keel::detail::tuning {
namespace {

void check(const std::string& name, const std::string& choice) {
  const std::vector<Strategy> strategies = strategy_table();
  const auto known = std::ranges::find(strategies, name, &Strategy::name);
  if (known == strategies.end()) {
    throw UsageError(fmt::format("there is no strategy named \"{}\"; there are {}", name,
                                 fmt::join(collect(strategies, &Strategy::name), ", ")));
  }
  if (std::ranges::find(known->choices, choice) == known->choices.end()) {
    throw UsageError(
        fmt::format("strategy {} cannot be \"{}\"; it can be {}", name, choice, fmt::join(known->choices, ", ")));
  }
}

}  // namespace

Options::Options(const Config& config)
    : deterministic(config.deterministic),
      sizes(config.sizes),
      forced_(config.strategies.begin(), config.strategies.end()) {
  for (const auto& [name, choice] : forced_) check(name, choice);
}

bool Options::forces(std::string_view strategy, std::string_view choice) const {
  const auto forced = forced_.find(strategy);
  return forced != forced_.end() && forced->second == choice;
}

}  // namespace keel::detail::tuning
