// srad INPUT [EXPECTED]. The input holds an image of bytes, which gets 100 rounds of diffusion.
#include "srad.hpp"

#include "harness.hpp"

int main(int argc, char** argv) {
  return examples::run_program(argc, argv, {1e-4}, [](keel::FutharkReader& in) {
    const auto pixels = in.array<std::uint8_t, 2>();
    const auto srad = keel::compile(examples::srad);
    return [=] { return srad(pixels, 100); };
  });
}
