#include "plan/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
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

void check(const std::string& name, std::int64_t size) {
  constexpr std::array<std::string_view, 3> names{"graph_bytes", "nested_inner", "nested_outer"};
  if (std::ranges::find(names, name) == names.end()) {
    throw UsageError(fmt::format("there is no size named \"{}\"; there are {}", name, fmt::join(names, ", ")));
  }
  if (size < 0) throw UsageError(fmt::format("the size {} is {}, and cannot be negative", name, size));
}

/// The `name=value` pairs of a variable, which commas separate.
std::vector<std::pair<std::string, std::string>> settings_of(const char* variable) {
  std::vector<std::pair<std::string, std::string>> pairs;
  std::istringstream settings(environment(variable));
  for (std::string setting; std::getline(settings, setting, ',');) {
    if (normalised(setting).empty()) continue;
    const std::size_t sign = setting.find('=');
    if (sign == std::string::npos) {
      throw UsageError(fmt::format("{}: \"{}\" is not of the form name=value", variable, setting));
    }
    pairs.emplace_back(normalised(setting.substr(0, sign)), normalised(setting.substr(sign + 1)));
  }
  return pairs;
}

}  // namespace

Options::Options(const Config& config) : fast_math(config.fast_math), deterministic(config.deterministic) {
  for (const auto& [name, choice] : settings_of("KEEL_STRATEGIES")) forced_[name] = choice;
  for (const auto& [name, choice] : config.strategies) forced_[normalised(name)] = normalised(choice);
  for (const auto& [name, choice] : forced_) check(name, choice);

  for (const auto& [name, text] : settings_of("KEEL_SIZES")) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), sizes_[name]);
    if (error != std::errc{} || end != text.data() + text.size()) {
      throw UsageError(fmt::format("KEEL_SIZES: {} is \"{}\", which is not an integer", name, text));
    }
  }
  for (const auto& [name, size] : config.sizes) sizes_[normalised(name)] = size;
  for (const auto& [name, size] : sizes_) check(name, size);
}

std::int64_t Options::size(std::string_view name, std::int64_t usual) const {
  const auto set = sizes_.find(name);
  return set != sizes_.end() ? set->second : usual;
}

bool Options::forces(std::string_view strategy, std::string_view choice) const {
  const auto forced = forced_.find(strategy);
  return forced != forced_.end() && forced->second == choice;
}

}  // namespace keel::detail::plan
