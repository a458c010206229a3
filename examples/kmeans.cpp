// kmeans INPUT [EXPECTED]. The input holds the threshold, k, the most rounds, and the points.
#include "kmeans.hpp"

#include "harness.hpp"

int main(int argc, char** argv) {
  return examples::run_program(argc, argv, {1e-4}, [](keel::FutharkReader& in) {
    const int threshold = in.scalar<int>(), k = in.scalar<int>(), most_rounds = in.scalar<int>();
    const auto points = in.array<float, 2>();
    const auto kmeans = keel::compile(examples::kmeans);
    return [=] { return kmeans(points, k, threshold, most_rounds); };
  });
}
