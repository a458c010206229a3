#include "plan/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "keel/error.hpp"
#include "support/environment.hpp"
#include "support/utility.hpp"

namespace keel::detail::plan {
namespace {

struct Strategy {
  std::string_view name;
  std::vector<std::string_view> choices;
};

void check(const std::string& name, const std::string& choice) {
  const std::vector<Strategy> strategies{
      {"fold", {"auto", "cub", "skeleton"}},
      {"scan", {"auto", "single_pass", "multi_pass"}},
      {"permute", {"auto", "private", "atomic", "sorted"}},
  };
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

Options::Options(const Config& config) : fast_math(config.fast_math), deterministic(config.deterministic) {
  std::istringstream settings(environment("KEEL_STRATEGIES"));
  for (std::string setting; std::getline(settings, setting, ',');) {
    if (normalised(setting).empty()) continue;
    const std::size_t sign = setting.find('=');
    if (sign == std::string::npos) {
      throw UsageError(fmt::format("KEEL_STRATEGIES: \"{}\" is not of the form name=choice", setting));
    }
    forced_[normalised(setting.substr(0, sign))] = normalised(setting.substr(sign + 1));
  }
  for (const auto& [name, choice] : config.strategies) forced_[normalised(name)] = normalised(choice);
  for (const auto& [name, choice] : forced_) check(name, choice);
}

bool Options::forces(std::string_view strategy, std::string_view choice) const {
  const auto forced = forced_.find(strategy);
  return forced != forced_.end() && forced->second == choice;
}

}  // namespace keel::detail::plan
