// What the example programs share: the command line, timing, and comparing with an expected output.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <keel/keel.hpp>
#include <limits>
#include <optional>
#include <utility>

namespace examples {

enum ExitCode : int { success = 0, mismatch = 1, failure = 2, no_device = 77 };

/// Opens the default device and names it, or says why it cannot.
inline bool open_device() {
  try {
    const keel::DeviceInfo& device = keel::default_context().device();
    std::printf("device  %s (%s)\n", device.id.c_str(), device.name.c_str());
    return true;
  } catch (const keel::DeviceError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return false;
  }
}

/// The result of `compute`, and the seconds until the device had finished it.
auto timed(const auto& compute) {
  const auto start = std::chrono::steady_clock::now();
  auto result = compute();
  keel::sync();
  return std::pair{result, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

/// The largest |got - want| / max(1, |want|). A NaN or another shape is infinitely wrong.
template <class T, std::size_t R>
double largest_error(const keel::Array<T, R>& result, const keel::Array<T, R>& expected) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (result.shape() != expected.shape()) {
    std::fprintf(stderr, "the expected output has another shape than the result\n");
    return infinity;
  }
  const auto got = result.to_vector();
  const auto want = expected.to_vector();
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double error = std::abs(static_cast<double>(got[i]) - want[i]) / std::max<double>(1, std::abs(want[i]));
    largest = std::max(largest, std::isnan(error) ? infinity : error);
  }
  return largest;
}

template <class T, std::size_t R>
ExitCode compare(const keel::Array<T, R>& result, keel::FutharkReader& expected, double tolerance) {
  const double error = largest_error(result, expected.array<T, R>());
  std::printf("error   %.3g (tolerance %g): %s\n", error, tolerance, error <= tolerance ? "match" : "MISMATCH");
  return error <= tolerance ? success : mismatch;
}

/// The `main` of `program INPUT [EXPECTED]`. `load` reads the input, and returns a function that computes the result.
ExitCode run_program(int argc, char** argv, double tolerance, const auto& load) try {
  if (argc < 2 || argc > 3 || argv[1][0] == '-') {
    std::fprintf(stderr,
                 "usage: %s INPUT [EXPECTED]\n"
                 "Both are Futhark data files, and may be gzipped. KEEL_DEVICE chooses the device.\n",
                 argv[0]);
    return failure;
  }
  keel::FutharkReader input(argv[1]);
  auto expected = argc == 3 ? std::optional<keel::FutharkReader>(argv[2]) : std::nullopt;
  if (!open_device()) return no_device;

  const auto compute = load(input);
  const auto [result, first_seconds] = timed(compute);
  if (keel::default_context().device().backend == "interpreter") {
    std::printf("time    %.3f ms (nothing is compiled)\n", 1e3 * first_seconds);
  } else {
    std::printf("time    %.3f ms warm (the first call, which compiles kernels and uploads the input, took %.0f ms)\n",
                1e3 * timed(compute).second, 1e3 * first_seconds);
  }
  if (expected) return compare(result, *expected, tolerance);
  std::printf("mean    %.7g (give an expected output to see the error)\n", static_cast<double>(run(mean(result))));
  return success;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return failure;
}

}  // namespace examples
