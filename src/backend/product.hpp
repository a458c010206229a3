// What the launchers of `ir::Product` share.
#pragma once

#include "runtime/device.hpp"

namespace keel::detail::backend {

using ProductSizes = ir::Product::Sizes<std::int64_t>;

inline ProductSizes product_sizes(const plan::LibraryCall& call, const runtime::Invocation& invocation) {
  auto argument = call.sizes.begin();
  const auto next = [&] { return ir::from_word<std::int64_t>(invocation.arguments[*argument++].word); };
  // Braces evaluate in order.
  return {next(), next(), next(), next(), next(), {next(), next(), next(), next()}, {next(), next(), next(), next()}};
}

inline std::int64_t piece_count(const ProductSizes& sizes) {
  return std::max<std::int64_t>(ceil_div(sizes.depth, sizes.piece), 1);
}

}  // namespace keel::detail::backend
