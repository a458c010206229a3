// bfs INPUT [EXPECTED]. The input holds each vertex's first edge, its number of edges, and each edge's target.
#include "bfs.hpp"

#include "harness.hpp"

int main(int argc, char** argv) {
  return examples::run_program(argc, argv, {0}, [](keel::FutharkReader& in) {
    const auto start = in.array<int>(), degree = in.array<int>(), target = in.array<int>();
    const auto bfs = keel::compile(examples::bfs);
    return [=] { return bfs(start, degree, target); };
  });
}
