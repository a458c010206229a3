#include "plan/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "keel/error.hpp"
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
      {"fold_finish", {"auto", "separate"}},
      {"segments", {"auto", "warps", "merge_path"}},
      {"scan", {"auto", "single_pass", "multi_pass"}},
      {"permute", {"auto", "private", "atomic", "sorted"}},
      {"filter", {"auto", "single_pass", "multi_pass"}},
      {"sort", {"auto", "cub", "skeleton"}},
      {"nested", {"auto", "thread", "group"}},
      {"time_tiles", {"auto", "on", "off"}},
      {"stencil_chains", {"auto", "on", "off"}},
      {"sweep", {"auto", "tiles", "streams"}},
      {"row_fusion", {"auto", "on", "off"}},
      {"sibling_fusion", {"auto", "off"}},
      {"register_tiles", {"auto", "on", "off"}},
      {"own_rows", {"auto", "off"}},
      {"graphs", {"auto", "on", "off"}},
      {"compile", {"auto", "serial"}},
      {"copies", {"auto", "direct"}},
      {"transpose", {"auto", "direct"}},
      {"index", {"auto", "wide"}},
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

Options::Options(const Config& config)
    : fast_math(config.fast_math),
      deterministic(config.deterministic),
      sizes(config.sizes),
      forced_(config.strategies.begin(), config.strategies.end()) {
  for (const auto& [name, choice] : forced_) check(name, choice);
}

bool Options::forces(std::string_view strategy, std::string_view choice) const {
  const auto forced = forced_.find(strategy);
  return forced != forced_.end() && forced->second == choice;
}

}  // namespace keel::detail::plan
