#include "backend/radix_sort.hpp"

namespace keel::detail::backend {

std::vector<std::pair<std::string_view, std::int64_t>> radix_constants(const plan::Kernel& kernel, int digit_bits) {
  const ir::Ids& from = std::get<plan::LibraryCall>(kernel.skeleton).from;
  const Type key = kernel.arguments[from[0]].type;
  return {{"DIGITS", 1 << digit_bits},
          {"KEY_BYTES", size_of(key)},
          {"KEY_IS_SIGNED", is_signed(key)},
          {"KEY_IS_FLOATING", is_floating(key)},
          {"PAYLOAD_BYTES", from.size() > 1 ? size_of(kernel.arguments[from[1]].type) : 0}};
}

void for_each_radix_round(const plan::Kernel& kernel, runtime::Runtime& runtime, const runtime::Invocation& invocation,
                          int digit_bits, const std::function<void(const RadixRound&)>& run) {
  const auto& sort = std::get<plan::LibraryCall>(kernel.skeleton);
  const std::int64_t rounds =
      ceil_div(ir::from_word<std::int64_t>(invocation.arguments[sort.sizes[0]].word), digit_bits);
  const runtime::Parameter absent{0, true};
  RadixRound round{0, {absent, absent}, {absent, absent}};
  std::array other = round.to;
  std::array<runtime::BufferPtr, 2> spares;
  for (std::size_t k = 0; k < sort.from.size(); ++k) {
    const std::int64_t bytes = invocation.space[0] * size_of(kernel.arguments[sort.from[k]].type);
    spares[k] = runtime.pool().allocate(rounds > 1 ? bytes : 0, kernel.source);
    round.from[k] = invocation.arguments[sort.from[k]];
    round.to[k] = invocation.arguments[sort.to[k]];
    other[k] = spares[k]->parameter();
  }
  if (rounds % 2 == 0) std::swap(round.to, other);
  for (; round.shift < rounds * digit_bits; round.shift += digit_bits) {
    run(round);
    round.from = round.to;
    std::swap(round.to, other);
  }
}

}  // namespace keel::detail::backend
