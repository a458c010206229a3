#include "spellings/programs.hpp"

namespace keel::bench {
namespace {

const Range whole{};

/// The five-point rule, with `at(di, dj)` for a neighbour: an element or a whole array.
auto five_points(const auto& at) { return 0.5F * at(0, 0) + 0.125F * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)); }

GridProgram by_stencil(const auto& boundary) {
  return [=](const Grid& u, const Grid&) { return stencil(u, boundary, [](auto at) { return five_points(at); }); };
}

GridProgram by_pad(const auto& boundary) {
  return [=](const Grid& u, const Grid&) {
    const Grid padded = pad(u, {1, 1}, {1, 1}, boundary);
    return five_points([&](int di, int dj) {
      return slice(padded, Range{1 + di, u.extent(0) + 1 + di}, Range{1 + dj, u.extent(1) + 1 + dj});
    });
  };
}

/// `read(u, i, j)` also gives the elements just outside.
GridProgram by_indices(const auto& read) {
  return [=](const Grid& u, const Grid&) {
    return generate(u.shape(), [&](auto i, auto j) {
      return five_points([&](int di, int dj) { return read(u, i + di, j + dj); });
    });
  };
}

std::vector<Family> neighbours() {
  const auto clamped = [](const Grid& u, auto i, auto j) {
    return u(clamp(i, 0, u.extent(0) - 1), clamp(j, 0, u.extent(1) - 1));
  };
  const auto wrapped = [](const Grid& u, auto i, auto j) {
    return u((i + u.extent(0)) % u.extent(0), (j + u.extent(1)) % u.extent(1));
  };
  const auto guarded = [](const Grid& u, auto i, auto j) {
    return cond(
        i >= 0 && i < u.extent(0) && j >= 0 && j < u.extent(1), [&] { return u(i, j); }, [] { return Expr<float>(0); });
  };
  const auto by_roll = [](const Grid& u, const Grid&) {
    return five_points([&](int di, int dj) { return roll(roll(u, -di, Axis{0}), -dj, Axis{1}); });
  };
  const auto by_slices = [](const Grid& u, const Grid&) {
    const auto moved = [&](int di, int dj) {
      return slice(u, Range{1 + di, u.extent(0) - 1 + di}, Range{1 + dj, u.extent(1) - 1 + dj});
    };
    return update(u, Range{1, u.extent(0) - 1}, Range{1, u.extent(1) - 1}, five_points(moved));
  };
  const auto by_select = [](const Grid& u, const Grid&) {
    return stencil(u, Boundary::clamp, [&](auto at) {
      const auto [i, j] = at.index();
      return select(i > 0 && j > 0 && i < u.extent(0) - 1 && j < u.extent(1) - 1, five_points(at), at(0, 0));
    });
  };
  return {
      {"clamped neighbours",
       {{"stencil", by_stencil(Boundary::clamp)}, {"pad", by_pad(Boundary::clamp)}, {"indices", by_indices(clamped)}}},
      {"wrapped neighbours",
       {{"stencil", by_stencil(Boundary::wrap)},
        {"pad", by_pad(Boundary::wrap)},
        {"roll", by_roll},
        {"indices", by_indices(wrapped)}}},
      {"zeros outside",
       {{"stencil", by_stencil(Boundary::constant(0.F))},
        {"pad", by_pad(Boundary::constant(0.F))},
        {"indices", by_indices(guarded)}}},
      {"interior only", {{"stencil", by_select}, {"slices", by_slices}}}};
}

Family coefficients() {
  const auto as_input = [](const Grid& u, const Grid& k) {
    return stencil(u, Boundary::clamp, k, Boundary::clamp, [](auto at, auto c) { return c(0, 0) * five_points(at); });
  };
  const auto by_index = [](const Grid& u, const Grid& k) {
    return stencil(u, Boundary::clamp, [&](auto at) { return k(at.index()) * five_points(at); });
  };
  const auto outside = [](const Grid& u, const Grid& k) { return k * by_stencil(Boundary::clamp)(u, k); };
  return {"coefficients", {{"second input", as_input}, {"k(at.index())", by_index}, {"product", outside}}};
}

Family row_totals() {
  const auto by_replicate = [](const Grid& x, const Grid&) {
    return x / replicate(sum(x, Axis{1}), Axis{1}, x.extent(1));
  };
  const auto by_broadcast = [](const Grid& x, const Grid&) {
    return x / broadcast_to(reshape(sum(x, Axis{1}), {x.extent(0), 1}), x.shape());
  };
  const auto by_index = [](const Grid& x, const Grid&) {
    const auto totals = sum(x, Axis{1});
    return generate(x.shape(), [&](auto i, auto j) { return x(i, j) / totals(i); });
  };
  const auto nested = [](const Grid& x, const Grid&) {
    return generate(x.shape(), [&](auto i, auto j) { return x(i, j) / sum(slice(x, i, whole)); });
  };
  return {"row totals",
          {{"replicate", by_replicate}, {"broadcast_to", by_broadcast}, {"m(i)", by_index}, {"nested", nested}}};
}

/// A loop that overwrites one element in the rounds where a test of the data holds.
Family conditional_writes() {
  const auto loop = [](const auto& write) -> GridProgram {
    return [=](const Grid& start, const Grid& tests) {
      return for_loop(0, 64, start, [&](auto t, const Grid& x) {
        const auto i = t % x.extent(0);
        return write(tests(i, 3) + x(i, 5) > 1, x, i, x(i, 2) + 1);
      });
    };
  };
  const auto by_cond = [](auto holds, const Grid& x, auto i, auto value) {
    return cond(
        holds, [&] { return update(x, i, 5, value); }, [&] { return x; });
  };
  const auto by_select = [](auto holds, const Grid& x, auto i, auto value) {
    return select(holds, update(x, i, 5, value), x);
  };
  const auto of_value = [](auto holds, const Grid& x, auto i, auto value) {
    return update(x, i, 5, select(holds, value, x(i, 5)));
  };
  return {"conditional write",
          {{"select of the value", loop(of_value)}, {"cond", loop(by_cond)}, {"select", loop(by_select)}}};
}

Family powers() {
  return {"powers",
          {{"x * x", [](const Grid& x, const Grid& y) { return x * x + y * y * y; }},
           {"pow", [](const Grid& x, const Grid& y) { return pow(x, 2) + pow(y, 3); }}}};
}

/// The same, with each program as the body of a time loop.
Family repeated(Family family) {
  family.name += ", 24 rounds";
  for (Family::Member& member : family.members) {
    member.program = [step = member.program](const Grid& start, const Grid& k) {
      return for_loop(0, 24, start, [&](auto, const Grid& u) { return step(u, k); });
    };
  }
  return family;
}

}  // namespace

std::vector<Family> equal_spellings() {
  std::vector<Family> steps = neighbours(), all;
  steps.push_back(coefficients());
  for (const Family& step : steps) all.insert(all.end(), {step, repeated(step)});
  all.insert(all.end(), {row_totals(), conditional_writes(), powers()});
  return all;
}

}  // namespace keel::bench
