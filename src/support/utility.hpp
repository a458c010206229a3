// Small helpers that the standard library of C++20 lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

namespace keel::detail {

template <class... Fs>
struct Overloaded : Fs... {
  using Fs::operator()...;
};
template <class... Fs>
Overloaded(Fs...) -> Overloaded<Fs...>;

constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t d) { return n / d + (n % d > 0 ? 1 : 0); }
constexpr std::int64_t round_up(std::int64_t n, std::int64_t step) { return ceil_div(n, step) * step; }

/// The vector of `f(x)` for each `x` in `range`, in order.
template <class Range, class F>
auto collect(const Range& range, F&& f) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<F&, decltype(*std::begin(range))>>> results;
  results.reserve(std::size(range));
  for (const auto& x : range) results.push_back(std::invoke(f, x));
  return results;
}

template <class T, class Range>
void extend(std::vector<T>& to, const Range& more) {
  to.insert(to.end(), std::begin(more), std::end(more));
}

template <class First, class... Rest>
auto joined(const First& first, const Rest&... rest) {
  std::vector<std::remove_cvref_t<decltype(*std::begin(first))>> all(std::begin(first), std::end(first));
  (extend(all, rest), ...);
  return all;
}

}  // namespace keel::detail
