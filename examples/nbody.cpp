// nbody INPUT [EXPECTED]. The input holds the steps, the softening, the time step, and an array for each field of Body.
#include "nbody.hpp"

#include "harness.hpp"

int main(int argc, char** argv) {
  return examples::run_program(argc, argv, {1e-5}, [](keel::FutharkReader& in) {
    const int steps = in.scalar<int>();
    const auto epsilon = in.scalar<float>(), dt = in.scalar<float>();
    const auto next = [&] { return in.array<float>(); };
    const auto x = next(), y = next(), z = next(), mass = next(), vx = next(), vy = next(), vz = next();
    const auto bodies = keel::run(keel::ArrayExpr<examples::Body>(zip(x, y, z, mass, vx, vy, vz)));
    const auto nbody = keel::compile(examples::nbody);
    return [=] { return nbody(bodies, steps, epsilon, dt); };
  });
}
