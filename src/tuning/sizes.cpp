#include "tuning/sizes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "support/failure.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "tuning/size_table.hpp"

namespace keel::detail::tuning {
namespace {

std::optional<std::int64_t> request_for(const SizeValues& requested, const std::string& name,
                                        const SizeDefinition& definition) {
  auto found = requested.find(name);
  if (found == requested.end()) found = requested.find(std::string(definition.size_class));
  return found != requested.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

std::optional<std::string> objection_to_size(std::string_view name, std::int64_t value) {
  if (size_table().contains(name) || std::ranges::count(size_classes, name) > 0) {
    if (value >= 0) return std::nullopt;
    return fmt::format("the size {} is {}, and cannot be negative", name, value);
  }
  const std::string family = fmt::format("{}.", name.substr(0, name.find('.')));
  std::vector<std::string_view> near;
  for (const auto& [known, definition] : size_table()) {
    if (known.starts_with(family)) near.emplace_back(known);
  }
  if (!near.empty()) return fmt::format("there is no size named {}; there are {}", quote(name), fmt::join(near, ", "));
  return fmt::format("there is no size named {}; `keel --print-sizes` lists them, and their classes are {}",
                     quote(name), fmt::join(size_classes, ", "));
}

std::int64_t SizeRange::nearest(std::int64_t value) const {
  const std::int64_t inside = std::max(least, std::min(value, most));
  return powers_of_two ? static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(inside))) : inside;
}

Sizes::Sizes(SizeValues requested) : requested_(std::move(requested)) {
  for (const auto& [name, value] : requested_) {
    if (const auto objection = objection_to_size(name, value)) throw UsageError(*objection);
  }
}

std::int64_t Sizes::get(std::string_view name, std::int64_t usual, SizeRange range) const {
  const auto entry = size_table().find(name);
  ensure(entry != size_table().end(), "a size that is not in the table");
  range.least = std::min(range.least, usual);
  range.most = std::max(range.most, usual);

  const std::optional<std::int64_t> wanted = request_for(requested_, entry->first, entry->second);
  const std::int64_t value = wanted && *wanted != usual ? range.nearest(*wanted) : usual;
  if (wanted && value != *wanted) {
    warn_once(fmt::format("the size {} is {} in place of {}: this device and kernel take {}from {} to {}", name, value,
                          *wanted, range.powers_of_two ? "a power of two " : "", range.least,
                          range.nearest(range.most)));
  }

  const std::scoped_lock lock(mutex_);
  Use& use = uses_.try_emplace(entry->first, Use{value, range}).first->second;
  use = {value, {std::max(use.range.least, range.least), std::min(use.range.most, range.most), range.powers_of_two}};
  return value;
}

std::vector<SizeInfo> Sizes::list() const {
  const std::map<std::string_view, Use> used = uses();
  std::vector<SizeInfo> all;
  for (const auto& [name, definition] : size_table()) {
    const auto use = used.find(name);
    all.push_back({name, std::string(definition.size_class), definition.meaning,
                   request_for(requested_, name, definition),
                   use != used.end() ? std::optional(use->second.value) : std::nullopt});
  }
  return all;
}

std::map<std::string_view, Sizes::Use> Sizes::uses() const {
  const std::scoped_lock lock(mutex_);
  return uses_;
}

}  // namespace keel::detail::tuning
