// What the example programs share: the command line, timing, and comparing with an expected output.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <keel/keel.hpp>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "absence.hpp"

#ifdef EXAMPLE_ON_RANKS
#include <keel/mpi.hpp>
#endif

namespace examples {

enum ExitCode : int { success = 0, mismatch = 1, failure = 2, no_device = 77 };

inline ExitCode usage(const char* program, const char* arguments) {
  std::fprintf(stderr, "usage: %s %s\nKEEL_DEVICE chooses the device.\n", program, arguments);
  return failure;
}

inline int positive_number(const std::string& text) {
  const bool is_number = !text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == std::string::npos;
  if (is_number && std::stoi(text) > 0) return std::stoi(text);
  throw std::invalid_argument("'" + text + "' is not a positive number");
}

/// Names the default device and runs `body`, or says what went wrong.
ExitCode on_device(const auto& body) {
  bool is_open = false;
  try {
#ifdef EXAMPLE_ON_RANKS
    const keel::mpi::World world;  // All that a program needs to run on the ranks that `mpirun` has started.
    if (keel::mpi::rank() > 0 && std::freopen("/dev/null", "w", stdout) == nullptr) return failure;
    std::printf("ranks   %d\n", keel::mpi::rank_count());
#endif
    const keel::DeviceInfo& device = keel::default_context().device();
    std::printf("device  %s (%s)\n", device.id.c_str(), device.name.c_str());
    is_open = true;
    return body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    const char* wanted = std::getenv("KEEL_DEVICE");
    return !is_open && wanted != nullptr && lacks_device(wanted) ? no_device : failure;
  }
}

/// The result of `compute`, and the seconds until the device had finished it.
auto timed(const auto& compute) {
  const auto start = std::chrono::steady_clock::now();
  auto result = compute();
  keel::sync();
  return std::pair{result, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

/// Gives the result of `compute`, and prints how long it takes and how much device memory.
auto report_time(const auto& compute) {
  const auto [result, first_seconds] = timed(compute);
  if (keel::default_context().device().backend == "interpreter") {
    std::printf("time    %.3f ms (nothing is compiled)\n", 1e3 * first_seconds);
  } else {
    std::printf("time    %.3f ms warm (the first call, which compiles kernels and uploads the input, took %.0f ms)\n",
                1e3 * timed(compute).second, 1e3 * first_seconds);
    std::printf("memory  %.2f MiB at the peak\n", static_cast<double>(keel::stats().peak_bytes) / (1 << 20));
  }
  return result;
}

inline ExitCode report_error(double error, double tolerance) {
  std::printf("error   %.3g (tolerance %g): %s\n", error, tolerance, error <= tolerance ? "match" : "MISMATCH");
  return error <= tolerance ? success : mismatch;
}

/// For the largest |got - want|, which unless it is absolute is divided by max(1, |want|).
struct Tolerance {
  double bound = 0;
  bool is_absolute = false;
};

/// Against the next value of `file`. A NaN or another shape is infinitely wrong.
template <class T, std::size_t R>
double largest_error(const keel::Array<T, R>& result, keel::FutharkReader& file, bool is_absolute) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto expected = file.array<T, R>();
  if (result.shape() != expected.shape()) {
    std::fprintf(stderr, "the expected output has another shape than the result\n");
    return infinity;
  }
  const auto got = result.to_vector();
  const auto want = expected.to_vector();
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double scale = is_absolute ? 1 : std::max<double>(1, std::abs(want[i]));
    const double error = std::abs(static_cast<double>(got[i]) - want[i]) / scale;
    largest = std::max(largest, std::isnan(error) ? infinity : error);
  }
  return largest;
}

/// The `main` of `program INPUT [EXPECTED]`. `load` reads the input, and returns a function that computes an array or a
/// tuple of them.
ExitCode run_program(int argc, char** argv, Tolerance tolerance, const auto& load) {
  if (argc < 2 || argc > 3 || argv[1][0] == '-') {
    return usage(argv[0], "INPUT [EXPECTED]\nBoth are Futhark data files, and may be gzipped.");
  }
  return on_device([&] {
    keel::FutharkReader input(argv[1]);
    auto expected = argc == 3 ? std::optional<keel::FutharkReader>(argv[2]) : std::nullopt;
    double error = 0;
    const auto check = [&](const auto& array) {
      if (expected) {
        error = std::max(error, largest_error(array, *expected, tolerance.is_absolute));
      } else {
        std::printf("mean    %.7g (give an expected output to see the error)\n", static_cast<double>(run(mean(array))));
      }
    };
    std::apply([&](const auto&... arrays) { (check(arrays), ...); }, std::tuple{report_time(load(input))});
    return expected ? report_error(error, tolerance.bound) : success;
  });
}

}  // namespace examples
