#include "ir/function.hpp"

#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <set>

#include "support/utility.hpp"

namespace keel::detail::ir {
namespace {

Digest identify(const Function& function) {
  std::vector<Word> words;
  const auto add_list = [&](const Ids& ids) {
    words.push_back(ids.size());
    extend(words, ids);
  };
  for (const Instruction& value : function.values) {
    extend(words, std::array<Word, 6>{static_cast<Word>(value.op), static_cast<Word>(value.type), value.immediate,
                                      value.regions[0], value.regions[1], value.home});
    add_list(value.operands);
  }
  for (const Function::Region& region : function.regions) {
    add_list(region.parameters);
    add_list(region.results);
  }
  for (const Site& site : function.sites) {
    extend(words, std::array<Word, 4>{static_cast<Word>(site.kind), std::bit_cast<Word>(site.source.file),
                                      static_cast<Word>(site.source.line), digest(site.text).low});
  }
  return digest(words);
}

}  // namespace

std::string describe(const Site& site, std::span<const Word> shown) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (std::size_t k = 0; k < site.shown.size(); ++k) {
    visit_type(site.shown[k], [&]<class T>(T) { values.push_back(standard(from_word<T>(shown[k]))); });
  }
  try {
    return fmt::vformat(site.text, values);
  } catch (const fmt::format_error& error) {
    fail(ErrorKind::usage, site.source,
         fmt::format("the text \"{}\" does not suit its {} arguments: {}. Write {{{{ for a plain brace.", site.text,
                     site.shown.size(), error.what()));
  }
}

void raise(const Site& site, std::span<const Word> shown) { fail(site.kind, site.source, describe(site, shown)); }

std::string list_format(std::size_t rank) {
  return fmt::format("[{}]", fmt::join(std::vector<std::string_view>(rank, "{}"), ", "));
}

bool Function::has_loop() const { return std::ranges::any_of(values, is_loop, &Instruction::op); }

bool Function::has_nested_fold() const { return std::ranges::count(values, Op::reduce, &Instruction::op) > 0; }

Id Function::unguarded(Id value) const {
  while (values[value].op == Op::guard) value = values[value].operands[1];
  return value;
}

std::vector<Type> types_of(const Function& function, std::span<const Id> values) {
  return collect(values, [&](Id id) { return function[id].type; });
}

std::vector<bool> needed_by(const Function& function, std::span<const Id> roots,
                            const std::function<bool(Id)>& is_given) {
  std::vector<bool> needed(function.values.size());
  const auto need = [&](std::span<const Id> ids) {
    for (const Id id : ids) needed[id] = true;
  };
  need(roots);
  for (auto id = static_cast<Id>(needed.size()); id-- > 0;) {
    if (!needed[id] || (is_given && is_given(id))) continue;
    need(function[id].operands);
    for (const Id region : function[id].regions) {
      if (region == none) continue;
      need(function.regions[region].results);
      need(function.regions[region].parameters);
    }
  }
  return needed;
}

Ids free_values(const Function& function, Id region) {
  const Function::Region& code = function.regions[region];
  std::set<Id> used(code.results.begin(), code.results.end());
  for (const Id id : code.body) {
    used.insert(function[id].operands.begin(), function[id].operands.end());
    for (const Id inner : function[id].regions) {
      for (const Id value : inner != none ? free_values(function, inner) : Ids{}) used.insert(value);
    }
  }
  std::erase_if(used, [&](Id id) { return function[id].home == region; });
  return {used.begin(), used.end()};
}

std::vector<bool> dependents(const Function& function, std::span<const Id> sources) {
  std::vector<bool> depends(function.values.size());
  for (const Id source : sources) depends[source] = true;
  const auto any = [&](const Ids& ids) { return std::ranges::any_of(ids, [&](Id id) { return bool{depends[id]}; }); };
  for (Id id = 0; id < depends.size(); ++id) {
    depends[id] =
        depends[id] || any(function[id].operands) || std::ranges::any_of(function[id].regions, [&](Id region) {
          return region != none && any(function.regions[region].results);
        });
  }
  return depends;
}

void compact(Function& function) {
  const std::vector<bool> needed = needed_by(function, joined(function.results(), function.parameters()));

  Ids new_region(function.regions.size(), none);
  new_region[0] = 0;
  Function kept;
  for (Id id = 0; id < needed.size(); ++id) {
    for (const Id region : function[id].regions) {
      if (!needed[id] || region == none) continue;
      new_region[region] = static_cast<Id>(kept.regions.size());
      kept.regions.emplace_back();
    }
  }

  Ids new_id(needed.size(), none);
  for (Id id = 0; id < needed.size(); ++id) {
    if (!needed[id]) continue;
    new_id[id] = static_cast<Id>(kept.values.size());
    Instruction& value = kept.values.emplace_back(std::move(function.values[id]));
    for (Id& operand : value.operands) operand = new_id[operand];
    for (Id& region : value.regions) region = region == none ? none : new_region[region];
    value.home = new_region[value.home];
    if (value.op == Op::check) {
      kept.sites.push_back(function.sites[value.immediate]);  // Each check has a site of its own.
      value.immediate = kept.sites.size() - 1;
    }
    if (value.op != Op::parameter) kept.regions[value.home].body.push_back(new_id[id]);
  }

  for (std::size_t old = 0; old < new_region.size(); ++old) {
    if (new_region[old] == none) continue;
    Function::Region& region = kept.regions[new_region[old]];
    region.parameters = collect(function.regions[old].parameters, [&](Id id) { return new_id[id]; });
    region.results = collect(function.regions[old].results, [&](Id id) { return new_id[id]; });
    region.parent = old == 0 ? none : new_region[function.regions[old].parent];
  }
  kept.identity = identify(kept);
  function = std::move(kept);
}

int cost_of(const Function& function) {
  int cost = 0;
  for (const Instruction& value : function.values) cost += info(value.op).cost;
  return cost;
}

}  // namespace keel::detail::ir
