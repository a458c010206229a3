// Each optimisation on programs that it was not tuned on. No ratio is required: they show how far a gain carries.
#include <algorithm>

#include "rows/table.hpp"

namespace keel::bench {
namespace {

using std::int64_t, std::to_string;

/// Keel itself, with one strategy forced.
Target forcing(const std::string& name, const std::string& choice = "off") {
  return {.peers = {Peer::keel}, .strategies = {{name, choice}}};
}

void add(Table& table, const std::string& name, const Make& make, const std::vector<Target>& targets,
         Traffic traffic = Traffic::one_pass) {
  table.add({"-", "other: " + name, make, targets, traffic});
}

void add_stencils(Table& table) {
  const int64_t n = table.n, side = table.side / 2, edge = int64_t{1} << (table.log2_size - 1) / 3;
  const auto add_loop = [&](const std::string& name, const Make& make) {
    // The CPU tiles in time too.
    const Row row{"-", "other: " + name, make, {forcing("time_tiles")}, Traffic::other};
    table.backend == "cpu" ? table.add_as_it_is(row) : table.add(row);
  };
  for (const int64_t length : {edge, 2 * edge})
    add_loop("20 steps in 3-D, side " + to_string(length), [=] { return heat_in_cube(length, 20); });
  add_loop("100 steps of Life, side " + to_string(side), [=] { return life(side, 100); });
  add_loop("50 steps in 1-D, " + count_text(n / 4) + " doubles", [=] { return heat_in_rod(n / 4, 50); });
  add_loop("100 heat steps, side " + to_string(side - 1), [=] { return heat({side - 1}, 100); });
  add_loop("50 wave steps, side " + to_string(side), [=] { return wave(side, 50); });
  add(table, "exp, blur, gradient", [=] { return blurred_gradient(2 * side); }, {forcing("stencil_chains")});
}

void add_fusions(Table& table) {
  const int64_t n = table.n, rows = n / 2 / 1001 + 1;
  add(table, "layer norm, rows of 1001 doubles", [=] { return layer_norm(rows, 1001); }, {forcing("tiles")});
  add(table, "softmax, rows of 128", [=] { return softmax(n / 128, 128); }, {forcing("tiles")});
  add(table, "2 histograms, sum and map", [=] { return siblings(n); }, {forcing("sibling_fusion")});
}

void add_loops(Table& table) {
  const int64_t length = table.side / 4, side = std::max<int64_t>(table.side / 256, 4);
  add(
      table, "for_loop, 1000 small rounds", [=] { return small_rounds(length, 1000); }, {forcing("graphs")},
      Traffic::other);
  add(
      table, "while_loop, Jacobi, side " + to_string(side), [=] { return jacobi(side); }, {forcing("graphs")},
      Traffic::other);
}

void add_tiles(Table& table) {
  const int64_t n = table.n, half = table.side / 2;
  add(table, "transpose and add, odd, doubles", [=] { return transposed_sum(half - 1, half + 1); },
      {forcing("transpose", "direct")});
  add(table, "histogram, 50000 bins", [=] { return even_histogram(n, 50'000); }, {forcing("permute", "atomic")});
}

void add_scans(Table& table) {
  const int64_t n = table.n, inner = std::min<int64_t>(64, n / 64);
  add(table, "sum of " + count_text(n / 2) + " doubles", [=] { return total_of_doubles(n / 2); }, {versus(Peer::cub)});
  add(table, "scan of " + count_text(n / 2) + " doubles", [=] { return scan_doubles(n / 2); }, {versus(Peer::cub)});

  const Target frameworks{{Peer::torch, Peer::jax}};
  add(table, "scans of 32, last axis", [=] { return short_scans(n / 32, 32, 1); }, {frameworks});
  add(table, "scans of 32, first axis", [=] { return short_scans(1, 32, n / 32); }, {frameworks});
  add(table, "scans of 32, middle axis", [=] { return short_scans(n / 32 / inner, 32, inner); }, {frameworks});
}

}  // namespace

void add_others(Table& table) {
  add_stencils(table);
  add_fusions(table);
  add_loops(table);
  add_tiles(table);
  add_scans(table);
}

}  // namespace keel::bench
