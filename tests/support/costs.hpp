// What a program costs on the device under test, from a context's counters and from `explain`.
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "support/checks.hpp"

namespace keel::test {

/// The counters of a new context that has run `expression` once. Inputs count towards its memory.
template <class X>
Stats cost_of(const X& expression) {
  const Context own = make_context();
  read_back(own.run(expression));
  return own.stats();
}

/// OpenCL's only sweep is on tiles in shared memory, which costs more than light stencils do one at a time.
inline bool light_sweeps_pay() { return context().device().backend != "opencl"; }

using Kernels = std::vector<std::string>;

/// The lines of a plan's text that read `kernel N: ...`, each cut down to the name of its skeleton.
inline Kernels kernels_in(const std::string& plan) {
  static const Kernels skeletons{"map",    "stencil", "fold",  "segmented fold", "scan", "permute", "sort",
                                 "filter", "nested",  "sweep", "product",        "fft",  "tile",    "factorise"};
  Kernels kernels;
  std::istringstream lines(plan);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string first;
    int number = 0;
    char colon = 0;
    if (!(words >> first >> number >> colon) || first != "kernel" || colon != ':') continue;
    std::string rest;
    std::getline(words >> std::ws, rest);
    for (const std::string& skeleton : skeletons) {
      if (rest.starts_with(skeleton)) rest = skeleton;
    }
    kernels.push_back(rest);
  }
  return kernels;
}

/// The skeleton of each kernel in the plan, in order. The plan's text is shown if the next check fails.
template <class... Xs>
Kernels kernels_of(const Xs&... expressions) {
  const std::string plan = context().explain(expressions...);
  UNSCOPED_INFO(plan);
  return kernels_in(plan);
}

}  // namespace keel::test
