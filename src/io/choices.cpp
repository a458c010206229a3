#include "io/choices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "io/signature.hpp"

namespace keel::detail::npy {
namespace {

using Kind = ElementType::Kind;
using Columns = std::span<const std::shared_ptr<void>>;

/// An `ElementType` does not own its names, so these live for ever.
std::string_view alternative_name(std::size_t k) {
  static const auto* const names = [] {
    auto* all = new std::vector<std::string>;
    while (all->size() < max_alternatives) all->push_back(fmt::format("v{}", all->size()));
    return all;
  }();
  return names->at(k);
}

void normalise_choice(const ElementType& choice, Columns fields, std::int64_t count, const Input& input) {
  const std::span tags(static_cast<const std::uint8_t*>(fields[0].get()), static_cast<std::size_t>(count));
  const std::span alternatives = std::span(choice.parts).subspan(1);
  const auto bad = std::ranges::find_if(tags, [&](std::size_t tag) { return tag >= alternatives.size(); });
  if (bad != tags.end()) {
    input.fail(fmt::format("a variant of {} alternatives has the index {}", alternatives.size(), *bad));
  }
  fields = fields.subspan(1);
  for (std::size_t k = 0; k < alternatives.size(); ++k) {
    const std::vector<Type> types = fields_of_element(alternatives[k]);
    for (std::size_t field = 0; field < types.size(); ++field) {
      const auto size = static_cast<std::size_t>(size_of(types[field]));
      for (std::size_t i = 0; i < tags.size(); ++i) {
        if (tags[i] != k) std::memset(static_cast<char*>(fields[field].get()) + i * size, 0, size);
      }
    }
    normalise_choices(alternatives[k], fields, count, input);
    fields = fields.subspan(types.size());
  }
}

}  // namespace

ElementType as_structure(const ElementType& choice) {
  const bool is_optional = choice.parts[0].type == Type::boolean;
  ElementType structure{.kind = Kind::structure, .parts = {choice.parts[0]}};
  structure.parts[0].name = is_optional ? "has_value" : "index";
  for (std::size_t k = 1; k < choice.parts.size(); ++k) {
    if (fields_of_element(choice.parts[k]).empty()) continue;
    structure.parts.emplace_back(choice.parts[k]).name = is_optional ? "value" : alternative_name(k - 1);
  }
  return structure;
}

void normalise_choices(const ElementType& element, Columns fields, std::int64_t count, const Input& input) {
  if (element.kind == Kind::choice) return normalise_choice(element, fields, count, input);
  for (std::int64_t k = 0; k < (element.kind == Kind::list ? element.length : 1); ++k) {
    for (const ElementType& part : element.parts) {
      normalise_choices(part, fields, count, input);
      fields = fields.subspan(fields_of_element(part).size());
    }
  }
}

}  // namespace keel::detail::npy
