#include "io/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/word.hpp"
#include "support/text.hpp"
#include "support/utility.hpp"

namespace keel::detail {
namespace {

using Kind = ElementType::Kind;

std::string element_text(const ElementType& element) {
  const auto parts = collect(element.parts, [](const ElementType& part) {
    return fmt::format("{}{}{}", printable(part.name), part.name.empty() ? "" : ": ", element_text(part));
  });
  switch (element.kind) {
    case Kind::number: return std::string(ir::name_of(element.type));
    case Kind::complex: return fmt::format("complex {}", ir::name_of(element.type));
    case Kind::list: return fmt::format("({} x {})", element.length, parts[0]);
    case Kind::tuple: return fmt::format("({})", fmt::join(parts, ", "));
    case Kind::choice:
      if (element.parts[0].type == Type::boolean) return "optional " + parts.back();
      return fmt::format("({})", fmt::join(parts.begin() + 1, parts.end(), " | "));
    default: return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
}

}  // namespace

std::vector<Type> fields_of_element(const ElementType& element) {
  if (element.kind == Kind::number) return {element.type};
  if (element.kind == Kind::complex) return {element.type, element.type};
  std::vector<Type> once;
  for (const ElementType& part : element.parts) extend(once, fields_of_element(part));
  std::vector<Type> fields;
  for (std::int64_t k = 0; k < (element.kind == Kind::list ? element.length : 1); ++k) extend(fields, once);
  return fields;
}

std::string to_string(const Signature::Item& item) {
  std::string axes = item.is_array && item.rank == 0 ? "[0 axes]" : "";
  for (std::size_t k = 0; k < item.rank; ++k) axes += "[]";
  return axes + element_text(item.element);
}

std::string to_string(const Signature& signature) {
  const auto list = [](const std::vector<Signature::Item>& items) {
    return fmt::format("({})",
                       fmt::join(collect(items, [](const Signature::Item& item) { return to_string(item); }), ", "));
  };
  return list(signature.parameters) + " -> " + list(signature.results);
}

}  // namespace keel::detail
