// What every device test includes: the language, the device, test data, and checks of values and errors.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "keel/keel.hpp"
#include "keel/testing.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/device.hpp"

namespace keel::test {

/// Runs `expression` on the device under test, and compares its result with `expected`.
template <class X>
Comparison gives(const X& expression, const decltype(context().run(expression))& expected, Tolerance tolerance = {}) {
  return compare(context().run(expression), expected, tolerance);
}

/// Reads all of a result, which throws whatever its computation met.
template <class Result>
void read_back(const Result& result) {
  if constexpr (detail::Container<Result>) {
    std::apply([](const auto&... items) { (read_back(items), ...); }, result);
  } else if constexpr (detail::ArrayLike<Result>) {
    result.to_vector();
  }
}

template <class X>
void evaluate(const X& expression) {
  read_back(context().run(expression));
}

inline const std::string nothing_thrown = "(nothing was thrown)";

/// The message of the `E` that `action` throws. Any other exception fails the test case.
template <class E>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return nothing_thrown;
}

/// How a message names a line of a file.
inline std::string place(const std::string& file, int line) {
  return file.substr(file.find_last_of('/') + 1) + ":" + std::to_string(line) + ":";
}

/// Runs a small program on the device under test, to show that an error has done no lasting harm.
void check_context_works();

}  // namespace keel::test

/// Checks that building, running or reading the expression throws an `E` that names this line, and that the context
/// still works. The whole check must stand on one line.
#define CHECK_FAILS_HERE(E, ...)                                             \
  do {                                                                       \
    CHECK_THAT(keel::test::message_of<E>([&] { evaluate(__VA_ARGS__); }),    \
               keel::test::contains(keel::test::place(__FILE__, __LINE__))); \
    keel::test::check_context_works();                                       \
  } while (false)
