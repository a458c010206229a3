// Keel's side of a workload: inputs generated on the device, and a compiled function of them as a Contender.
#pragma once

#include <cstdint>
#include <keel/keel.hpp>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "workloads/workloads.hpp"

namespace keel::bench {

// The arrays of job.hpp's `bits`, `uniform` and `noise`.
inline ArrayExpr<std::uint32_t> bits_array(std::uint32_t input, std::int64_t n) {
  return generate(n, [=](const auto& i) { return random_word(input, cast<std::uint32_t>(i)); });
}

inline ArrayExpr<float> uniform_array(std::uint32_t input, std::int64_t n) {
  return cast<float>(bits_array(input, n) >> 8) * 0x1p-24F;
}

inline ArrayExpr<float> noise_array(std::uint32_t input, std::int64_t n) { return uniform_array(input, n) - 0.5F; }

inline ArrayExpr<float> noise_array(std::uint32_t input, Extent n) { return noise_array(input, n.skip + n.size); }

inline ArrayExpr<float, 2> noise_grid(std::int64_t rows, std::int64_t columns, std::uint32_t input = 0) {
  return reshape(noise_array(input, rows * columns), {rows, columns});
}

/// The part of `xs` that a workload uses.
template <class T>
ArrayExpr<T> used(const ArrayExpr<T>& xs, Extent n) {
  return n.skip == 0 ? xs : slice(xs, Range{n.skip, xs.extent(0)});
}

template <class T, std::size_t R>
std::int64_t bytes_of(const Array<T, R>& array) {
  return array.size() * static_cast<std::int64_t>(sizeof(T));
}

inline std::int64_t bytes_of(double /*number*/) { return 0; }

/// Where element `index`, in row-major order, stands in an array of `shape`.
template <std::size_t R>
Shape<R> position_of(std::int64_t index, const Shape<R>& shape) {
  Shape<R> position{};
  for (std::size_t k = R; k-- > 0; index /= shape[k]) position[k] = index % shape[k];
  return position;
}

template <class T, std::size_t R>
double element_of(const Array<T, R>& array, std::int64_t index) {
  return std::apply([&](auto... is) { return static_cast<double>(array.at(is...)); },
                    position_of(index, array.shape()));
}

/// `Call` gives an Array, or a tuple of them.
template <class Call>
class KeelSide final : public Contender {
 public:
  KeelSide(Context context, Call call, std::int64_t input_bytes)
      : context_(std::move(context)), call_(std::move(call)), input_bytes_(input_bytes) {}

  std::vector<double> sample(const std::vector<Place>& places) override {
    std::vector<double> values(places.size());
    result_bytes_ = 0;
    int result = 0;
    const auto read = [&](const auto& array) {
      for (std::size_t k = 0; k < places.size(); ++k) {
        if (places[k].result == result) values[k] = element_of(array, places[k].index);
      }
      result_bytes_ += bytes_of(array);
      ++result;
    };
    std::apply([&](const auto&... arrays) { (read(arrays), ...); }, std::tuple{call_()});
    return values;
  }

  double time(int calls) override {
    return time_batch(calls, call_, [&] { context_.sync(); });
  }

  [[nodiscard]] std::optional<Memory> memory() const override {
    return Memory{input_bytes_ + result_bytes_, context_.stats().peak_bytes};
  }

 private:
  Context context_;
  Call call_;
  std::int64_t input_bytes_;
  std::int64_t result_bytes_ = 0;
};

template <class Call>
std::unique_ptr<Contender> keel_side(const Context& context, Call call, std::int64_t input_bytes) {
  return std::make_unique<KeelSide<Call>>(context, std::move(call), input_bytes);
}

/// An array is computed beforehand, and a number stays as it is.
template <class Input>
auto made_ready(const Context& context, const Input& input) {
  if constexpr (std::is_arithmetic_v<Input>) {
    return input;
  } else {
    return context.run(input);
  }
}

/// A `Workload::start` that computes `inputs` in a new context, and then calls `program`, compiled, on them.
template <class Program, class... Inputs>
auto compiled(Program program, const Inputs&... inputs) {
  return [=](const Config& config) {
    const Context context(config);
    return [&](const auto&... arguments) {
      return keel_side(
          context, [function = context.compile(program), arguments...] { return function(arguments...); },
          (bytes_of(arguments) + ...));
    }(made_ready(context, inputs)...);
  };
}

}  // namespace keel::bench
