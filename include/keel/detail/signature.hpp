// The parameters and results of a program as plain data, which a saved program carries.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "keel/detail/files.hpp"
#include "keel/detail/state.hpp"

namespace keel::detail {

struct Signature {
  /// An `Array`, or else a host value.
  struct Item {
    ElementType element;
    std::size_t rank = 0;
    bool is_array = false;

    friend bool operator==(const Item&, const Item&) = default;
  };

  std::vector<Item> parameters{};  // A state with arrays in it makes several.
  std::vector<Item> results{};     // The items of a state, however it is nested.

  friend bool operator==(const Signature&, const Signature&) = default;
};

template <class X>
Signature::Item describe_item() {
  return {describe_element<unwrap_t<X>>(), rank_of<X>, ArrayLike<X>};
}

/// A tuple of host values stays one parameter, as it is one element.
template <class Parameter>
void describe_parameter(std::vector<Signature::Item>& items) {
  if constexpr (Container<Parameter> && exceeds_element<Parameter>()) {
    for_each_index<part_count<Parameter>>([&](auto k) { describe_parameter<part_t<Parameter, k>>(items); });
  } else {
    items.push_back(describe_item<Parameter>());
  }
}

template <class Result, class... Parameters>
Signature describe_signature() {
  Signature signature;
  (describe_parameter<Parameters>(signature.parameters), ...);
  for_each_item<Result>(
      [&]<class Item>(std::type_identity<Item>) { signature.results.push_back(describe_item<Item>()); });
  return signature;
}

}  // namespace keel::detail
