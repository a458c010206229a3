// nas_cg CLASS. Builds the matrix of that class, and compares the result with NASA's.
#include "nas_cg.hpp"

#include <cctype>

#include "harness.hpp"
#include "nas_cg_matrix.hpp"

int main(int argc, char** argv) {
  using namespace examples;
  const std::string name = argc == 2 ? argv[1] : "";
  const auto* problem = std::ranges::find(nas_classes, name.size() == 1 ? std::toupper(name[0]) : 0, &NasClass::name);
  if (problem == nas_classes.end()) return usage(argv[0], "S|W|A");
  return on_device([&] {
    const auto matrix = nas_matrix(*problem);
    const auto estimate = keel::compile(nas_cg);
    const double zeta =
        report_time([&] { return estimate(matrix.offsets, matrix.indices, matrix.values, problem->shift); });
    std::printf("zeta    %.13f, from %ld nonzeros\n", zeta, matrix.values.size());
    return report_error(std::abs(zeta / problem->published - 1), 1e-10);
  });
}
