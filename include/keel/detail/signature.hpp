// The parameters and results of a program as plain data, which a saved program carries.
#pragma once

#include <cstddef>
#include <tuple>
#include <vector>

#include "keel/detail/files.hpp"

namespace keel::detail {

struct Signature {
  /// An `Array`, or else a host value.
  struct Item {
    ElementType element;
    std::size_t rank = 0;
    bool is_array = false;

    friend bool operator==(const Item&, const Item&) = default;
  };

  std::vector<Item> parameters{};
  std::vector<Item> results{};  // The items of a tuple, however it is nested.

  friend bool operator==(const Signature&, const Signature&) = default;
};

template <class X>
Signature::Item describe_item() {
  return {describe_element<unwrap_t<X>>(), rank_of<X>, ArrayLike<X>};
}

template <class Result>
void describe_results(std::vector<Signature::Item>& items) {
  if constexpr (is_std_tuple<Result>) {
    for_each_index<std::tuple_size_v<Result>>(
        [&](auto k) { describe_results<std::tuple_element_t<k, Result>>(items); });
  } else {
    items.push_back(describe_item<Result>());
  }
}

template <class Result, class... Parameters>
Signature describe_signature() {
  Signature signature{{describe_item<Parameters>()...}};
  describe_results<Result>(signature.results);
  return signature;
}

}  // namespace keel::detail
