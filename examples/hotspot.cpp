// hotspot INPUT [EXPECTED]. The input holds the number of steps, the temperatures and the powers.
#include "hotspot.hpp"

#include "harness.hpp"

int main(int argc, char** argv) {
  return examples::run_program(argc, argv, {2e-5}, [](keel::FutharkReader& in) {
    const auto steps = in.scalar<int>();
    const auto temperature = in.array<float, 2>();
    const auto power = in.array<float, 2>();
    const auto hotspot = keel::compile(examples::hotspot);
    return [=] { return hotspot(steps, temperature, power); };
  });
}
