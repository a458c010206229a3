// pathfinder INPUT [EXPECTED]. The input holds the numbers of columns and of rows.
#include "pathfinder.hpp"

#include "harness.hpp"

int main(int argc, char** argv) {
  return examples::run_program(argc, argv, {0}, [](keel::FutharkReader& in) {
    const auto columns = in.scalar<std::int64_t>();
    const auto rows = in.scalar<std::int64_t>();
    const auto pathfinder = keel::compile(examples::pathfinder);
    return [=] { return pathfinder(columns, rows); };
  });
}
