// mri_q INPUT [EXPECTED]. The input holds three coordinates of the samples, three of the voxels, and both parts of phi.
#include "mri_q.hpp"

#include "harness.hpp"

int main(int argc, char** argv) {
  return examples::run_program(argc, argv, {.bound = 0.02, .is_absolute = true}, [](keel::FutharkReader& in) {
    const auto next = [&] { return in.array<float>(); };
    const auto kx = next(), ky = next(), kz = next(), x = next(), y = next(), z = next(), re = next(), im = next();
    const auto inputs = keel::run(zip(kx, ky, kz), zip(x, y, z), keel::ArrayExpr<std::complex<float>>(zip(re, im)));
    const auto mri_q = keel::compile(examples::mri_q);
    return [=] { return std::apply(mri_q, inputs); };
  });
}
