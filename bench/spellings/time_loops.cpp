#include "spellings/programs.hpp"

namespace keel::bench {
namespace {

using Time = Expr<std::int64_t>;
using Series = ArrayExpr<float>;

const Range whole{};

Expr<float> nine_points(const auto& at) {
  return 0.4F * at(0, 0) + 0.1F * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) +
         0.05F * (at(-1, -1) + at(-1, 1) + at(1, -1) + at(1, 1));
}

Grid diffused(const Grid& u, const auto& boundary) {
  return stencil(u, boundary, [](auto at) { return nine_points(at); });
}

Grid diffused(const Grid& u) { return diffused(u, Boundary::wrap); }

/// The grid with one element changed by a total, so that the total is computed and no second result is needed.
Grid marked(const Grid& u, const Expr<float>& total) { return update(u, 0, 0, total); }

}  // namespace

Family time_loops(std::int64_t rounds) {
  Family family{"time loop", {}};
  const auto add = [&](const char* name, const GridProgram& program) { family.members.push_back({name, program}); };
  const auto add_step = [&](const char* name, const auto& step) {
    add(name, [=](const Grid& start, const Grid& other) {
      const Series wavelet = flatten(other);
      return for_loop(0, rounds, start, [&](const Time& t, const Grid& u) { return step(u, t, wavelet); });
    });
  };
  const auto add_boundary = [&](const char* name, const auto& boundary) {
    add_step(name, [=](const Grid& u, auto, auto) { return diffused(u, boundary); });
  };
  const auto add_record = [&](const char* name, const auto& value) {
    add(name, [=](const Grid& start, const Grid&) {
      const auto [last, series] =
          for_loop(0, rounds, std::tuple{start, fill(rounds, 0.F)}, [&](const Time& t, auto state) {
            const Grid next = diffused(get<0>(state));
            return std::tuple{next, update(get<1>(state), t, value(next))};
          });
      return marked(last, sum(series));
    });
  };

  add_boundary("plain", Boundary::wrap);
  add_boundary("clamp", Boundary::clamp);
  add_boundary("mirror", Boundary::mirror);
  add_boundary("constant", Boundary::constant(1.F));
  add_boundary("function", Boundary::function([](auto i, auto j) { return 1e-4F * cast<float>(i - j); }));
  add_step("index", [](const Grid& u, const Time& t, auto) { return diffused(u) + cast<float>(t) * 0.001F; });
  add_step("wavelet(t)", [](const Grid& u, const Time& t, const Series& wavelet) { return diffused(u) + wavelet(t); });
  add("clock", [=](const Grid& start, const Grid&) {
    return get<0>(for_loop(0, rounds, std::tuple{start, 0.F}, [](auto, auto state) {
      const auto& [u, time] = state;
      return std::tuple{diffused(u) + 0.01F * sin(time), time + 0.1F};
    }));
  });
  add_step("point source", [](const Grid& u, const Time& t, const Series& wavelet) {
    const Grid next = diffused(u);
    const auto i = u.extent(0) / 2, j = u.extent(1) / 3;
    return update(next, i, j, next(i, j) + wavelet(t));
  });
  add_step("fixed edge",
           [](const Grid& u, auto, auto) { return update(update(diffused(u), 0, whole, 1.F), whole, 0, 0.F); });
  add_step("interior update", [](const Grid& u, auto, auto) {
    const Range rows{1, u.extent(0) - 1}, columns{1, u.extent(1) - 1};
    return update(u, rows, columns, slice(diffused(u), rows, columns));
  });
  add_record("probe", [](const Grid& u) { return u(u.extent(0) / 3, 7); });
  add_record("recorded fold", [](const Grid& u) { return sum(u * u); });
  add("accumulated fold", [=](const Grid& start, const Grid&) {
    const auto [last, peak] = for_loop(0, rounds, std::tuple{start, 0.F}, [](auto, auto state) {
      const Grid next = diffused(get<0>(state));
      return std::tuple{next, get<1>(state) + max(next)};
    });
    return marked(last, peak);
  });
  return family;
}

}  // namespace keel::bench
