// Families of programs that should take about as long as each other. keel-bench-spellings times them, and
// tests/spellings checks their values and their plans.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "keel/keel.hpp"

namespace keel::bench {

using Grid = ArrayExpr<float, 2>;

/// Both grids have one shape, of at least 16 by 16, and numbers in [0, 1).
using GridProgram = std::function<Grid(const Grid&, const Grid&)>;

struct Family {
  struct Member {
    std::string name;
    GridProgram program;
  };
  std::string name;
  std::vector<Member> members;
};

/// Each family's members compute the same.
std::vector<Family> equal_spellings();

/// The first member is a plain time loop of so many rounds, and each other adds one thing that real ones have.
Family time_loops(std::int64_t rounds);

}  // namespace keel::bench
